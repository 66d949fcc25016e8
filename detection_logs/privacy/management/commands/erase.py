from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from detection_logs.privacy.erasure import UnknownCalls, erase
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH


class Command(BaseCommand):
    help = "Remove the text of calls for good. They still count in the rates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("calls", nargs="*", metavar="ID")
        parser.add_argument("--expired", action="store_true", help="Apply retention periods now.")
        parser.add_argument(
            "--reserve",
            action="store_true",
            help="Also take ids whose calls have not arrived, so that they are never stored.",
        )
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(
        self, *, calls: list[str], expired: bool, reserve: bool, json: bool, **_: Any
    ) -> None:
        if bool(calls) == expired:
            raise CommandError("Give either the ids of calls, or --expired.")
        if not all(0 < len(key) <= MAX_ID_LENGTH for key in calls):
            raise CommandError(f"An id has 1 to {MAX_ID_LENGTH} characters. Nothing was erased.")
        if expired:
            result = {"erased": sum(self.run_job("retention").values())}
        else:
            try:
                erased = erase(map(storable, calls), by=audit.COMMAND_LINE, reserve=reserve)
            except UnknownCalls as error:
                raise CommandError(f"{error} Check the spelling, or give --reserve.") from None
            result = asdict(erased)
            for key in erased.unknown:
                self.stderr.write(f"Reserved {key!r}. No call will be stored under it.")
        if json:
            self.write_json(result)
        else:
            self.stdout.write(f"Calls erased: {result['erased']:,}.")
            if before := result.get("already_erased"):
                self.stdout.write(f"Erased before: {before:,}.")
