"""Hands turns to reviewers, one each, and takes them back."""

from datetime import datetime, timedelta
from enum import StrEnum

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from backoffice import audit
from detection_logs.labels import withdraw_labels
from detection_logs.models import Agent, Label, Source, Turn
from qa.models import Queue, Serving, Sighting, Task
from qa.queue.known_answers import known_answer_for

LEASE = timedelta(minutes=10)
SKIP = timedelta(minutes=30)
LABELS_BETWEEN = 10
"""After so many labels, a team of one gets back a turn that it skipped or must look at again."""
UNDO = timedelta(minutes=30)
TEAM_MEMORY = timedelta(days=1)
"""Someone who reviewed this recently is a colleague, and a second look waits this long for one."""
INFORMED = (Source.SECOND, Source.RECHECK)
MAX_OWN_CONSIDERED = 50


class Idle(StrEnum):
    """Why there is nothing to serve."""

    NOTHING_DRAWN = "nothing drawn"
    HELD = "held by others"
    DONE = "done"


def open_to(reviewer: str, agent: Agent | None = None) -> QuerySet[Task]:
    """The tasks that this reviewer could do, leased or not. `own` says that they labelled it."""
    own = Label.objects.filter(turn=OuterRef("turn"), reviewer=reviewer, withdrawn=False)
    read = Sighting.objects.filter(turn=OuterRef("turn"), reviewer=reviewer, of_colleague=True)
    tasks = Task.objects.annotate(own=Exists(own)).exclude(Exists(read))
    tasks = tasks.filter(Q(own=False) | Q(source__in=INFORMED))
    return tasks.filter(agent=agent) if agent else tasks


def unanswered(reviewer: str) -> QuerySet[Serving]:
    """What the reviewer was served, and could still be asked to label."""
    wanted = Q(turn__task__isnull=False) | Q(source=Source.KNOWN, skipped=False)
    return Serving.objects.filter(
        wanted, reviewer=reviewer, answered=False, turn__call__erased_at=None
    )


def lease_next(reviewer: str, agent: Agent | None = None) -> Serving | None:
    """The turn that the reviewer holds, or else the next. Asking twice is safe."""
    last = Serving.objects.filter(reviewer=reviewer).order_by("-at").first()
    was_known = last is not None and last.source == Source.KNOWN
    held = unanswered(reviewer).filter(Q(turn__agent=agent) if agent else Q())
    if last and was_known and held.filter(pk=last.pk).exists():
        return last
    while task := _choose(reviewer, agent):
        # One goes only ahead of real work, so that a queue still comes to its end.
        is_new = task.leased_to != reviewer and not was_known
        if is_new and (known := known_answer_for(reviewer, ahead_of=task.turn)):
            return _serve(known.turn, reviewer, Source.KNOWN, known.marked)
        if serving := _lease(task, reviewer):
            return serving
    return None


def why_idle(reviewer: str, agent: Agent | None = None) -> Idle:
    if open_to(reviewer, agent).exists():
        return Idle.HELD
    return Idle.DONE if (agent.queues if agent else Queue.objects).exists() else Idle.NOTHING_DRAWN


@transaction.atomic
def skip(serving: Serving) -> None:
    """The turn goes to someone else, or comes back later. Dropping it would bias the rates."""
    release(serving.reviewer, Q(pk=serving.turn_id))
    Serving.objects.filter(pk=serving.pk).update(skipped=True, at=timezone.now())


def release(reviewer: str, which: Q) -> None:
    Task.objects.filter(which, leased_to=reviewer).update(leased_to="", leased_until=None)


def last_undoable(reviewer: str) -> Label | None:
    """The reviewer's last look, while nobody has built on it and they know no more than then."""
    recent = Label.objects.filter(reviewer=reviewer, received_at__gt=timezone.now() - UNDO)
    label = recent.filter(withdrawn=False).select_related("call").order_by("-pk").first()
    if not label or label.seconds is None or label.call.erased_at:
        return None
    built_on = Label.objects.filter(turn=label.turn_id, pk__gt=label.pk, withdrawn=False)
    theirs = {"turn": label.turn_id, "reviewer": reviewer}
    seen_since = Sighting.objects.filter(**theirs, at__gt=label.received_at)
    is_last_look = Serving.objects.filter(**theirs, answered=True).exists()
    return label if is_last_look and not (built_on.exists() or seen_since.exists()) else None


