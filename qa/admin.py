from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from backoffice.lists import ReadOnlyAdmin
from qa.models import Dispute, FinalLabel, Queue
from qa.queue.known_answers import set_known


@admin.register(Queue)
class QueueAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "agent", "created_at", "turns", "sampled", "waiting", "started"]
    list_filter = ["agent", "started"]
    list_select_related = ["agent"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Queue]:
        return super().get_queryset(request).annotate(waiting=Count("tasks"))

    def waiting(self, queue: Any) -> int:
        return queue.waiting


@admin.register(FinalLabel)
class FinalLabelAdmin(ReadOnlyAdmin):
    list_display = ["said", "agent", "flagged", "answer", "how", "known_answer", "updated_at"]
    list_display_links = None
    list_filter = ["hallucination", "second_look_waits", "disputed", "known_answer"]
    list_select_related = ["turn__agent", "turn__task", "label"]
    fields = ["updated_at"]
    actions = ["mark_known", "unmark_known"]
    sortable_by = ()

    @admin.display(description="turn")
    def said(self, final: FinalLabel) -> str:
        turn = final.turn
        url = reverse("qa:turn", args=[turn.call_id, turn.index])
        if not turn.text:
            url = turn.get_absolute_url()
        text = Truncator(turn.text[:200]).chars(110) or "No text"
        return format_html('<a class="text-primary-600" href="{}">{}</a>', url, text)

    def agent(self, final: FinalLabel) -> str:
        return str(final.turn.agent)

    def flagged(self, final: FinalLabel) -> str:
        return "Yes" if final.turn.flagged else "No"

    @admin.display(description="reviewers said")
    def answer(self, final: FinalLabel) -> str:
        return final.in_a_list

    @admin.display(description="decided by")
    def how(self, final: FinalLabel) -> str:
        return f"{final.label.reviewer} ({final.label.get_source_display().lower()})"

    def has_rule_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("qa.rule")

    @admin.action(description="Use as known answers", permissions=["rule"])
    def mark_known(self, request: HttpRequest, chosen: QuerySet[FinalLabel]) -> None:
        count, marked = chosen.count(), set_known(chosen, True, by=request.user.get_username())
        rest = " The rest are undecided, or have lost their text." if marked < count else ""
        self.message_user(request, f"Now known answers: {marked:,}.{rest}")

    @admin.action(description="Stop using as known answers", permissions=["rule"])
    def unmark_known(self, request: HttpRequest, chosen: QuerySet[FinalLabel]) -> None:
        unmarked = set_known(chosen, False, by=request.user.get_username())
        self.message_user(request, f"No longer known answers: {unmarked:,}.")


@admin.register(Dispute)
class DisputeAdmin(FinalLabelAdmin):
    list_display = ["said", "agent", "flagged", "updated_at"]
    list_filter = []
    actions = None  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dispute]:
        return super().get_queryset(request).filter(disputed=True, turn__call__erased_at=None)
