from pathlib import Path
from typing import Any

from jobs import audit
from jobs.kinds import JobError, Progress, job
from training.models import Run


@job("export", "Export a dataset", long=True)
def export(
    progress: Progress, recipe: dict[str, Any], out: str = "", asked_by: str = audit.COMMAND_LINE
) -> dict[str, Any]:
    from training.datasets import storing
    from training.datasets.export import export
    from training.datasets.recipe import Recipe

    dataset = export(Recipe(**recipe), asked_by, progress)
    if out:
        storing.copy_out(dataset, Path(out))
        audit.record(asked_by, "downloaded dataset", dataset, out)
    return {"dataset": dataset.pk} | {
        name: dataset.manifest[name] for name in ("splits", "left_out")
    }


@job("export_when_due", "Export datasets when there are new labels", long=True, cron="30 4 * * *")
def export_when_due(progress: Progress) -> dict[str, list[int]]:
    from training.datasets.schedule import export_due

    return {"datasets": [dataset.pk for dataset in export_due(progress)]}


@job("train", "Train a detector", long=True)
def train(progress: Progress, run: int) -> dict[str, Any]:
    from training import runs

    if not (found := Run.objects.filter(pk=run).first()):
        raise JobError(f"There is no run {run}.")
    runs.train(found, progress)
    return {"run": found.pk, "detector": str(found.detector), "folder": str(found.folder)}
