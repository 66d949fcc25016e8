"""Makes queues from the agent turns that are in none, and asks for their first reviews."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from backoffice.jobs.kinds import Progress, no_progress
from detection_logs import sql
from detection_logs.models import Agent, DailyCount, Source
from qa.models import Queue, QueueCount, QueuedTurn, Task
from qa.queue.frontier import QUEUES_LOCK, advance
from qa.queue.order import counts_of, make_queues
from qa.rates.words import counted
from qa.stats.design import split_budget

DRAW_LOCK = "draw"
MAX_REVIEWS = 100_000
GIVE_UP_AFTER = timedelta(days=14)
"""A started queue that nobody finishes just has a smaller sample."""


@dataclass
class Drawn:
    queues: int = 0
    turns: int = 0
    reviews: int = 0
    summary: str = ""


def draw(
    reviews: int | None = None, progress: Progress = no_progress, agent: Agent | None = None
) -> Drawn:
    """Queue everything so far. Reviews that the new queues cannot take top up the older ones."""
    agents = [agent] if agent else list(Agent.objects.all())
    reviews = _usual_reviews(agents) if reviews is None else reviews
    drawn = _draw(_due(agents, date.max), reviews, progress)
    waiting = Task.objects.filter(agent__in=agents, source=Source.QUEUE).count()
    drawn.reviews += _top_up(agents, reviews - waiting)
    drawn.summary = _summary(drawn, agents, reviews, waiting)
    return drawn


def _summary(drawn: Drawn, agents: list[Agent], wanted: int, waiting: int) -> str:
    if drawn.reviews:
        added = f", from {drawn.turns:,} newly queued turns" if drawn.turns else ""
        return f"Asked for {counted(drawn.reviews, 'review')}{added}."
    if not DailyCount.objects.filter(agent_id__in=[a.pk for a in agents], count__gt=0).exists():
        why = "there are no agent turns yet. Upload or send some calls first"
    elif not wanted:
        why = "the daily number of reviews is 0. Say how many you want"
    elif waiting >= wanted:
        why = f"{waiting:,} reviews are waiting already. To add to them, ask for more than that"
    else:
        why = "every turn that can be reviewed has a label, or is waiting for one"
    return f"Nothing was drawn: {why}."


def draw_closed_days(today: date, progress: Progress = no_progress) -> Drawn:
    dispensable = Q(queue__started=True) | Q(source=Source.OVERLAP)
    Task.objects.filter(dispensable, created_at__lt=timezone.now() - GIVE_UP_AFTER).delete()
    due = _due(list(Agent.objects.filter(daily_reviews__gt=0)), today - timedelta(days=1))
    return _draw(due, _usual_reviews(list(due)), progress)


def _usual_reviews(agents: list[Agent]) -> int:
    """A day's worth, or more if more were asked of the queues that the draw will replace."""
    waiting = Task.objects.filter(agent__in=agents, queue__started=False).count()
    return max(waiting, sum(agent.daily_reviews for agent in agents))


def _due(agents: list[Agent], through: date) -> dict[Agent, Counter[date]]:
    due = {agent: due_days(agent, through) for agent in agents}
    return {agent: days for agent, days in due.items() if days}


def due_days(agent: Agent, through: date) -> Counter[date]:
    """The turns that a draw would take, by day. The counts say so without a scan."""
    lasting = agent.queues.filter(Q(started=True) | Q(closed=True)).values("pk")
    taken = QueueCount.objects.filter(queue_id__in=lasting)
    totals = [
        Counter(
            dict(
                counts.filter(agent_id=agent.pk, day__lte=through)
                .values_list("day")
                .annotate(Sum("count"))
            )
        )
        for counts in (DailyCount.objects, taken)
    ]
    return totals[0] - totals[1]


def _draw(due: dict[Agent, Counter[date]], reviews: int, progress: Progress) -> Drawn:
    traffic = [days.total() for days in due.values()]
    drawn = Drawn()
    shares = split_budget(reviews, traffic, traffic)
    for done, ((agent, days), share) in enumerate(zip(due.items(), shares, strict=True)):
        progress(done, len(due), agent.name)
        with transaction.atomic():
            replaced = release_unstarted(agent)
            queues = make_queues(agent, list(days))
            open_queues(agent, queues, replaced, days)
            for queue in filter(lambda queue: not queue.closed, queues):
                drawn.queues += 1
                drawn.turns += queue.turns
                drawn.reviews += _ask(queue, share)
    return drawn


def release_unstarted(agent: Agent) -> list[int]:
    """Free the turns of the agent's unstarted queues. `open_queues` then drops the queues."""
    sql.lock(DRAW_LOCK, [agent.pk])
    unstarted = list(agent.queues.filter(started=False, closed=False).values_list("pk", flat=True))
    QueuedTurn.objects.filter(queue__in=unstarted).delete()
    return unstarted


def open_queues(
    agent: Agent, queues: list[Queue], replaced: list[int], days: Collection[date] = ()
) -> None:
    # From here to the commit no writer may move a turn, or it would be counted where it was.
    sql.lock(QUEUES_LOCK, [agent.pk])
    Task.objects.filter(queue__in=replaced).exclude(leased_until__gt=timezone.now()).delete()
    QueueCount.objects.filter(queue_id__in=replaced).delete()
    Queue.objects.filter(pk__in=replaced).delete()
    for queue in queues:
        sql.add_counts(QueueCount, counts_of(queue, days))
    advance(queue.pk for queue in queues)


def _top_up(agents: list[Agent], reviews: int) -> int:
    if reviews <= 0:
        return 0
    unclosed = Queue.objects.filter(agent__in=agents, closed=False)
    queues = list(unclosed.annotate(waiting=Count("tasks")))
    room = [_room(queue, reviews) for queue in queues]
    shares = split_budget(reviews, [queue.turns for queue in queues], room, least=0)
    return sum(_ask(queue, share) for queue, share in zip(queues, shares, strict=True) if share)


def _room(queue: Any, most: int) -> int:
    if queue.has_erased:
        return _unasked(queue)[:most].count()
    return max(0, queue.turns - queue.sampled - queue.waiting)


def _unasked(queue: Queue) -> QuerySet[QueuedTurn]:
    unlabelled = queue.members.filter(turn__final_label=None, turn__call__erased_at=None)
    return unlabelled.filter(turn__task__queue=None).order_by("position")


@transaction.atomic
def _ask(queue: Queue, reviews: int) -> int:
    """Ask for the next unlabelled turns in the queue's order."""
    sql.lock(QUEUES_LOCK, [queue.agent_id])
    members = list(_unasked(queue)[:reviews])
    Task.objects.bulk_create(
        [
            Task(
                turn_id=member.turn_id,
                agent_id=queue.agent_id,
                source=Source.QUEUE,
                queue=queue,
                position=member.position,
            )
            for member in members
        ],
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["turn"],
        update_fields=["source", "queue", "position"],
    )
    if members:
        reach = members[-1].position + 1
        Queue.objects.filter(pk=queue.pk, reach__lt=reach).update(reach=reach)
    return len(members)
