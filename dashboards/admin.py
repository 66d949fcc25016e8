from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html

from backoffice.lists import CHECKBOXES, Admin, ReadOnlyAdmin
from backoffice.pages import render_page
from dashboards.alerts import responses
from dashboards.alerts.notices import send
from dashboards.models import Alert, Channel, Delivery, Rule

ADVICE = {
    Rule.FLAG_RATE: "Read the flags. If they are right, Patterns shows the cause. If they are "
    "wrong, see what changed in the detector.",
    Rule.MISSED: "Detector shows what a lower threshold would catch. A lead can train a better "
    "detector under Training.",
    Rule.SILENT: "Check that the detector runs, and whether Ingest health shows refused verdicts.",
    Rule.JUMP: "Read the newest flags. If they are right, undo the agent's latest change.",
    Rule.SEVERE: "Read the call. If the statement was false, put it right with the caller.",
    Rule.BACKLOG: "Add reviewers, or lower the daily reviews on the agent's page.",
}


class SilenceForm(forms.Form):
    until = forms.DateTimeField(
        widget=forms.DateTimeInput({"type": "datetime-local", "class": "field"}, "%Y-%m-%dT%H:%M"),
        initial=lambda: timezone.localtime() + timedelta(days=1),
    )

    def clean_until(self) -> Any:
        if self.cleaned_data["until"] <= timezone.now():
            raise forms.ValidationError("Choose a time that is still to come.")
        return self.cleaned_data["until"]


@admin.register(Alert)
class AlertAdmin(ReadOnlyAdmin):
    when_empty = "No alert has been raised. One appears when a rate jumps or calls stop."
    list_display = ["rule", "agent", "message", "opened_at", "status"]
    list_filter = ["rule", ("agent", admin.RelatedOnlyFieldListFilter)]
    list_select_related = ["agent"]

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        needed = "handle_alert" if request.method == "POST" else "view_alert"
        if not request.user.has_perm(f"dashboards.{needed}"):
            raise PermissionDenied
        if not (alert := self.get_object(request, object_id)):
            raise Http404
        form = SilenceForm(request.POST if "silence" in request.POST else None)
        if "acknowledge" in request.POST:
            responses.acknowledge(alert, by=request.user)
        elif "unsilence" in request.POST:
            responses.silence(alert, timezone.now(), by=request.user)
        elif form.is_valid():
            responses.silence(alert, form.cleaned_data["until"], by=request.user)
        else:
            notices = alert.notices.select_related("channel").order_by("pk")
            shown: dict[str, Any] = {"alert": alert, "form": form, "notices": notices}
            shown["advice"] = ADVICE[Rule(alert.rule)]
            return render_page(request, "dashboards/alert.html", str(alert), **shown)
        return redirect(request.path)


@admin.register(Channel)
class ChannelAdmin(Admin):
    when_empty = "Add an email address or a Slack webhook, and alerts are sent there."
    list_display = ["name", "agent", "last_sent_at", "last_failure", "test"]
    fields = ["name", "address", "agent"]

    def get_deleted_objects(self, objs: list[Channel], request: HttpRequest) -> tuple:
        return [str(channel) for channel in objs], {}, set(), []

    def last_failure(self, channel: Channel) -> str:
        if not channel.failed_at:
            return "None"
        return f"{timezone.localtime(channel.failed_at):%-d %b %Y, %H:%M}. {channel.failure}"

    def test(self, channel: Channel) -> str:
        button = '<span class="ms"><button class="button" name="test" value="{}">{}</button></span>'
        return format_html(button, channel.pk, "Send a test")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not (number := request.POST.get("test", "")).isdecimal():
            return super().changelist_view(request, extra_context)
        if not self.has_change_permission(request):
            raise PermissionDenied
        channels: QuerySet[Channel] = self.get_queryset(request)
        for channel in channels.filter(pk=number[:18]):
            if error := send(channel, "A test", "Alerts will arrive here."):
                messages.error(request, f"{channel}: {error}")
            else:
                messages.success(request, f"{channel}: sent.")
        return redirect(request.get_full_path())


@admin.register(Delivery)
class DeliveryAdmin(Admin):
    when_empty = "A delivery sends the report, or stores the table, every week or month."
    list_display = ["name", "every", "recipients", "table", "done_until", "failure"]
    formfield_overrides = CHECKBOXES

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        """Only admins send data away. Others could widen a client's report to more agents."""
        deliveries = super().get_queryset(request)
        return deliveries if _may_send(request) else deliveries.filter(recipients="")

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [] if _may_send(request) else ["recipients", "with_quotes"]


def _may_send(request: HttpRequest) -> bool:
    return request.user.has_perm("dashboards.change_channel")
