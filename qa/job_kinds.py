from dataclasses import asdict
from typing import Any

from django.utils import timezone

from jobs.kinds import JobError, Progress, job
from qa import draw


@job("draw", "Draw turns for review")
def draw_now(progress: Progress, reviews: int | None = None) -> dict[str, Any]:
    if reviews is not None and reviews not in range(1, draw.MAX_REVIEWS + 1):
        raise JobError(f"Ask for 1 to {draw.MAX_REVIEWS:,} reviews, not {reviews!r}.")
    return asdict(draw.draw(reviews, progress))


@job("daily_draw", "Draw yesterday's turns for review", cron="10 1 * * *")
def daily_draw(progress: Progress) -> dict[str, Any]:
    return asdict(draw.draw_closed_days(timezone.localdate(), progress))