@transaction.atomic
def undo(reviewer: str) -> Label | None:
    """Withdraw the last label, and serve its turn to the reviewer again."""
    if not (label := last_undoable(reviewer)) or not (turn := label.turn):
        return None
    withdraw_labels([label.pk])
    release(reviewer, Q())
    # The queue asks again for what it needs. It does not know of a comparison's looks.
    serving = Serving.objects.get(turn=turn, reviewer=reviewer)
    if label.source != Source.KNOWN:
        asked = {"agent_id": turn.agent_id, "source": label.source, "marked": serving.marked}
        Task.objects.get_or_create(turn=turn, defaults=asked)
        Task.objects.filter(turn=turn).update(
            leased_to=reviewer, leased_until=timezone.now() + LEASE
        )
    _serve(turn, reviewer, label.source, serving.marked)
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
    fresh = free.exclude(pk__in=skips.values("turn"))
    unseen = fresh.filter(Q(own=False))
    task = unseen.filter(queue=None).order_by("created_at").first() or _thinnest(unseen)

    colleagues = _colleagues(reviewer)
    returning = _own_second_look(fresh.filter(Q(own=True)), colleagues)
    skipped = None if colleagues else skips.filter(turn__task__in=free).order_by("at").first()
    if skipped and (not returning or skipped.at < returning[0]):
        returning = skipped.at, skipped.turn.task
    if not returning:
        return task
    since = Label.objects.filter(reviewer=reviewer, received_at__gt=returning[0])
    return task if task and since.count() < LABELS_BETWEEN else returning[1]


def _own_second_look(tasks: QuerySet[Task], colleagues: set[str]) -> tuple[datetime, Task] | None:
    """The oldest that no colleague can take, or that none has taken."""
    oldest = list(tasks.order_by("created_at")[:MAX_OWN_CONSIDERED])
    theirs = {"turn__in": [task.pk for task in oldest], "reviewer__in": colleagues}
    labelled = Label.objects.filter(**theirs, withdrawn=False).values_list("turn", "reviewer")
    read = Sighting.objects.filter(**theirs, of_colleague=True).values_list("turn", "reviewer")
    unfit = {*labelled, *read}
    for task in oldest:
        overdue = task.created_at < timezone.now() - TEAM_MEMORY
        if overdue or all((task.pk, name) in unfit for name in colleagues):
            return task.created_at, task
    return None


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


def _colleagues(reviewer: str) -> set[str]:
    """Those who have lately labelled from the queue, or are doing so now."""
    now = timezone.now()
    active = Serving.objects.filter(Q(answered=True) | Q(at__gt=now - LEASE))
    active = active.filter(at__gt=now - TEAM_MEMORY).exclude(reviewer=reviewer)
    return set(active.values_list("reviewer", flat=True).distinct())


@transaction.atomic
def _lease(task: Task, reviewer: str) -> Serving | None:
    # Since it was chosen, the task may have been done and replaced by a second look.
    same = open_to(reviewer).filter(pk=task.pk, created_at=task.created_at)
    mine = same.filter(_is_free() | Q(leased_to=reviewer))
    if not mine.update(leased_to=reviewer, leased_until=timezone.now() + LEASE):
        return None
    if task.overlap and same.filter(Q(own=False)).exists():
        return _serve(task.turn, reviewer, Source.OVERLAP, [])
    return _serve(task.turn, reviewer, task.source, task.marked if task.source in INFORMED else [])


def _serve(turn: Turn, reviewer: str, source: str, marked: list[list[int]]) -> Serving:
    shown = turn.index
    if turn.inferred:
        shown = turn.earlier().aggregate(last=Max("index", default=-1))["last"] + 1
    now = {"source": source, "marked": marked, "shown_index": shown, "at": timezone.now()}
    serving, _ = Serving.objects.update_or_create(
        turn=turn, reviewer=reviewer, defaults=now | {"skipped": False, "answered": False}
    )
    return serving
