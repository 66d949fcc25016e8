from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.jobs.queue import start
from grounding.trained.card import LOCAL
from training import runs
from training.management.options import checked, slice_named
from training.models import Dataset, Run
from training.trainers.plan import SMALL_CROSS_ENCODER, LocalPlan, Method, Plan

LOCAL_OPTIONS = ["agent", "until", "false_alarms"]
NEURAL_OPTIONS = ["dataset", *(name for name in Plan.model_fields if name != "method")]


class Command(BaseCommand):
    help = "Train a detector on the reviews. The result is a folder that `misspoke detect` runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--method", choices=[LOCAL, *map(str, Method)], help="By default, local.")
        add("--agent", help="For local: only this agent's reviews.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="For local: the last day.")
        add(
            "--false-alarms",
            type=float,
            metavar="SHARE",
            help="For local: at most, of clean turns.",
        )
        add("--model", help="A name on Hugging Face, a folder, or an earlier run's folder.")
        add("--dataset", type=int, metavar="ID", help="By default, one is exported now.")
        add("--epochs", type=float, help="1 by default. With 0 the model stays as it came.")
        add("--steps", type=int, help="Train for this many batches instead.")
        add("--batch-size", type=int, metavar="N")
        add("--learning-rate", type=float, metavar="RATE")
        add("--lora-rank", type=int, metavar="N")
        add("--checkpoint-every", type=int, metavar="STEPS")
        add("--processes", type=int, metavar="N", help="By default, one for each GPU.")
        add("--seed", type=int)
        add("--resume", type=int, metavar="RUN", help="Go on from this run's last checkpoint.")
        add("--background", action="store_true", help="Leave it to a worker.")
        add("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, resume: int | None, background: bool, json: bool, **options: Any) -> None:
        run = self.new_run(**options) if resume is None else resume
        if background:
            result = {"run": run, "job": start("train", by=audit.COMMAND_LINE, run=run).pk}
            told = "Run {run} is queued as job {job}."
        else:
            if Run.objects.filter(pk=run).exclude(dataset=None).exists():
                self.stderr.write(f"If this stops, go on with: misspoke train --resume {run}", str)
            result = self.run_job("train", run=run)
            told = (
                "Run {run} made {detector}." + _figures(result) + "\nTo try it:\n"
                "  misspoke detect --detector {folder} --shadow\n  misspoke compare {detector}"
            )
        if json:
            self.write_json(result)
        else:
            self.stdout.write(told.format(**result))

    def new_run(self, *, method: str | None, **options: Any) -> int:
        """An option that only a neural model has asks for the cross-encoder."""
        neural = [name for name in NEURAL_OPTIONS if options[name] is not None]
        method = method or (Method.CROSS_ENCODER if neural else LOCAL)
        others = neural if method == LOCAL else LOCAL_OPTIONS
        if wrong := [name for name in others if options[name] is not None]:
            raise CommandError(f"The method {method} takes no --{wrong[0].replace('_', '-')}.")
        if method != LOCAL:
            return self.new_neural_run(method=method, **options)
        part = slice_named(options["agent"], until=options["until"])
        return runs.new_reviews_run(checked(LocalPlan, options), part, audit.COMMAND_LINE).pk

    def new_neural_run(self, *, model: str | None, dataset: int | None, **options: Any) -> int:
        runs.check_installed()
        if not model and options["method"] == Method.CROSS_ENCODER:
            model = SMALL_CROSS_ENCODER
        if model and Path(model).is_dir():
            model = str(Path(model).resolve())  # A worker may take the job up elsewhere.
        plan = checked(Plan, options | {"model": model})
        if dataset is None:
            dataset = self.run_job("export", recipe={"format": plan.method.dataset_format})[
                "dataset"
            ]
        if not (found := Dataset.objects.filter(pk=dataset).first()):
            raise CommandError(f"There is no dataset {dataset}.")
        return runs.new_run(plan, found, audit.COMMAND_LINE).pk


def _figures(report: dict[str, Any]) -> str:
    if "auc" not in report:
        return ""
    basis = "the weighted random sample" if report["weighted"] else "the labels as they are"
    return (
        " It learned from {labels:,} reviews, {false:,} of them false.\n"
        "On calls left out of each fit, by {basis}:\n"
        "  AUC {auc:.2f}, where word overlap has {overlap_auc:.2f}\n"
        "  It flags {recall:.0%} of false turns and {false_positive_rate:.1%} of clean ones"
    ).format(basis=basis, **report)
