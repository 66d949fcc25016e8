from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from backoffice.whole_files import replacing
from dashboards.exports.table import write_table
from dashboards.models import TableFormat
from qa.rates.slices import Slice


class Command(BaseCommand):
    help = "Write one row for each agent turn, with its verdict, final label and weight."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--agent", default="")
        add("--since", type=date.fromisoformat, metavar="DATE", help="The first day.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="The last day.")
        where = parser.add_mutually_exclusive_group(required=True)
        where.add_argument("--out", type=Path, metavar="FILE", help="It ends in .csv or .parquet.")
        where.add_argument("--store", choices=TableFormat.values, help="Where datasets are kept.")

    def handle(self, *, out: Path | None, store: str | None, **options: Any) -> None:
        which = {name: options[name] for name in ("agent", "since", "until")}
        if not out:
            made = self.run_job("export_turns", format=store, **which)
            self.stdout.write("Stored {rows:,} turns as {location}.".format(**made))
            return
        if (form := out.suffix.lower()[1:]) not in TableFormat.values:
            raise CommandError(f"The name {out.name!r} must end in .csv or .parquet.")
        try:
            with progress_bar() as progress, replacing(out) as draft:
                rows = write_table(Slice.named(**which), TableFormat(form), draft, progress)
        except OSError as error:
            raise CommandError(f"{out} cannot be written: {error}") from error
        audit.record(audit.COMMAND_LINE, "exported", "a table of turns", str(out))
        self.stdout.write(f"Wrote {rows:,} turns to {out}.")
