"""Follows what the write path and erasure do to turns."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from detection_logs import sql
from detection_logs.models import Label, Source, Turn
from detection_logs.signals import Move, Served
from qa.final_labels.update import update_final_labels
from qa.models import Queue, QueueCount, QueuedTurn, Serving, Task
from qa.queue.frontier import QUEUES_LOCK, advance

RETRIES_END = timedelta(days=1)
"""For so long, a label sent again under a turn's shown index still means that turn."""


def on_labels_arriving(
    calls: Collection[str], reviewers: Collection[str], **_: Any
) -> list[Served]:
    retry = ~Q(shown_index=F("turn__index")) & Q(at__gt=timezone.now() - RETRIES_END)
    servings = Serving.objects.filter(
        Q(answered=False) | retry, turn__call__key__in=calls, reviewer__in=reviewers
    )
    rows = servings.order_by("at").values_list(
        "turn__call__key", "reviewer", "turn__index", "shown_index", "at", "source", "answered"
    )
    return [
        Served(call, reviewer, turn, shown_as, at, None if answered else Source(source))
        for call, reviewer, turn, shown_as, at, source, answered in rows
    ]


def on_turns_changed(
    moves: Sequence[Move], labelled: Collection[int], new_labels: Sequence[Label], **_: Any
) -> None:
    agents = {move.before.agent_id for move in moves}
    if labelled:
        agents |= set(Turn.objects.filter(pk__in=labelled).values_list("agent_id", flat=True))
    sql.lock(QUEUES_LOCK, agents, shared=True)
    if moves:
        _move_queued_turns(moves)
    if labelled:
        _close_servings(new_labels)
        update_final_labels(labelled)


def on_calls_erased(call_ids: Collection[int], **_: Any) -> None:
    turns = Turn.objects.filter(call__in=call_ids, agent__isnull=False)
    sql.lock(QUEUES_LOCK, turns.values_list("agent_id", flat=True).distinct(), shared=True)
    Task.objects.filter(turn__call__in=call_ids).delete()
    queued = QueuedTurn.objects.filter(turn__call__in=call_ids)
    queues = sorted(set(queued.values_list("queue", flat=True)))
    for queue in queues:  # One at a time, in the order in which `advance` locks them.
        Queue.objects.filter(pk=queue).update(has_erased=True)
    advance(queues)


def _move_queued_turns(moves: Sequence[Move]) -> None:
    """A turn's class follows its verdicts. Its queue, band and place never change."""
    queued = {row.pk: row for row in sql.select(QueuedTurn, turn_id=[m.turn_id for m in moves])}
    changes: Counter[tuple[Any, ...]] = Counter()
    gone = []
    for turn_id, before, after in moves:
        if row := queued.get(turn_id):
            changes[row.queue_id, row.band, *before] -= 1
            if after:
                changes[row.queue_id, row.band, *after] += 1
            else:
                gone.append(turn_id)
    sql.add_counts(QueueCount, changes)
    if gone:
        QueuedTurn.objects.filter(turn__in=gone).delete()
        advance(queued[turn_id].queue_id for turn_id in gone)


def _close_servings(labels: Sequence[Label]) -> None:
    answers = {
        (label.turn_id, label.reviewer): label for label in labels if label.seconds is not None
    }
    turn_ids = {turn_id for turn_id, _ in answers}
    servings = Serving.objects.filter(turn__in=turn_ids, answered=False)
    done = [each.pk for each in servings if (each.turn_id, each.reviewer) in answers]
    Serving.objects.filter(pk__in=done).update(answered=True, skipped=False)
    Task.objects.filter(turn__in=turn_ids, leased_to__in={name for _, name in answers}).update(
        leased_to="", leased_until=None
    )

    def answered(source: Source, *said: bool | None) -> QuerySet[Task]:
        done = [
            x.turn_id for x in answers.values() if x.source == source and x.hallucination in said
        ]
        return Task.objects.filter(turn__in=done, source=source)

    answered(Source.RECHECK, True, False, None).delete()
    answered(Source.COMPARISON, False).exclude(marked=[]).update(
        source=Source.RECHECK, created_at=timezone.now()
    )
