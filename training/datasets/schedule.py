"""Exports a new version of each format in use, once there are enough new labels."""

from django.conf import settings

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from detection_logs.models import Label
from qa.rates.slices import BadSlice, Slice
from training.datasets import storage
from training.datasets.export import export
from training.datasets.recipe import Format, Recipe
from training.models import Dataset


def export_due(progress: Progress) -> list[Dataset]:
    """Each format repeats its latest recipe that has no last day. With none, it starts with SFT."""
    storage.sweep()
    latest: dict[Format, tuple[Recipe, Dataset | None]] = {}
    for dataset in Dataset.objects.order_by("current_at"):
        if not (recipe := Recipe(**dataset.manifest["recipe"])).until:
            latest[recipe.format] = recipe, dataset
    made, problems = [], []
    for recipe, last in list(latest.values()) or [(Recipe(format=Format.SFT), None)]:
        try:
            if _new_labels(recipe, last) >= settings.EXPORT_AFTER_LABELS:
                made.append(export(recipe, audit.SCHEDULE, progress))
        except (JobError, BadSlice) as error:  # One format's failure does not hold up the rest.
            problems.append(f"{recipe.format}: {error}")
    if problems:
        raise JobError(" ".join(problems))
    return made


def _new_labels(recipe: Recipe, last: Dataset | None) -> int:
    """Counted in turns. Once a dataset is withdrawn, all its labels are new again."""
    part = Slice.named(recipe.agent, since=recipe.since)
    labels = Label.objects.filter(
        part.q("turn__"), turn__isnull=False, withdrawn=False, call__erased_at=None
    )
    if last and not last.withdrawn_at:
        labels = labels.filter(received_at__gt=last.current_at)
    return labels.values("turn").distinct().count()
