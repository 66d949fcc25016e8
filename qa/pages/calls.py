"""A whole call, and the page on which any of its turns can be labelled or ruled on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from backoffice import audit
from backoffice.pages import page, render_page
from detection_logs.documents.passages import search_passages
from detection_logs.flags import flags_of
from detection_logs.models import Call, Label, Source, Turn, Verdict
from detection_logs.revisions import revisions
from grounding.text.spans import Place, merged
from qa.final_labels.rules import ASIDE
from qa.models import FinalLabel
from qa.pages.label_form import LabelForm, filled_in, turn_context
from qa.queue import leases
from qa.queue.known_answers import set_known
from qa.queue.sightings import note_sightings


@dataclass
class Row:
    turn: Turn
    verdicts: Sequence[Verdict] = ()
    labels: Sequence[Label] = ()
    """Each reviewer's latest."""
    final: FinalLabel | None = None
    shows_heard: bool = False

    @property
    def telling_verdicts(self) -> list[Verdict]:
        """Each accusation. A detector that passed every sentence shows once, by its worst."""
        shown = []
        for _, group in groupby(self.verdicts, attrgetter("shadow", "detector_id")):
            its = list(group)
            accusations = [verdict for verdict in its if verdict.hallucination]
            shown += accusations or [max(its, key=lambda verdict: verdict.severity or 0)]
        return shown

    @property
    def false_words(self) -> list[Place]:
        """What reviewers marked or, until they have, what the live detector blamed."""
        if self.final and (self.final.places or self.final.hallucination is False):
            return [tuple(place) for place in self.final.places]
        live = [v for v in self.verdicts if v.detector_id == self.turn.detector_id and not v.shadow]
        return merged(words for flag in flags_of(self.turn.text, live) for words in flag.words)


@page("detection_logs.view_call")
def call_page(request: HttpRequest, pk: int) -> HttpResponse:
    calls = Call.objects.filter(agent__isnull=False).select_related("agent", "prompt", "checked_by")
    call = get_object_or_404(calls, pk=pk)
    audit.record(request.user, "read call", call)
    pending = _pending(request, call)
    turns = [*pending.earlier(), pending] if pending else list(call.turns.order_by("index"))
    rows = list(map(Row, turns)) if pending else _rows(request, call, turns)
    return render_page(
        request, "qa/call.html", f"Call {call}", call=call, rows=rows, pending=pending
    )


@page("qa.review")
def turn_page(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    turns = Turn.objects.filter(role="agent", call__erased_at=None).select_related("call")
    turn = get_object_or_404(turns, call=pk, index=index)
    if _pending(request, turn.call):
        raise PermissionDenied(
            "A turn of this call is waiting for you under Review turns. Do that first."
        )
    if request.method == "GET":
        audit.record(request.user, "read call", turn.call)
        [row] = _rows(request, turn.call, [turn])
        title = f"Call {turn.call}, turn {turn.index}"
        context: dict[str, Any] = turn_context(turn) | _filled_in(request, row)
        context |= {"row": row, "skip_to": _next_dispute(request, turn)}
        return render_page(request, "qa/review.html", title, **context)
    is_known, is_lead = "known_answer" in request.POST, request.user.has_perm("qa.rule")
    is_ruling = is_known or "ruling" in request.POST
    if is_ruling and not is_lead:
        raise PermissionDenied("Only a lead can rule.")
    form = LabelForm(request.POST, turn)
    if not form.is_valid():
        return HttpResponseBadRequest(form.message, content_type="text/plain; charset=utf-8")
    reviewer = request.user.get_username()
    form.save(reviewer, Source.RULING if is_ruling else Source.HAND_PICKED)
    if is_lead:
        changed = FinalLabel.objects.filter(turn=turn).exclude(known_answer=is_known)
        set_known(changed, is_known, by=reviewer)
    messages.success(request, f"Saved your label on call {turn.call}.")
    origins = {"mine": "qa:my_labels", "disputes": "admin:qa_dispute_changelist"}
    origin = origins.get(request.GET.get("from", ""))
    back = reverse(origin) if origin else turn.get_absolute_url()
    return JsonResponse({"next": _next_dispute(request, turn) or back})


def _filled_in(request: HttpRequest, row: Row) -> dict[str, Any]:
    """The user's own label, or else the final one."""
    own = [label for label in row.labels if label.reviewer == request.user.get_username()]
    if own:
        return filled_in(own[0], row.turn)
    if row.final and row.final.hallucination:
        return {"given": row.final.label, "places": row.final.places}
    return {}


def _next_dispute(request: HttpRequest, turn: Turn) -> str:
    if request.GET.get("from") != "disputes" or not request.user.has_perm("qa.rule"):
        return ""
    others = FinalLabel.disputes().exclude(pk=turn.pk).select_related("turn")
    if not (final := others.filter(pk__gt=turn.pk).first() or others.first()):
        return ""
    return f"{reverse('qa:turn', args=[final.turn.call_id, final.turn.index])}?from=disputes"


@page("detection_logs.view_call")
def documents(request: HttpRequest, pk: int) -> HttpResponse:
    """The passages of the knowledge base that hold some words, as they stood during the call."""
    call = get_object_or_404(Call.objects.filter(agent__isnull=False), pk=pk)
    passages = search_passages(call.agent_id, request.GET.get("words", "")[:200], call.started_at)
    return render(request, "qa/_documents.html", {"passages": passages})


def _pending(request: HttpRequest, call: Call) -> Turn | None:
    """The earliest turn of the call that this user was served and that still needs its label."""
    served = leases.unanswered(request.user.get_username()).filter(turn__call=call)
    serving = served.select_related("turn").order_by("shown_index").first()
    return serving.turn if serving else None


def _rows(request: HttpRequest, call: Call, turns: list[Turn]) -> list[Row]:
    """A reviewer may be served any turn later, so sees opinions only on those they labelled."""
    verdicts: dict[Any, list[Verdict]] = defaultdict(list)
    for verdict in call.verdicts.select_related("detector").order_by("shadow", "detector", "chunk"):
        verdicts[verdict.turn_id].append(verdict)
    labels: dict[Any, list[Label]] = defaultdict(list)
    for label in call.labels.filter(withdrawn=False).order_by("pk"):
        labels[label.turn_id].append(label)
    finals = FinalLabel.objects.filter(turn__call=call).in_bulk()
    sees_all = request.user.has_perm("detection_logs.view_verdict")
    reader, rows = request.user.get_username(), []
    for turn in turns:
        own = [label for label in labels[turn.pk] if label.reviewer == reader]
        final = finals.get(turn.pk)
        # The verdict would tell whose words are marked, should the second look come back to them.
        if sees_all or (own and not (final and final.second_look_waits)):
            shown = [x for x in labels[turn.pk] if sees_all or x.source not in ASIDE or x in own]
            latest = {label.reviewer: label for label in revisions(shown)}
            rows.append(Row(turn, verdicts[turn.pk], list(latest.values()), final, True))
        else:
            rows.append(Row(turn, labels=revisions(own)[-1:]))
    note_sightings(reader, [row.turn.pk for row in rows if row.final])
    return rows
