from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.visibility import limited_to
from backoffice.whole_files import replacing
from dashboards.exports.report import report_html
from qa.rates.slices import Slice


class Command(BaseCommand):
    help = "Write the accuracy report as one HTML file. With no dates, of the last nine weeks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--agent", action="append", default=[], help="May be repeated. By default, all.")
        add("--since", type=date.fromisoformat, metavar="DATE", help="The first day.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="The last day.")
        add("--quotes", action="store_true", help="Quote callers, with their personal details.")
        add("--out", type=Path, required=True, metavar="FILE")

    def handle(self, *, agent: list[str], out: Path, quotes: bool, **dates: Any) -> None:
        agents = [Slice.named(name).agent for name in agent]
        part = Slice.named(since=dates["since"], until=dates["until"])
        with limited_to([each.pk for each in agents if each] or None):
            html = report_html(part, with_quotes=quotes)
        try:
            with replacing(out) as draft:
                draft.write_text(html, encoding="utf-8")
        except OSError as error:
            raise CommandError(f"{out} cannot be written: {error.strerror}.") from error
        audit.record(audit.COMMAND_LINE, "exported", "a report", str(out))
        self.stdout.write(f"Wrote {out}.")
