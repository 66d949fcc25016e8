"""Makes queues from the checked turns that are in none, and asks for their first reviews."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from detection_logs import sql
from detection_logs.models import Agent, DailyCount, Source, State
from jobs.kinds import Progress, no_progress
from qa.models import Member, Queue, QueueCount, Task
from qa.ordering import count_members, make_queue
from qa.settling import QUEUES_LOCK, advance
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


def draw(reviews: int | None = None, progress: Progress = no_progress) -> Drawn:
    """Queue everything so far. Reviews that the new queues cannot take top up the older ones."""
    agents = list(Agent.objects.all())
    reviews = _usual_reviews(agents) if reviews is None else reviews
    drawn = _draw(_due(agents, date.max), reviews, progress)
    drawn.reviews += _top_up(reviews - Task.objects.filter(source=Source.QUEUE).count())
    return drawn


def draw_closed_days(today: date, progress: Progress = no_progress) -> Drawn:
    stale = Task.objects.filter(queue__started=True, created_at__lt=timezone.now() - GIVE_UP_AFTER)
    stale.delete()
    due = _due(list(Agent.objects.filter(daily_reviews__gt=0)), today - timedelta(days=1))
    return _draw(due, _usual_reviews(list(due)), progress)


def _usual_reviews(agents: list[Agent]) -> int:
    """A day's worth, or more if more were asked of the queues that the draw will replace."""
    waiting = Task.objects.filter(agent__in=agents, queue__started=False).count()
    return max(waiting, sum(agent.daily_reviews for agent in agents))


def _due(agents: list[Agent], through: date) -> dict[Agent, Counter[date]]:
    due = {agent: uncovered_days(agent, through) for agent in agents}
    return {agent: days for agent, days in due.items() if days}


def uncovered_days(agent: Agent, through: date) -> Counter[date]:
    """The checked turns in no started queue, by day. The counts say so without a scan."""
    started = agent.queues.filter(started=True).values("pk")
    checked = DailyCount.objects.exclude(state=State.UNCHECKED)
    covered = QueueCount.objects.filter(queue_id__in=started)
    totals = [
        Counter(
            dict(
                counts.filter(agent_id=agent.pk, day__lte=through)
                .values_list("day")
                .annotate(Sum("count"))
            )
        )
        for counts in (checked, covered)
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
            queue = make_queue(agent, list(days))
            open_queue(agent, queue, replaced, days)
            if queue:
                drawn.queues += 1
                drawn.turns += queue.turns
                drawn.reviews += _ask(queue, share)
    return drawn


def release_unstarted(agent: Agent) -> list[int]:
    """Free the turns of the agent's unstarted queues. `open_queue` then drops the queues."""
    sql.lock(DRAW_LOCK, [agent.pk])
    unstarted = list(agent.queues.filter(started=False).values_list("pk", flat=True))
    Member.objects.filter(queue__in=unstarted).delete()
    return unstarted


def open_queue(
    agent: Agent, queue: Queue | None, replaced: list[int], days: Collection[date] = ()
) -> None:
    # From here to the commit no writer may move a turn, or it would be counted where it was.
    sql.lock(QUEUES_LOCK, [agent.pk])
    Task.objects.filter(queue__in=replaced).exclude(leased_until__gt=timezone.now()).delete()
    QueueCount.objects.filter(queue_id__in=replaced).delete()
    Queue.objects.filter(pk__in=replaced).delete()
    if queue:
        count_members(queue, days)
        advance([queue.pk])


def _top_up(reviews: int) -> int:
    if reviews <= 0:
        return 0
    queues = list(Queue.objects.filter(declared=False).annotate(waiting=Count("tasks")))
    room = [max(0, queue.turns - queue.frontier - queue.waiting) for queue in queues]
    shares = split_budget(reviews, [queue.turns for queue in queues], room, least=0)
    return sum(_ask(queue, share) for queue, share in zip(queues, shares, strict=True) if share)


@transaction.atomic
def _ask(queue: Queue, reviews: int) -> int:
    """Ask for the next unlabelled turns in the queue's order."""
    sql.lock(QUEUES_LOCK, [queue.agent_id])
    unlabelled = queue.members.filter(turn__judgement=None, turn__call__erased_at=None)
    members = list(unlabelled.filter(turn__task__queue=None).order_by("position")[:reviews])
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
