from pathlib import Path
from typing import Annotated, Any

from backoffice import audit
from backoffice.jobs.arguments import CommandOnly
from backoffice.jobs.kinds import UPKEEP, JobError, Progress, job
from detection_logs.job_arguments import AgentName, Since, Until
from training.datasets.recipe import Recipe
from training.models import Run


class Order(Recipe):
    """A recipe whose agent a form can offer."""

    agent: AgentName = ""
    since: Since = None
    until: Until = None


@job("export", "Export a dataset", needs="training.add_dataset", long=True)
def export(
    progress: Progress, recipe: Order, by: str, out: Annotated[str, CommandOnly] = ""
) -> dict[str, Any]:
    from training.datasets import storage
    from training.datasets.export import export

    dataset = export(recipe, by, progress)
    if out:
        storage.copy_out(dataset, Path(out))
        audit.record(by, "downloaded dataset", dataset, out)
    return {"dataset": dataset.pk} | {
        name: dataset.manifest[name] for name in ("splits", "left_out")
    }


@job(
    "export_when_due",
    "Export datasets when there are new labels",
    needs=UPKEEP,
    long=True,
    cron="30 4 * * *",
)
def export_when_due(progress: Progress) -> dict[str, list[int]]:
    from training.datasets.schedule import export_due

    return {"datasets": [dataset.pk for dataset in export_due(progress)]}


@job("train", "Train a detector", needs="training.add_dataset", long=True, listed=False)
def train(progress: Progress, run: int) -> dict[str, Any]:
    from training import runs

    if not (found := Run.objects.filter(pk=run).first()):
        raise JobError(f"There is no run {run}.")
    runs.train(found, progress)
    made = {"run": found.pk, "detector": str(found.detector), "folder": str(found.folder)}
    return made | found.report


@job(
    "retrain_when_due",
    "Retrain detectors when there are new labels",
    needs=UPKEEP,
    long=True,
    cron="0 5 * * *",
)
def retrain_when_due(progress: Progress, agent: AgentName = "") -> dict[str, str]:
    from training.learning.nightly import retrain_due

    return retrain_due(progress, agent)
