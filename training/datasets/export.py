"""Freezes a dataset: its files are written and stored whole before its row exists."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress, no_progress
from detection_logs import sql
from qa.rates.slices import BadSlice, Slice
from training.datasets import storage
from training.datasets.card import left_out as reasons
from training.datasets.files import describe, write_folder
from training.datasets.recipe import MANIFEST, LeftOut, Recipe
from training.datasets.reviewed_turns import read_turns
from training.models import DATASETS_LOCK, Dataset, Holding


def export(recipe: Recipe, by: object, progress: Progress = no_progress) -> Dataset:
    """The same data gives the same bytes, and then the dataset that already has them."""
    try:
        part = Slice.named(recipe.agent, since=recipe.since, until=recipe.until)
    except BadSlice as error:
        raise JobError(str(error)) from error
    read_at = timezone.now()
    left_out: Counter[LeftOut] = Counter()
    with storage.writing("The dataset"), storage.scratch() as folder:
        turns = read_turns(part, recipe.unreviewed, left_out, progress)
        manifest, call_ids = write_folder(folder, recipe, turns, left_out)
        if not call_ids:
            why = "".join(f" Left out: {count:,} {what}." for count, what in reasons(manifest))
            raise JobError(f"There is nothing to export.{why or ' No turn has been reviewed.'}")
        digest = describe(folder / MANIFEST)["sha256"]
        dataset = Dataset.available().filter(digest=digest).last()
        if dataset and storage.has_files(dataset):
            Dataset.objects.filter(pk=dataset.pk).update(current_at=read_at)
        else:
            dataset = _freeze(folder, manifest, digest, call_ids, read_at)
    audit.record(by, "exported dataset", dataset, f"{dataset.examples} examples")
    return dataset


def _freeze(
    folder: Path, manifest: dict[str, Any], digest: str, call_ids: set[int], read_at: datetime
) -> Dataset:
    with storage.stored(folder) as location, transaction.atomic():
        sql.lock(DATASETS_LOCK, [0])  # An erasure either sees these holdings, or is seen here.
        dataset = Dataset.objects.create(
            format=manifest["format"],
            manifest=manifest,
            digest=digest,
            location=location,
            current_at=read_at,
        )
        sql.copy(Holding, ["dataset_id", "call_id"], ((dataset.pk, pk) for pk in sorted(call_ids)))
        if dataset.holdings.filter(call__erased_at__isnull=False).exists():
            raise JobError("A call was erased during the export. Export again.")
    return dataset
