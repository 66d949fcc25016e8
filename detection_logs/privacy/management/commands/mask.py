from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from detection_logs.privacy.stored_masks import mask_stored


class Command(BaseCommand):
    help = "Mask stored calls again, by today's rules and masked patterns. It cannot be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="Count, and change nothing.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, dry_run: bool, json: bool, **_: Any) -> None:
        with progress_bar() as progress:
            result = mask_stored(by=audit.COMMAND_LINE, dry_run=dry_run, progress=progress)
        if json:
            self.write_json(asdict(result))
        else:
            self.stdout.write(
                f"{'Would mask' if dry_run else 'Masked'} more of {result.changed:,} of "
                f"{result.calls:,} calls, and of {result.others_changed:,} prompts, kept payloads "
                "and refusals."
            )
