from dataclasses import asdict
from datetime import date
from typing import Any

from django.utils import timezone

from detection_logs.models import Agent
from jobs.kinds import JobError, Progress, job
from qa.models import Queue
from qa.queue import draw
from qa.queue.declared_samples import declare
from qa.rates.slices import BadSlice, Slice


@job("draw", "Draw turns for review")
def draw_now(progress: Progress, reviews: int | None = None, agent: str = "") -> dict[str, Any]:
    if reviews is not None and reviews not in range(1, draw.MAX_REVIEWS + 1):
        raise JobError(f"Ask for 1 to {draw.MAX_REVIEWS:,} reviews, not {reviews!r}.")
    try:
        return asdict(draw.draw(reviews, progress, Slice.named(agent).agent))
    except BadSlice as error:
        raise JobError(str(error)) from error


@job("daily_draw", "Draw yesterday's turns for review", cron="10 1 * * *")
def daily_draw(progress: Progress) -> dict[str, Any]:
    return asdict(draw.draw_closed_days(timezone.localdate(), progress))


@job("declare_sample", "Declare imported labels a random sample")
def declare_sample(
    progress: Progress, agent: str, since: str, until: str, within_classes: bool, declared_by: str
) -> dict[str, int]:
    if not (sampled := Agent.objects.filter(name=agent).first()):
        raise JobError(f"There is no agent named {agent!r}.")
    period = date.fromisoformat(since), date.fromisoformat(until)
    try:
        queue = declare(sampled, *period, within_classes=within_classes, by=declared_by)
    except JobError:
        declared = Queue.objects.filter(agent=sampled, declared=True)
        if not (earlier := declared.filter(members__turn__day__range=period).first()):
            raise
        queue = earlier  # The same import was run again.
    return {"sampled": int(queue.sampled), "turns": queue.turns}
