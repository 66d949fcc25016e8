"""A whole call, and the page on which any of its turns can be labelled or ruled on."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, render

from backoffice.pages import page, render_page
from detection_logs.documents.passages import search_passages
from detection_logs.models import Call, Label, Source, Turn, Verdict
from jobs import audit
from qa.models import Judgement, Task
from qa.pages.labelling import LabelForm, turn_context


@dataclass
class Row:
    turn: Turn
    verdicts: list[Verdict]
    labels: list[Label]
    judgement: Judgement | None

    @property
    def false_words(self) -> list[str]:
        spans = [verdict.span for verdict in self.verdicts if verdict.flagged]
        return spans + [s["text"] for x in self.labels if x.hallucination for s in x.spans]


@page("detection_logs.view_call")
def call_page(request: HttpRequest, pk: int) -> HttpResponse:
    calls = Call.objects.filter(agent__isnull=False).select_related("agent", "prompt", "checked_by")
    call = get_object_or_404(calls, pk=pk)
    audit.record(request.user, "read call", call)
    pending = _pending(request, call)
    turns = [*pending.earlier(), pending] if pending else list(call.turns.order_by("index"))
    rows = [Row(turn, [], [], None) for turn in turns] if pending else _rows(request, call, turns)
    return render_page(
        request, "qa/call.html", f"Call {call}", call=call, rows=rows, pending=pending
    )


@page("qa.review")
def turn_page(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    turns = Turn.objects.filter(role="agent", call__erased_at=None).select_related("call")
    turn = get_object_or_404(turns, call=pk, index=index)
    if _pending(request, turn.call):
        raise PermissionDenied("Finish your blind review of this call first.")
    if request.method == "GET":
        audit.record(request.user, "read call", turn.call)
        [row] = _rows(request, turn.call, [turn])
        title = f"Call {turn.call}, turn {turn.index}"
        return render_page(request, "qa/review.html", title, row=row, **turn_context(turn))
    is_ruling = "ruling" in request.POST
    if is_ruling and not request.user.has_perm("qa.rule"):
        raise PermissionDenied("Only a lead can rule.")
    form = LabelForm(request.POST, turn)
    if not form.is_valid():
        return HttpResponseBadRequest(form.message, content_type="text/plain; charset=utf-8")
    form.save(request.user.get_username(), Source.RULING if is_ruling else Source.HAND_PICKED)
    return JsonResponse({"next": turn.get_absolute_url()})


@page("detection_logs.view_call")
def documents(request: HttpRequest, pk: int) -> HttpResponse:
    """The passages of the knowledge base that hold some words, as they stood during the call."""
    call = get_object_or_404(Call.objects.filter(agent__isnull=False), pk=pk)
    passages = search_passages(call.agent_id, request.GET.get("words", "")[:200], call.started_at)
    return render(request, "qa/_documents.html", {"passages": passages})


def _pending(request: HttpRequest, call: Call) -> Turn | None:
    """The earliest turn of the call that this user was served and that still needs its label."""
    tasks = Task.objects.filter(turn__call=call, servings__reviewer=request.user.get_username())
    task = tasks.select_related("turn").order_by("turn__index").first()
    return task.turn if task else None


def _rows(request: HttpRequest, call: Call, turns: list[Turn]) -> list[Row]:
    """A reviewer may be served any turn later, so sees opinions only on those they labelled."""
    verdicts: dict[Any, list[Verdict]] = defaultdict(list)
    for verdict in call.verdicts.select_related("detector").order_by("shadow", "detector", "chunk"):
        verdicts[verdict.turn_id].append(verdict)
    labels: dict[Any, dict[str, Label]] = defaultdict(dict)
    for label in sorted(call.labels.filter(withdrawn=False).order_by("pk"), key=lambda x: x.at):
        labels[label.turn_id][label.reviewer] = label
    judgements = Judgement.objects.filter(turn__call=call).in_bulk()
    sees_all = request.user.has_perm("detection_logs.view_verdict")
    return [
        Row(turn, verdicts[turn.pk], list(labels[turn.pk].values()), judgements.get(turn.pk))
        if sees_all or request.user.get_username() in labels[turn.pk]
        else Row(turn, [], [], None)
        for turn in turns
    ]
