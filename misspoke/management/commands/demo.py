import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError
from filelock import FileLock, Timeout

from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from misspoke.demo.build import build


class Command(BaseCommand):
    help = "Simulate sixty days of calls through the whole loop, apart from real data, and serve."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-serve", action="store_true", help="Only build it.")
        parser.add_argument("--json", action="store_true", help="Print what was built as JSON.")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, no_serve: bool, json: bool, host: str, port: int, **_: Any) -> None:
        try:
            with FileLock(settings.HOME / "demo.lock", timeout=0):
                self.build(json)
                if not no_serve:
                    output = sys.stderr if json else sys.stdout
                    call_command("serve", host=host, port=port, stdout=output)
        except Timeout:
            raise CommandError("A demo is already running. Stop it first.") from None

    def build(self, json: bool) -> None:
        with progress_bar() as progress:
            counts = build(progress)
        if json:
            self.write_json(counts | {"simulated": True})
        else:
            built = ", ".join(f"{name} {count:,}" for name, count in counts.items())
            self.stdout.write(f"Simulated data in {settings.HOME}: {built}.")
        self.stdout.flush()
