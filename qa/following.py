"""Follows what the write path and erasure do to turns."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from detection_logs import sql
from detection_logs.models import Label, Source, State, Turn
from detection_logs.signals import Move
from qa.models import Member, QueueCount, Serving, Task
from qa.settling import QUEUES_LOCK, advance, settle


def on_turns_changed(
    moves: Sequence[Move], labelled: Collection[int], new_labels: Sequence[Label], **_: Any
) -> None:
    agents = {move.before.agent_id for move in moves}
    if labelled:
        agents |= set(Turn.objects.filter(pk__in=labelled).values_list("agent_id", flat=True))
    sql.lock(QUEUES_LOCK, agents, shared=True)
    if moves:
        _move_members(moves)
    if labelled:
        _complete_tasks(new_labels)
        settle(labelled)


def on_calls_erased(call_ids: Collection[int], **_: Any) -> None:
    tasks = Task.objects.filter(turn__call__in=call_ids)
    sql.lock(QUEUES_LOCK, tasks.values_list("agent_id", flat=True), shared=True)
    queues = list(tasks.exclude(queue=None).values_list("queue", flat=True))
    tasks.delete()
    advance(queues)


def _move_members(moves: Sequence[Move]) -> None:
    """A turn's class follows its verdicts. Its queue, band and place never change."""
    members = Member.objects.in_bulk([move.turn_id for move in moves])
    changes: Counter[tuple[Any, ...]] = Counter()
    gone = []
    for turn_id, before, after in moves:
        if member := members.get(turn_id):
            changes[member.queue_id, member.band, *before] -= 1
            if after and after.state != State.UNCHECKED:
                changes[member.queue_id, member.band, *after] += 1
            else:
                gone.append(turn_id)
    sql.add_counts(QueueCount, changes)
    if gone:
        Member.objects.filter(turn__in=gone).delete()
        Task.objects.filter(turn__in=gone).delete()
        advance(members[turn_id].queue_id for turn_id in gone)


def _complete_tasks(labels: Sequence[Label]) -> None:
    """A label from someone who was served the turn is that task's, whichever way it came."""
    servings = Serving.objects.filter(task__in={label.turn_id for label in labels})
    served = {(s.task_id, s.reviewer): s for s in servings.select_related("task")}
    answered, done = [], set()
    for label in labels:
        serving = served.get((label.turn_id or 0, label.reviewer))
        if serving and label.source != Source.RULING and serving.task_id not in done:
            label.source = serving.task.source
            label.seconds = (label.received_at - serving.at).total_seconds()
            answered.append(label)
            done.add(serving.task_id)
    sql.update(answered, ["source", "seconds"])
    Task.objects.filter(turn__in=done).delete()
