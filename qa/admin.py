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
    when_empty = "There is no queue until the first draw."
    list_display = ["__str__", "agent", "created_at", "turns", "sampled", "waiting", "started"]
    list_filter = ["agent", "started"]
    list_select_related = ["agent"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Queue]:
        return super().get_queryset(request).annotate(waiting=Count("tasks"))

    def waiting(self, queue: Any) -> int:
        return queue.waiting


@admin.register(FinalLabel)
class FinalLabelAdmin(ReadOnlyAdmin):
    when_empty = "No turn has been reviewed yet."
    list_display = ["call", "agent", "flagged", "answer", "how", "updated_at"]
    list_display_links = None
    list_filter = ["hallucination", "second_look_waits", "disputed", "known_answer"]
    list_select_related = ["turn__agent", "turn__call", "turn__task", "label"]
    search_fields = ["turn__call__key__exact"]
    search_help_text = "A call's exact id."
    origin = ""
    fields = ["updated_at"]
    actions = ["mark_known", "unmark_known"]
    sortable_by = ()

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        @admin.display(description="turn")
        def said(final: FinalLabel) -> str:
            turn = final.turn
            url = turn.get_absolute_url()
            if turn.text and request.user.has_perm("qa.review"):
                url = reverse("qa:turn", args=[turn.call_id, turn.index]) + self.origin
            text = Truncator(turn.text[:200]).chars(110) or "No text"
            return format_html('<a class="text-primary-600" href="{}">{}</a>', url, text)

        return [said, *self.list_display]

    def call(self, final: FinalLabel) -> str:
        return final.turn.call.key

    def agent(self, final: FinalLabel) -> str:
        return str(final.turn.agent)

    def flagged(self, final: FinalLabel) -> str:
        return "Yes" if final.turn.flagged else "No"

    @admin.display(description="reviewers said")
    def answer(self, final: FinalLabel) -> str:
        return final.in_a_list + ", a known answer" * final.known_answer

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
    when_empty = "None. A second look settles most disagreements, and those it cannot come here."
    list_display = ["call", "agent", "flagged", "updated_at"]
    origin = "?from=disputes"
    list_filter = []
    actions = None  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dispute]:
        return Dispute.disputes()  # type: ignore[return-value]
