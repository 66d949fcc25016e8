"""A run from its plan to its detector."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from django.db.models import Max
from django.utils import timezone
from pydantic import BaseModel

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.detect import open_detector
from detection_logs.models import Detector
from grounding.cases import cases_of
from grounding.detector import Context
from grounding.detector import Detector as Judge
from grounding.fields import storable
from grounding.trained.card import FILE, LLM, Card
from qa.models import FinalLabel
from qa.rates.slices import Slice
from training.alignment.align import align
from training.datasets import storage
from training.datasets.recipe import Split
from training.learning.refit import refit
from training.models import Dataset, Run
from training.trainers.plan import CannotTrain, Plan, Workplace

SECONDS_BETWEEN_LOOKS = 2
TIMED = 3


def check_installed() -> None:
    if missing := [name for name in ("torch", "trl", "peft") if not find_spec(name)]:
        raise JobError(f"Training needs the `models` extra, and {missing[0]} is not installed.")


def new_run(plan: Plan, dataset: Dataset, by: object) -> Run:
    if dataset.format != plan.method.dataset_format:
        raise JobError(
            f"{plan.method} trains on the format {plan.method.dataset_format}, "
            f"and {dataset} is {dataset.format}."
        )
    counts = dataset.manifest["splits"][Split.TRAIN]
    if counts["hallucinations"] in (0, counts["examples"]):
        raise JobError(
            f"The train split of {dataset} has {counts['hallucinations']} hallucinations in "
            f"{counts['examples']} examples. Training needs both classes: review more turns."
        )
    parent = None
    if Path(plan.model, FILE).exists():
        parent = Run.objects.filter(detector__name=Card.read(Path(plan.model)).name).last()
    run = Run.objects.create(dataset=dataset, parent=parent, plan=plan.model_dump(mode="json"))
    audit.record(by, "started training", run, f"{plan.method} of {plan.model} on {dataset}")
    return run


def new_reviews_run(plan: BaseModel, part: Slice, by: object) -> Run:
    """A run that needs no dataset."""
    labelled = FinalLabel.objects.filter(part.q("turn__"), hallucination__isnull=False)
    if not (last_day := labelled.aggregate(day=Max("turn__day"))["day"]):
        raise JobError("There is nothing to learn from. No turn has been reviewed.")
    run = Run.objects.create(agent=part.agent, last_day=last_day, plan=plan.model_dump(mode="json"))
    audit.record(by, "started training", run, f"{run.plan['method']} on reviews to {last_day}")
    return run


def train(run: Run, progress: Progress) -> None:
    """Starts the run, or goes on from its last checkpoint."""
    if run.detector:
        return
    try:
        if not run.folder.exists():
            place = Workplace(run.workplace)
            place.result.mkdir(parents=True, exist_ok=True)
            if run.dataset:
                _fit(run, run.dataset, place, progress)
            else:
                (align if run.plan["method"] == LLM else refit)(run, place.result, progress)
            run.save(update_fields=["curve", "report"])
            # Only a whole model ever has this name, whenever the process is killed.
            run.folder.parent.mkdir(exist_ok=True)
            place.result.rename(run.folder)
        detector = open_detector(str(run.folder))
    except BaseException as error:
        run.error = storable(str(error) or "It was stopped.")[:2000]
        run.save(update_fields=["error"])
        if isinstance(error, CannotTrain | OSError):
            raise JobError(f"{run} failed: {error}") from error
        raise
    run.latency_ms = None if run.plan["method"] == LLM else _latency(detector)
    run.detector, run.error = Detector.objects.get_or_create(name=detector.name)[0], ""
    run.save()
    shutil.rmtree(run.workplace, ignore_errors=True)


def _latency(detector: Judge) -> float:
    context = Context(timezone.now(), prompt="The specialist copay is $40. " * 20)
    cases = cases_of(context, "The specialist copay is $40.")
    return statistics.median(_ms(lambda: detector.judge(cases)) for _ in range(TIMED))


def _fit(run: Run, dataset: Dataset, place: Workplace, progress: Progress) -> None:
    check_installed()
    import torch

    from training.trainers.__main__ import train as train_here

    plan = Plan(**run.plan)
    place.plan.write_text(plan.model_dump_json(), encoding="utf-8")

    def report(done: int, total: int) -> None:
        run.curve = place.points()
        run.save(update_fields=["curve"])
        progress(done, total, f"Training {plan.method}")

    with storage.scratch() as data:
        storage.copy_out(dataset, data)
        if (processes := plan.processes or torch.cuda.device_count()) > 1:
            _launch(processes, data, place, report)
        else:
            train_here(data, place, report)
    run.curve = place.points()


def _launch(
    processes: int,
    data: Path,
    place: Workplace,
    report: Callable[[int, int], None],
) -> None:
    """Each process's trainer finds the others through `accelerate`."""
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command += ["-m", "training.trainers", str(data), str(place.root)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as launcher:
        try:
            while launcher.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    launcher.wait(SECONDS_BETWEEN_LOOKS)
                last = (place.points() or [{"step": 0, "steps": 1}])[-1]
                report(int(last["step"]), int(last["steps"]))
        finally:
            launcher.terminate()
    if launcher.returncode:
        raise CannotTrain("A training process failed. Its error is on standard error.")


def _ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)
