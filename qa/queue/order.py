"""Gives an agent's unqueued turns their bands and their random order."""

import math
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import Count, F, Max, QuerySet, Sum

from detection_logs import sql
from detection_logs.models import (
    FLAGGED,
    Agent,
    Cell,
    Installation,
    State,
    Turn,
    Verdict,
    VerdictCount,
)
from qa.models import FinalLabel, Queue, QueuedTurn
from qa.stats import design
from qa.stats.design import BANDS, Floats, Ints, Mask

ROWS_PER_FETCH = 20_000
ZONE_SHIFTS = range(-2, 3)
"""The days by which a change of time zone could move a turn during a draw."""
CANDIDATE = np.dtype(
    [("id", "i8"), ("state", "i1"), ("severity", "f8"), ("uniform", "f8"), ("erased", "?")]
)


def unqueued_turns(agent: Agent, days: Sequence[date]) -> QuerySet[Turn]:
    return Turn.objects.filter(agent=agent, day__in=days, queued=None)


def make_queues(agent: Agent, days: Sequence[date]) -> list[Queue]:
    """One to review and, so that no later draw comes back for them, one of the erased turns."""
    seed = Installation.get().seed
    rows = unqueued_turns(agent, days).values_list(
        "pk", "state", "severity", "call__key", "index", "call__erased_at"
    )
    turns = np.fromiter(
        (
            (pk, state, math.nan if s is None else s, design.uniform(seed, key, at), bool(erased))
            for pk, state, s, key, at, erased in rows.iterator(ROWS_PER_FETCH)
        ),
        CANDIDATE,
    )
    turns = turns[np.argsort(turns["id"])]
    parts = {erased: turns[turns["erased"] == erased] for erased in (False, True)}
    return [_make_queue(agent, days, part, erased) for erased, part in parts.items() if len(part)]


def _make_queue(agent: Agent, days: Sequence[date], turns: np.ndarray, closed: bool) -> Queue:
    flagged, unchecked = np.isin(turns["state"], FLAGGED), turns["state"] == State.UNCHECKED
    second_opinion = _second_opinion(agent, days, turns["id"], ~flagged & ~unchecked)
    bands = design.assign_bands(flagged, turns["severity"], second_opinion, unchecked)
    sizes = design.band_sizes(np.bincount(bands, minlength=BANDS), *_history(agent))
    queue = Queue.objects.create(agent=agent, closed=closed, turns=len(turns), sizes=sizes.tolist())
    add_members(queue, turns["id"], bands, design.order_keys(turns["uniform"], sizes[bands]))
    return queue


def add_members(queue: Queue, ids: Ints, bands: Ints, keys: Floats) -> None:
    positions = np.argsort(np.argsort(keys, kind="stable"))
    for start in range(0, len(ids), ROWS_PER_FETCH):
        part = [array[start : start + ROWS_PER_FETCH] for array in (ids, positions, keys, bands)]
        rows = zip([queue.pk] * len(part[0]), *(array.tolist() for array in part), strict=True)
        sql.copy(QueuedTurn, ["queue_id", "turn_id", "position", "key", "band"], rows)
    sql.analyze_after_adding(QueuedTurn, len(ids))


def counts_of(queue: Queue, days: Collection[date] = ()) -> dict[tuple[Any, ...], int]:
    """By `QueueCount.KEY`. `days` change no result, but keep Postgres from reading every turn."""
    turns = Turn.objects.filter(queued__queue=queue)
    if days:
        near = {day + timedelta(days=shift) for day in days for shift in ZONE_SHIFTS}
        turns = turns.filter(agent=queue.agent_id, day__in=near)
    rows = turns.values_list("queued__band", *Cell._fields).annotate(n=Count("*")).order_by()
    return {
        (queue.pk, band, agent, day, prompt or 0, detector or 0, state): count
        for band, agent, day, prompt, detector, state, count in rows
    }


def _history(agent: Agent) -> tuple[Ints, Ints]:
    """In each band of the agent's started queues: the detector's errors, and the labels."""
    sampled = FinalLabel.objects.filter(
        turn__queued__queue__in=agent.queues.filter(started=True, declared=False),
        turn__queued__position__lt=F("turn__queued__queue__frontier"),
        hallucination__isnull=False,
    )
    errors, labels = np.zeros(BANDS, np.int64), np.zeros(BANDS, np.int64)
    groups = sampled.values_list("turn__queued__band", "turn__state", "hallucination", "caught")
    for band, state, hallucination, caught, count in groups.annotate(n=Count("*")):
        labels[band] += count
        errors[band] += count * (not caught if state in FLAGGED else hallucination)
    return errors, labels


def _second_opinion(
    agent: Agent, days: Sequence[date], ids: Ints, unflagged: Mask
) -> Floats | None:
    """The severities of a shadow detector that has scored every one of the unflagged turns."""
    counts = VerdictCount.objects.filter(agent_id=agent.pk, day__in=days, shadow=True)
    totals = counts.values_list("detector_id").annotate(total=Sum("count"))
    for detector_id, _ in totals.filter(total__gte=unflagged.sum()).order_by("-detector_id"):
        verdicts = Verdict.objects.filter(
            turn__agent=agent, turn__day__in=days, detector=detector_id, severity__isnull=False
        )
        rows = verdicts.values_list("turn").annotate(Max("severity")).order_by("turn")
        scored = np.fromiter(rows.iterator(ROWS_PER_FETCH), [("id", "i8"), ("severity", "f8")])
        if len(scored) and np.isin(ids[unflagged], scored["id"]).all():
            return scored["severity"][np.searchsorted(scored["id"], ids).clip(max=len(scored) - 1)]
    return None
