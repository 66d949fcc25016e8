"""Begins a comparison: finds the turns that both judged, and orders their disagreements."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet

from backoffice.jobs.kinds import JobError
from detection_logs.detectors.detect import judgeable_turns
from detection_logs.models import Agent, Detector, Installation, Turn, Verdict, VerdictCount
from qa.rates.slices import Slice
from qa.stats.design import uniform
from training.comparisons.stats import LOOKS, Limits
from training.datasets.recipe import Split
from training.models import Comparison, Dataset, Placement, Run

TIMED_VERDICTS = 10_000
ROWS_PER_FETCH = 2_000


def begin(
    challenger: Detector,
    incumbent: Detector,
    part: Slice,
    limits: Limits,
    trained_on: Sequence[Dataset] = (),
) -> Comparison:
    """The period is by default the days on which the challenger has verdicts."""
    if challenger == incumbent:
        raise JobError(f"{challenger} cannot be compared with itself. Name another with --against.")
    first, last = _days_of(challenger, part.agent)
    since, until = part.since or first, part.until or last
    period = Slice(part.agent, since=since, until=until)
    datasets = [*trained_on, *_datasets_of(challenger), *_datasets_of(incumbent)]
    turns = _unseen(judgeable_turns().filter(period.q()), datasets)
    both, either = (
        _judged(challenger) & _judged(incumbent),
        _judged(challenger) | _judged(incumbent),
    )
    shared = turns.filter(both)
    count, unlabelled = _sizes(shared)
    if not count:
        raise JobError(
            f"From {since} to {until} there is no turn that both {challenger} and "
            f"{incumbent} judged and neither was trained on. Run the challenger in shadow first."
        )
    differing = shared.annotate(added=_flags(challenger), kept=_flags(incumbent)).filter(
        Q(added=True, kept=False) | Q(added=False, kept=True)
    )
    seed = f"{Installation.get().seed} comparison"
    rows = differing.values_list("call__key", "index", "pk", "added").iterator(ROWS_PER_FETCH)
    lots = [(uniform(seed, key, index), pk, added) for key, index, pk, added in rows]
    added = sum(lot[-1] for lot in lots)
    return Comparison.objects.create(
        challenger=challenger,
        incumbent=incumbent,
        agent=part.agent,
        since=since,
        until=until,
        turns=count,
        added=added,
        dropped=len(lots) - added,
        sample=[lot[1:] for lot in heapq.nsmallest(LOOKS[-1], lots)],
        only_reviewed=unlabelled < count / 2
        and turns.filter(either, final_label=None).exclude(both).count() > count / 10,
        latency={each.name: _latency(each, shared) for each in (incumbent, challenger)},
        missed_limit=limits.missed,
        false_alarm_limit=limits.false_alarms,
    )


def _days_of(detector: Detector, agent: Agent | None) -> tuple[date, date]:
    days = VerdictCount.objects.filter(Slice(agent, detector).q(), count__gt=0)
    found = days.aggregate(first=Min("day"), last=Max("day"))
    if not found["first"]:
        raise JobError(f"{detector} has no verdicts here yet. Run it in shadow first.")
    return found["first"], found["last"]


def _datasets_of(detector: Detector) -> Iterator[Dataset]:
    run: Run | None
    for run in detector.runs.all():
        while run:
            yield run.dataset
            run = run.parent


def _unseen(turns: QuerySet[Turn], datasets: Sequence[Dataset]) -> QuerySet[Turn]:
    """Without the calls that were outside `test` by then, whether or not a file held them."""
    if not datasets:
        return turns
    then = max(dataset.created_at for dataset in datasets)
    seen = Placement.objects.filter(call=OuterRef("call"), placed_at__lte=then)
    return turns.exclude(Exists(seen.exclude(split=Split.TEST)))


def _verdicts(detector: Detector) -> QuerySet[Verdict]:
    return Verdict.objects.filter(call=OuterRef("call"), turn=OuterRef("pk"), detector=detector)


def _judged(detector: Detector) -> Q:
    return Q(call__checked_by=detector) | Q(Exists(_verdicts(detector)))


def _flags(detector: Detector) -> Exists:
    return Exists(_verdicts(detector).filter(Verdict.FLAGGED))


def _sizes(turns: QuerySet[Turn]) -> tuple[int, int]:
    found = turns.aggregate(all=Count("pk"), labelled=Count("final_label"))
    return found["all"], found["all"] - found["labelled"]


def _latency(detector: Detector, turns: QuerySet[Turn]) -> dict[str, Any]:
    timed = Verdict.objects.filter(turn__in=turns, detector=detector, latency_ms__isnull=False)
    if times := list(timed.values_list("latency_ms", flat=True)[:TIMED_VERDICTS]):
        median, p95 = np.percentile(np.array(times), [50, 95]).tolist()
        return {"median_ms": median, "p95_ms": p95}
    run = detector.runs.last()
    return {"median_ms": run.latency_ms} if run else {}
