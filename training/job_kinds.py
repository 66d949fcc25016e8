from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from backoffice import audit
from backoffice.jobs.arguments import Choices, CommandOnly
from backoffice.jobs.kinds import UPKEEP, JobError, Progress, job
from detection_logs.job_arguments import AgentName, Since, Until
from detection_logs.models import Agent, Detector
from qa.rates.slices import Slice
from training.datasets.recipe import Recipe
from training.models import Run

REPEATS = "The last day. With none, the export is repeated at night whenever enough labels are new."


def _detectors() -> dict[str, str]:
    return {name: name for name in Detector.objects.order_by("name").values_list("name", flat=True)}


DetectorName = Annotated[str, Choices(_detectors)]


class Order(Recipe):
    """A recipe whose agent a form can offer."""

    agent: AgentName = ""
    since: Since = None
    until: Annotated[date | None, Field(description=REPEATS)] = None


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


@job("train_and_test", "Train a detector and test it", needs="training.add_dataset", long=True)
def train_and_test(progress: Progress, by: str, agent: AgentName = "") -> dict[str, list[str]]:
    """It learns from the earlier reviews, and is compared with the live detector on the later."""
    from training.learning import nightly

    summary, chosen = [], Slice.named(agent).agent
    for each in [chosen] if chosen else Agent.objects.order_by("name"):
        try:
            summary.append(f"{each}: {nightly.train_and_test(each, by, progress)}")
        except JobError as error:  # One agent's trouble does not hold up the others.
            summary.append(f"{each}: {error}")
    return {"summary": summary or ["There are no calls to learn from yet."]}


@job("compare", "Compare two detectors", needs="training.promote", long=True)
def compare(
    progress: Progress,
    challenger: Annotated[DetectorName, Field(description="It must have run in shadow.")],
    against: Annotated[DetectorName, Field(description="Empty is the live detector.")] = "",
    agent: AgentName = "",
    since: Since = None,
    until: Until = None,
) -> dict[str, Any]:
    """The turns on which the two disagree can then be sent to blind review."""
    from training.comparisons import create, promotion, stats

    part = Slice.named(agent, since=since, until=until)
    new = Detector.objects.get(name=challenger)
    old = Detector.objects.get(name=against) if against else promotion.rival_of(new, part.agent)
    comparison = create.begin(new, old, part, stats.Limits())
    return {"comparison": comparison.pk, "summary": [f"{comparison} is ready to open, below."]}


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
