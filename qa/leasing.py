"""Hands tasks to reviewers, one each, and takes them back."""

from datetime import timedelta
from enum import StrEnum

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from detection_logs import sql
from detection_logs.models import Agent, Label
from jobs import audit
from jobs.models import AuditEntry
from qa.consensus import FIRST_REVIEWS, FURTHER_REVIEWS
from qa.models import Queue, Serving, Task
from qa.settling import QUEUES_LOCK, settle

LEASE = timedelta(minutes=10)
SKIP = timedelta(minutes=30)
SKIP_WHEN_ALONE = 10
"""Labels, after which a skipped turn returns to a team of one. They do not count without it."""
UNDO = timedelta(minutes=30)
TEAM_MEMORY = timedelta(days=1)
"""Someone who has reviewed this recently counts as a colleague who could take a skipped turn."""


class Idle(StrEnum):
    """Why there is nothing to serve."""

    NOTHING_DRAWN = "nothing drawn"
    HELD = "held by others"
    DONE = "done"


def open_to(reviewer: str, agent: Agent | None = None) -> QuerySet[Task]:
    """The tasks that this reviewer could do, leased or not."""
    own = Label.objects.filter(turn=OuterRef("turn"), reviewer=reviewer, withdrawn=False)
    tasks = Task.objects.exclude(Exists(own))
    return tasks.filter(agent=agent) if agent else tasks


def lease_next(reviewer: str, agent: Agent | None = None) -> Task | None:
    """The task that the reviewer holds, or else the next. Asking twice is safe."""
    while task := _choose(reviewer, agent):
        if _lease(task, reviewer):
            return task
    return None


def why_idle(reviewer: str, agent: Agent | None = None) -> Idle:
    if open_to(reviewer, agent).exists():
        return Idle.HELD
    return Idle.DONE if (agent.queues if agent else Queue.objects).exists() else Idle.NOTHING_DRAWN


@transaction.atomic
def skip(reviewer: str, turn_id: int) -> None:
    """The turn goes to someone else, or comes back later. Dropping it would bias the rates."""
    Task.objects.filter(pk=turn_id, leased_to=reviewer).update(leased_to="", leased_until=None)
    Serving.objects.filter(task=turn_id, reviewer=reviewer).update(skipped=True, at=timezone.now())


def last_undoable(reviewer: str) -> Label | None:
    """The reviewer's last blind label, while nobody has built on it and they are still blind."""
    recent = Label.objects.filter(reviewer=reviewer, received_at__gt=timezone.now() - UNDO)
    label = recent.filter(withdrawn=False).select_related("call").order_by("-pk").first()
    if not label or label.source not in FIRST_REVIEWS + FURTHER_REVIEWS or label.call.erased_at:
        return None
    built_on = Label.objects.filter(turn=label.turn_id, pk__gt=label.pk, withdrawn=False)
    looked = AuditEntry.objects.filter(
        actor=reviewer, action="read call", subject=label.call.key, at__gt=label.received_at
    )
    return None if built_on.exists() or looked.exists() else label


@transaction.atomic
def undo(reviewer: str) -> Label | None:
    """Withdraw the last label, and lease its turn to the reviewer again."""
    if not (label := last_undoable(reviewer)) or not (turn := label.turn):
        return None
    sql.lock_calls([label.call.key])
    assert turn.agent_id
    sql.lock(QUEUES_LOCK, [turn.agent_id], shared=True)
    Label.objects.filter(pk=label.pk).update(withdrawn=True)
    settle([turn.pk])
    Task.objects.filter(leased_to=reviewer).update(leased_to="", leased_until=None)
    Task.objects.filter(turn=turn).delete()
    task = Task(turn=turn, agent_id=turn.agent_id, source=label.source)
    if label.source in FIRST_REVIEWS and hasattr(turn, "member"):
        task.queue_id, task.position = turn.member.queue_id, turn.member.position
    task.save(force_insert=True)
    _lease(task, reviewer)
    audit.record(reviewer, "withdrew label", label.call, f"turn {turn.index}")
    return label


def _is_free() -> Q:
    return Q(leased_until=None) | Q(leased_until__lte=timezone.now())


def _choose(reviewer: str, agent: Agent | None) -> Task | None:
    tasks = open_to(reviewer, agent)
    if held := tasks.filter(leased_to=reviewer).first():
        return held
    free = tasks.filter(_is_free())
    skips = Serving.objects.filter(reviewer=reviewer, skipped=True, at__gt=timezone.now() - SKIP)
    fresh = free.exclude(pk__in=skips.values("task"))
    task = fresh.filter(queue=None).order_by("created_at").first() or _thinnest(fresh)
    skipped = skips.filter(task__in=free).select_related("task").order_by("at").first()
    if not skipped or _has_colleagues(reviewer):
        return task
    since = Label.objects.filter(reviewer=reviewer, received_at__gt=skipped.at)
    return task if task and since.count() < SKIP_WHEN_ALONE else skipped.task


def _thinnest(tasks: QuerySet[Task]) -> Task | None:
    """The next task of the queue with the fewest labels per turn, counting those under way."""
    queues = tasks.exclude(queue=None).values_list("queue", "queue__reach", "queue__turns")
    labels_per_turn = {
        queue: (reach - waiting) / turns
        for queue, reach, turns, waiting in queues.annotate(waiting=Count("*"))
    }
    for queue in sorted(labels_per_turn, key=lambda queue: (labels_per_turn[queue], queue)):
        if task := tasks.filter(queue=queue).order_by("position").first():
            return task
    return None


def _has_colleagues(reviewer: str) -> bool:
    since = timezone.now() - TEAM_MEMORY
    working = Serving.objects.filter(at__gt=since).exclude(reviewer=reviewer)
    worked = Label.objects.filter(received_at__gt=since, seconds__isnull=False)
    return working.exists() or worked.exclude(reviewer=reviewer).exists()


@transaction.atomic
def _lease(task: Task, reviewer: str) -> bool:
    now = timezone.now()
    # Since it was chosen, the task may have been done and replaced by a second review.
    same = open_to(reviewer).filter(pk=task.pk).filter(_is_free() | Q(leased_to=reviewer))
    if not same.update(leased_to=reviewer, leased_until=now + LEASE):
        return False
    Serving.objects.bulk_create(
        [Serving(task=task, reviewer=reviewer, at=now)],
        update_conflicts=True,
        unique_fields=["task", "reviewer"],
        update_fields=["at", "skipped"],
    )
    return True
