"""The demo's dataset, and the detector that it learns."""

from collections.abc import Sequence

from backoffice.jobs.runner import run_now
from misspoke.demo.benefits import SCRIPT
from misspoke.demo.reviews import Answer, review_all
from qa.models import Task


def learn_from_reviews(answer: Answer, reviewers: Sequence[str], by: str) -> None:
    """Night after night until no more reviews are asked for. One agent keeps the demo quick."""
    while run_now("retrain_when_due", by=by, agent=SCRIPT.agent) and Task.objects.exists():
        review_all(answer, reviewers)


def export_dataset(by: str) -> None:
    run_now("export", by=by, recipe={"format": "sft"})
