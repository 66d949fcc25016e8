"""A base for commands: progress on standard error, and failures as plain messages."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.core.serializers.json import DjangoJSONEncoder
from tqdm import tqdm

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from backoffice.jobs.runner import run_now


@contextmanager
def progress_bar(unit: str = "it") -> Iterator[Progress]:
    """On a terminal only, where `disable=None` finds one. A pipe or a log gets nothing."""
    with tqdm(unit=unit, unit_scale=unit == "B", delay=0.5, leave=False, disable=None) as bar:

        def progress(done: int, total: int | None = None, step: str = "") -> None:
            if bar.disable:
                return
            bar.total = total
            bar.set_description_str(step, refresh=False)
            bar.update(done - bar.n)

        yield progress


class Command(BaseCommand):
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except JobError as error:
            raise CommandError(error) from error

    def run_job(self, kind: str, /, **params: Any) -> Any:
        with progress_bar() as progress:
            return run_now(kind, by=audit.COMMAND_LINE, progress=progress, **params)

    def write_json(self, document: Any) -> None:
        self.stdout.write(json.dumps(document, cls=DjangoJSONEncoder, indent=2, allow_nan=False))
