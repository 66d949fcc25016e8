from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError

from backoffice.commands import Command as BaseCommand
from misspoke.doctor import Health, checks


class Command(BaseCommand):
    help = "Check the database, broker, workers, schedule, mail, LLM and disk. It changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--wait", type=float, default=5, help="Seconds for a worker to answer.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, wait: float, json: bool, **_: Any) -> None:
        done = []
        for check in checks(wait):
            done.append(check)
            if not json:
                line = f"{check.health:6}{check.part:13}{check.found}"
                self.stdout.write(f"{line}\n{'':19}{check.advice}".rstrip())
        if json:
            self.write_json({"checks": list(map(asdict, done))})
        if failed := [check.part for check in done if check.health == Health.FAIL]:
            raise CommandError(f"These need attention: {', '.join(failed)}.")
