from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from backoffice import audit
from backoffice.lists import Admin
from detection_logs.importers.failed_payloads import scrubbed
from detection_logs.importers.models import Payload
from detection_logs.importers.pull import admin as _connections  # noqa: F401 (it registers itself)
from detection_logs.importers.webhooks import replay


@admin.register(Payload)
class PayloadAdmin(Admin):
    when_empty = "What a platform sends is kept here if it cannot be read. Nothing is."
    list_display = ["at", "platform", "call_key", "problem"]
    list_filter = ["platform"]
    readonly_fields = ["at", "platform", "call_key", "problem"]
    fieldsets = [
        (None, {"fields": readonly_fields}),
        ("Mend it here. Saving replays it.", {"fields": ["agent", "body"]}),
    ]
    actions = ["replay"]
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Payload]:
        return super().get_queryset(request).defer("body")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def render_change_form(self, request: HttpRequest, context: Any, **kwargs: Any) -> Any:
        audit.record(request.user, "read payload", kwargs["obj"].call_key or kwargs["obj"])
        context["show_save_and_continue"] = False
        return super().render_change_form(request, context, **kwargs)

    def save_model(self, request: HttpRequest, obj: Payload, form: Any, change: bool) -> None:
        obj.body = scrubbed(obj.body)
        obj.save(update_fields=["agent", "body"])

    def response_change(self, request: HttpRequest, obj: Payload) -> HttpResponse:
        self.replay(request, Payload.objects.filter(pk=obj.pk))
        return redirect("admin:importers_payload_changelist")

    @admin.action(description="Replay", permissions=["change"])
    def replay(self, request: HttpRequest, payloads: QuerySet[Payload]) -> None:
        ids = list(payloads.order_by("pk").values_list("pk", flat=True))
        read = sum(replay(payload) for pk in ids for payload in Payload.objects.filter(pk=pk))
        level = messages.SUCCESS if read == len(ids) else messages.WARNING
        self.message_user(request, f"Replayed {read:,}. Still kept: {len(ids) - read:,}.", level)
