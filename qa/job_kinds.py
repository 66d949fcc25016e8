from dataclasses import asdict
from datetime import date
from typing import Annotated, Any

from django.utils import timezone
from pydantic import Field

from backoffice.jobs.kinds import UPKEEP, JobError, Progress, job
from detection_logs.job_arguments import AgentName
from detection_logs.models import Agent
from qa.models import Queue
from qa.queue import draw
from qa.queue.declared_samples import declare
from qa.rates.slices import Slice

WANTED = "How many should be waiting, counting those that are. Empty is the agents' daily reviews."
Reviews = Annotated[int | None, Field(ge=1, le=draw.MAX_REVIEWS, description=WANTED)]


@job("draw", "Draw turns for review", needs="qa.rule")
def draw_now(progress: Progress, reviews: Reviews = None, agent: AgentName = "") -> dict[str, Any]:
    return asdict(draw.draw(reviews, progress, Slice.named(agent).agent))


@job("daily_draw", "Draw yesterday's turns for review", needs=UPKEEP, cron="10 1 * * *")
def daily_draw(progress: Progress) -> dict[str, Any]:
    return asdict(draw.draw_closed_days(timezone.localdate(), progress))


@job("declare_sample", "Declare imported labels a random sample", needs="qa.rule", listed=False)
def declare_sample(
    progress: Progress, agent: str, since: date, until: date, within_classes: bool, by: str
) -> dict[str, int]:
    if not (sampled := Agent.objects.filter(name=agent).first()):
        raise JobError(f"There is no agent named {agent!r}.")
    try:
        queue = declare(sampled, since, until, within_classes=within_classes, by=by)
    except JobError:
        declared = Queue.objects.filter(agent=sampled, declared=True)
        if not (earlier := declared.filter(members__turn__day__range=(since, until)).first()):
            raise
        queue = earlier  # The same import was run again.
    return {"sampled": int(queue.sampled), "turns": queue.turns}
