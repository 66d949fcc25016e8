"""Reads the turns of a dataset from the database, a few calls at a time, in a fixed order."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef

from backoffice.jobs.kinds import Progress
from detection_logs.detectors.contexts import contexts_of
from detection_logs.detectors.detect import judgeable_turns
from detection_logs.flags import flags_of
from detection_logs.models import FLAGGED, INFERRED_INDEX, Call, State, Turn, Verdict
from qa.models import FinalLabel
from qa.rates.evidence import Evidence
from qa.rates.slices import Slice
from training.datasets.examples import JudgedTurn
from training.datasets.lessons import Marks
from training.datasets.likeness import BRIDGE
from training.datasets.recipe import LeftOut, Split
from training.datasets.splits import place
from training.models import Run

TURNS_PER_BATCH = 200
ROWS_PER_FETCH = 2_000


class Chosen(NamedTuple):
    call: str
    turn_index: int
    call_id: int
    turn_id: int
    reviewed: bool


class Review(NamedTuple):
    conversation: str
    turn: JudgedTurn


def reviews_for(run: Run, most: int, progress: Progress) -> Iterator[Review]:
    """The latest turns that had been reviewed when the run was made, in no split."""
    part = Slice(run.agent, until=run.last_day)
    weights = _weights(part)
    labelled = Exists(run.labels().filter(turn=OuterRef("pk")))
    known = Turn.objects.filter(part.q(), labelled, final_label__isnull=False)
    latest = set(known.order_by("-day", "-pk").values_list("pk", flat=True)[:most])
    chosen = sorted(each for each in _reviewed(part, Counter()) if each.turn_id in latest)
    for start in range(0, len(chosen), TURNS_PER_BATCH):
        progress(start, len(chosen), "Reading reviews")
        batch = chosen[start : start + TURNS_PER_BATCH]
        calls = Call.objects.filter(pk__in=[each.call_id for each in batch])
        conversations = dict(calls.values_list("pk", "metadata__conversation"))
        for each, turn in _judged(batch, weights):
            yield Review(str(conversations[each.call_id] or each.call), turn)


def _weights(part: Slice) -> dict[int, float]:
    return {row.turn_id: float(row.weight) for row in Evidence.of(part).widest.sampled}


def read_turns(
    part: Slice, unreviewed: int, left_out: Counter[LeftOut], progress: Progress
) -> Iterator[tuple[Split, int, JudgedTurn]]:
    """Each turn with its split and its call's id."""
    weights = _weights(part)
    # Sorted here, since the two databases order text differently.
    chosen = sorted([*_reviewed(part, left_out), *_unreviewed(part, unreviewed)])
    splits = place({each.call_id: each.call for each in chosen}, progress)
    usable = []
    for each in chosen:
        if splits[each.call_id] == BRIDGE:
            left_out[LeftOut.BRIDGE] += 1
        elif not each.reviewed and splits[each.call_id] != Split.TRAIN:
            left_out[LeftOut.UNREVIEWED] += 1
        else:
            usable.append(each)
    for start in range(0, len(usable), TURNS_PER_BATCH):
        progress(start, len(usable), "Writing examples")
        for each, turn in _judged(usable[start : start + TURNS_PER_BATCH], weights):
            yield Split(splits[each.call_id]), each.call_id, turn


def _reviewed(part: Slice, left_out: Counter[LeftOut]) -> Iterator[Chosen]:
    rows = FinalLabel.objects.filter(part.q("turn__"), turn__day__isnull=False).values_list(
        *("turn__call__key", "turn__index", "turn__call", "turn"),
        *("hallucination", "disputed", "turn__call__erased_at"),
    )
    for key, index, call_id, turn_id, false, disputed, erased in rows.iterator(ROWS_PER_FETCH):
        if erased:
            left_out[LeftOut.ERASED] += 1
        elif disputed:
            left_out[LeftOut.DISPUTED] += 1
        elif false is None:
            left_out[LeftOut.CANNOT_JUDGE] += 1
        elif index >= INFERRED_INDEX:
            left_out[LeftOut.NO_TRANSCRIPT] += 1
        else:
            yield Chosen(key, index, call_id, turn_id, reviewed=True)


def _unreviewed(part: Slice, count: int) -> list[Chosen]:
    """The latest turns, up to half of them flagged."""
    turns = judgeable_turns().filter(part.q(), final_label=None).order_by("-pk")
    rows = turns.values_list("call__key", "index", "call", "pk")
    found = list(rows.filter(state__in=FLAGGED)[: count // 2])
    found += rows.filter(state=State.UNFLAGGED)[: count - len(found)]
    return [Chosen(*row, reviewed=False) for row in found]


def _judged(chosen: list[Chosen], weights: dict[int, float]) -> Iterator[tuple[Chosen, JudgedTurn]]:
    ids = [each.turn_id for each in chosen]
    turns = Turn.objects.in_bulk(ids)
    contexts = contexts_of([turns[pk] for pk in ids])
    finals = FinalLabel.objects.select_related("label").in_bulk(ids)
    verdicts = defaultdict(list)
    live = Verdict.objects.filter(turn__in=ids, detector=F("turn__detector"), shadow=False)
    for verdict in live.order_by("place"):
        verdicts[verdict.turn_id].append(verdict)
    for each, context in zip(chosen, contexts, strict=True):
        turn, final = turns[each.turn_id], finals.get(each.turn_id)
        false = final if final and final.hallucination else None
        label = Marks.of(false.places, false.label, turn.text) if false else None
        yield (
            each,
            JudgedTurn(
                each.call,
                turn.index,
                context,
                turn.text,
                label,
                flags_of(turn.text, verdicts[turn.pk]) if turn.state else None,
                each.reviewed,
                false.label.correction if false else "",
                weights.get(turn.pk, 0.0),
                final.label.note if final else "",
            ),
        )
