"""Simulated reviewers, who do all that the queue wants at once."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from detection_logs.models import Source
from detection_logs.write_path import write
from grounding.schema import LoneLabel
from qa.models import FinalLabel, Serving, Task

Answer = Callable[[Serving], dict[str, Any]]
"""The fields of a label. With `seconds`, the look is taken to have lasted so long."""


def review_all(answer: Answer, reviewers: Sequence[str]) -> None:
    """Each round gives a turn to the next reviewer, until no further look is wanted."""
    rounds = 0
    while review_round(answer, reviewers, rounds):
        rounds += 1


@transaction.atomic
def review_round(answer: Answer, reviewers: Sequence[str], round_: int = 0) -> int:
    """Serves every waiting task, with no lease, and sends the labels through the write path."""
    tasks = Task.objects.order_by("turn__call__key", "turn__index").select_related("turn__call")
    is_alone = len(reviewers) == 1
    servings, labels = [], []
    for task in tasks.exclude(source=Source.OVERLAP) if is_alone else tasks:
        is_overlap = task.overlap and not is_alone
        serving = Serving(
            turn=task.turn,
            reviewer=reviewers[(task.pk + round_) % len(reviewers)],
            source=Source.OVERLAP if is_overlap else task.source,
            marked=[] if is_overlap else task.marked,
            shown_index=task.turn.index,
        )
        fields = answer(serving)
        serving.at = timezone.now() - timedelta(seconds=fields.pop("seconds", 0))
        where = {"call": task.turn.call.key, "turn": task.turn.index, "reviewer": serving.reviewer}
        servings.append(serving)
        labels.append(LoneLabel.model_validate(where | fields))
    Serving.objects.bulk_create(
        servings,
        batch_size=500,
        update_conflicts=True,
        unique_fields=["turn", "reviewer"],
        update_fields=["source", "marked", "at", "answered"],
    )
    write(labels)
    return len(labels)


def dispute(count: int, agent: str) -> None:
    """Someone who was not asked objects to the latest hallucinations, so that a lead must rule."""
    found = FinalLabel.objects.filter(hallucination=True, turn__agent__name=agent)
    latest = found.order_by("-turn").values_list("turn__call__key", "turn__index")[:count]
    objection = {"reviewer": "simulated-manager", "hallucination": False, "note": "It seems right."}
    write([LoneLabel.model_validate({"call": key, "turn": at} | objection) for key, at in latest])
