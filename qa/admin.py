from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from backoffice.lists import ReadOnlyAdmin
from qa.models import Dispute, Judgement, Queue


@admin.register(Queue)
class QueueAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "agent", "created_at", "turns", "sampled", "waiting", "started"]
    list_filter = ["agent", "started"]
    list_select_related = ["agent"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Queue]:
        return super().get_queryset(request).annotate(waiting=Count("tasks"))

    def waiting(self, queue: Any) -> int:
        return queue.waiting


@admin.register(Judgement)
class JudgementAdmin(ReadOnlyAdmin):
    list_display = ["said", "agent", "flagged", "hallucination", "disputed", "how", "updated_at"]
    list_display_links = None
    list_filter = ["disputed", "hallucination"]
    list_select_related = ["turn__agent", "label"]
    fields = ["hallucination", "disputed", "updated_at"]
    sortable_by = ()

    @admin.display(description="turn")
    def said(self, judgement: Judgement) -> str:
        turn = judgement.turn
        url = reverse("qa:turn", args=[turn.call_id, turn.index])
        if not turn.text:
            url = turn.get_absolute_url()
        text = Truncator(turn.text[:200]).chars(110) or "No text"
        return format_html('<a class="text-primary-600" href="{}">{}</a>', url, text)

    def agent(self, judgement: Judgement) -> str:
        return str(judgement.turn.agent)

    @admin.display(boolean=True)
    def flagged(self, judgement: Judgement) -> bool:
        return judgement.turn.flagged

    @admin.display(description="decided by")
    def how(self, judgement: Judgement) -> str:
        return f"{judgement.label.reviewer} ({judgement.label.get_source_display().lower()})"


@admin.register(Dispute)
class DisputeAdmin(JudgementAdmin):
    list_display = ["said", "agent", "flagged", "hallucination", "updated_at"]
    list_filter = []

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dispute]:
        return super().get_queryset(request).filter(disputed=True, turn__call__erased_at=None)
