from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.jobs.queue import start
from training import runs
from training.management.options import checked
from training.models import Dataset
from training.trainers.plan import SMALL_CROSS_ENCODER, Method, Plan


class Command(BaseCommand):
    help = "Train a detector on a dataset. The result is a folder that `misspoke detect` runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--method", choices=[each.value for each in Method], default=Method.CROSS_ENCODER)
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
        runs.check_installed()
        run = self.new_run(**options) if resume is None else resume
        if background:
            result = {"run": run, "job": start("train", by=audit.COMMAND_LINE, run=run).pk}
            told = "Run {run} is queued as job {job}."
        else:
            self.stderr.write(f"If this stops, go on with: misspoke train --resume {run}", str)
            result = self.run_job("train", run=run)
            told = (
                "Run {run} made {detector}. To try it:\n"
                "  misspoke detect --detector {folder} --shadow\n  misspoke compare {detector}"
            )
        if json:
            self.write_json(result)
        else:
            self.stdout.write(told.format(**result))

    def new_run(self, *, model: str | None, dataset: int | None, **options: Any) -> int:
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
