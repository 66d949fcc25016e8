"""Begins a comparison: finds the turns that both judged, and orders their disagreements."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet

from backoffice.jobs.kinds import JobError
from detection_logs.detectors.detect import judgeable_turns
from detection_logs.models import (
    FLAGGED,
    Agent,
    Detector,
    Installation,
    State,
    Turn,
    Verdict,
    VerdictCount,
)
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
    """The period is by default the days with the challenger's verdicts, after its training."""
    if challenger == incumbent:
        raise JobError(f"{challenger} cannot be compared against itself. Name another.")
    first, last = _days_of(challenger, part.agent)
    runs = [*_runs_of(challenger), *_runs_of(incumbent)]
    learned = [run.last_day for run in runs if run.last_day and run.last_day < last]
    first = max([first, *(day + timedelta(days=1) for day in learned)])
    since, until = part.since or first, part.until or last
    whole = judgeable_turns().filter(Slice(part.agent, since=since, until=until).q())
    turns = _unseen(whole, [*trained_on, *(run.dataset for run in runs if run.dataset)])
    for run in runs:
        if not run.dataset:
            turns = turns.exclude(Exists(run.labels().filter(call=OuterRef("call"))))
    both, either = (
        _judged(challenger) & _judged(incumbent),
        _judged(challenger) | _judged(incumbent),
    )
    shared = turns.filter(both)
    count = shared.count()
    if not count:
        raise JobError(
            f"From {since} to {until} there is no turn that both {challenger} and "
            f"{incumbent} judged and neither was trained on. Run the challenger in shadow "
            "first, on calls later than those that it learned from."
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
        only_reviewed=_leans_on_labels(turns, both, either)
        or (any(run.last_day for run in runs) and _lost_flags(whole.filter(both), shared)),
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


def _runs_of(detector: Detector) -> Iterator[Run]:
    run: Run | None
    for run in detector.runs.all():
        while run:
            yield run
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


def _leans_on_labels(turns: QuerySet[Turn], both: Q, either: Q) -> bool:
    """Whether both judged mostly labelled turns, while the traffic is mostly unlabelled.

    The traffic is what any detector checked or, with no live detector, every turn.
    """
    checked = Q(state__gt=State.UNCHECKED)
    traffic = turns.filter(either | checked) if turns.filter(checked).exists() else turns
    shared = turns.filter(both).aggregate(all=Count("pk"), labelled=Count("final_label"))
    skipped = traffic.filter(final_label=None).exclude(both).count()
    return shared["labelled"] > shared["all"] / 2 and skipped > shared["all"] / 10


def _lost_flags(judged: QuerySet[Turn], unseen: QuerySet[Turn]) -> bool:
    """Reviews favour flagged turns, so the calls that training left may hold too few of them."""
    flagged = Q(state__in=FLAGGED)
    all_flags = judged.filter(flagged).count()
    expected = all_flags * unseen.count() / judged.count()
    return unseen.filter(flagged).count() < 0.9 * expected - 2 * expected**0.5


def _latency(detector: Detector, turns: QuerySet[Turn]) -> dict[str, Any]:
    timed = Verdict.objects.filter(turn__in=turns, detector=detector, latency_ms__isnull=False)
    if times := list(timed.values_list("latency_ms", flat=True)[:TIMED_VERDICTS]):
        median, p95 = np.percentile(np.array(times), [50, 95]).tolist()
        return {"median_ms": median, "p95_ms": p95}
    run = detector.runs.last()
    return {"median_ms": run.latency_ms} if run and run.latency_ms else {}
