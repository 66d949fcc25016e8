"""Where a queue's sample ends, and what its turns weigh."""

import math
from collections.abc import Iterable
from copy import copy

import numpy as np
from django.db.models import Max

from detection_logs import sql
from qa.models import Queue, QueueCount
from qa.queue.order import counts_of
from qa.stats.design import SMALLEST_SAMPLE, band_weights

QUEUES_LOCK = "queues"
"""By agent. Writers share it; a draw takes it alone for the moment in which it counts."""


def advance(queue_ids: Iterable[int]) -> None:
    """Move each queue's frontier to its first turn with no label, and weigh the sample."""
    queues = Queue.objects.filter(pk__in=set(queue_ids), closed=False)
    for queue in queues.select_for_update(no_key=True).order_by("pk"):
        _advance(queue)


def _advance(queue: Queue) -> None:
    readable = queue.members.order_by("position")
    if queue.has_erased:
        readable = readable.filter(turn__call__erased_at=None)
    gap = readable.filter(turn__final_label=None).first()
    end = gap.position if gap else queue.members.aggregate(n=Max("position", default=-1))["n"] + 1
    if queue.has_erased and end >= queue.frontier:
        if not readable.filter(position__gte=queue.frontier, position__lt=end).exists():
            return
        _set_erased_turns_aside(queue)
    queue.frontier = end
    queue.sampled = queue.members.filter(position__lt=end).count()
    queue.weights = band_weights(np.array(queue.sizes), gap.key if gap else math.inf).tolist()
    queue.started = queue.sampled >= SMALLEST_SAMPLE or not gap
    queue.save()


def _set_erased_turns_aside(queue: Queue) -> None:
    """Labels from here on cannot fall on erased turns, and so must not speak for them.

    They become a closed queue with the sample that they had. If that is too small, they are
    uncovered.
    """
    aside = copy(queue)
    aside.pk, aside._state.adding, aside.closed = None, True, True
    aside.save()
    aside.turns = queue.members.filter(turn__call__erased_at__isnull=False).update(queue=aside)
    aside.sampled = aside.members.filter(position__lt=queue.frontier).count()
    aside.started = queue.started and aside.sampled >= min(SMALLEST_SAMPLE, max(aside.turns, 1))
    aside.save()
    moved = counts_of(aside)
    sql.add_counts(QueueCount, moved | {(queue.pk, *key[1:]): -n for key, n in moved.items()})
    queue.turns -= aside.turns
    queue.has_erased = False
