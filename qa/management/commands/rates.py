import textwrap
from argparse import ArgumentParser
from datetime import date
from typing import Any

from backoffice.commands import Command as BaseCommand
from qa.rates.evidence import Basis
from qa.rates.report import MEANINGS, AllTurns, RatesReport, divisor, measure
from qa.rates.slices import Slice
from qa.rates.words import interval, percent

ROW = "{:<21}{:>9}  {:<19}{:>11}  {}"
FILTERS = ("agent", "detector", "prompt", "since", "until", "metadata")


def day(text: str) -> date:
    return date.fromisoformat(text)


class Command(BaseCommand):
    help = "Print how often callers heard something false, and the detector's true error rates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent")
        parser.add_argument("--detector", help="A live or a shadow detector, such as judge@3.")
        parser.add_argument("--prompt", help="A prompt's version.")
        parser.add_argument("--since", type=day, metavar="YYYY-MM-DD", help="The first day.")
        parser.add_argument("--until", type=day, metavar="YYYY-MM-DD", help="The last day.")
        parser.add_argument("--metadata", metavar="KEY=VALUE", help="Only calls with this.")
        parser.add_argument("--json", action="store_true", help="Print what the route answers.")

    def handle(self, *, json: bool, **options: Any) -> None:
        report = measure(Slice.named(*(options[name] for name in FILTERS)))
        if json:
            self.write_json(report.as_json())
            return
        self.write_headline(report.all_turns)
        self.stdout.write(
            f"{report.turns:,} checked turns ({report.unchecked:,} unchecked), "
            f"{report.flagged:,} flagged, {report.reviewed:,} reviewed. Basis: {report.basis}.\n\n"
        )
        if report.basis != Basis.NONE:
            self.write_table(report)
        for note in report.notes:
            self.stdout.write(textwrap.fill(note, 88))

    def write_headline(self, whole: AllTurns) -> None:
        if whole.basis != Basis.NONE:
            self.stdout.write(f"Of {divisor(whole, 'agent turns')}:")
            for name in ("heard_uncorrected", "prevalence"):
                rate = getattr(whole, name)
                cells = MEANINGS[name].title, percent(rate.estimate), interval(rate), "", ""
                self.stdout.write(ROW.format(*cells).rstrip())
            self.stdout.write("")

    def write_table(self, report: RatesReport) -> None:
        self.stdout.write(ROW.format("", "True rate", "95% interval", "As reviewed", "Share of"))
        for name, (title, of) in MEANINGS.items():
            rate, naive = getattr(report.rates, name), report.as_reviewed.rate(name)
            cells = title, percent(rate.estimate), interval(rate), percent(naive), of
            self.stdout.write(ROW.format(*cells))
        self.stdout.write(f"\nAs reviewed: {report.as_reviewed}.\n\n")
