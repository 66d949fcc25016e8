from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import TabularInline

from backoffice.lists import Admin, ReadOnlyAdmin
from dashboards.alerts.notices import send
from dashboards.models import Alert, Channel, Notice


class NoticeInline(TabularInline):
    model = Notice


@admin.register(Alert)
class AlertAdmin(ReadOnlyAdmin):
    list_display = ["rule", "agent", "message", "opened_at", "cleared_at"]
    list_filter = ["rule", "agent"]
    list_select_related = ["agent"]
    fields = list_display
    inlines = [NoticeInline]


@admin.register(Channel)
class ChannelAdmin(Admin):
    list_display = ["name", "agent"]
    actions = ["send_test"]

    def get_deleted_objects(self, objs: list[Channel], request: HttpRequest) -> tuple:
        return [str(channel) for channel in objs], {}, set(), []

    @admin.action(description="Send a test message", permissions=["change"])
    def send_test(self, request: HttpRequest, channels: QuerySet[Channel]) -> None:
        for channel in channels:
            if error := send(channel, "A test", "Alerts will arrive here."):
                messages.error(request, f"{channel}: {error}")
            else:
                messages.success(request, f"{channel}: sent.")
