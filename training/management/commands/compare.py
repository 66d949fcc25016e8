from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.core.management.base import CommandError

from backoffice.commands import Command as BaseCommand
from training.comparisons.create import begin
from training.comparisons.promotion import rival_of
from training.comparisons.stats import Limits
from training.comparisons.status import Status, status_of
from training.management.options import detector_named, slice_named
from training.models import Comparison, Dataset

CASES_SHOWN = 8


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError
    return float(text)


class Command(BaseCommand):
    help = (
        "Compare two detectors, and ask for blind reviews of turns on which they disagree. "
        "Run it again once those are done."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("challenger", help="A detector's name, or a trained model's folder.")
        add("--against", metavar="DETECTOR", help="By default, the live detector.")
        add("--agent", help="Only this agent's turns.")
        add("--since", type=date.fromisoformat, metavar="DATE", help="The first day.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="The last day.")
        add("--missed-limit", type=share, help="How far misses over turns may rise: 0.0025.")
        add("--false-alarm-limit", type=share, help="The same for false alarms.")
        add("--trained-on", type=int, metavar="DATASET", help="For a model trained elsewhere.")
        add("--afresh", action="store_true", help="Begin again, with the verdicts stored since.")
        add("--no-reviews", action="store_true", help="Ask for no reviews.")
        add("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, no_reviews: bool, json: bool, **options: Any) -> None:
        status = status_of(self.comparison(**options))
        if not no_reviews:
            status.request_reviews()
        if json:
            self.write_json(status.as_json())
        else:
            self.summarise(status, asked=not no_reviews)

    def comparison(
        self, *, against: str | None, trained_on: int | None, **given: Any
    ) -> Comparison:
        """The latest that fits what was given, or else a new one."""
        part = slice_named(given["agent"], given["since"], given["until"])
        challenger = detector_named(given["challenger"])
        incumbent = detector_named(against) if against else rival_of(challenger, part.agent)
        names = ("since", "until", "missed_limit", "false_alarm_limit")
        terms = {name: given[name] for name in names if given[name] is not None}
        earlier = Comparison.objects.filter(
            challenger=challenger, incumbent=incumbent, agent=part.agent, **terms
        )
        if not given["afresh"] and trained_on is None and (found := earlier.last()):
            return found
        datasets = list(Dataset.objects.filter(pk=trained_on or 0))
        if trained_on is not None and not datasets:
            raise CommandError(f"There is no dataset {trained_on}.")
        limits = Limits(
            terms.get("missed_limit", Limits.missed),
            terms.get("false_alarm_limit", Limits.false_alarms),
        )
        return begin(challenger, incumbent, part, limits, datasets)

    def summarise(self, status: Status, *, asked: bool) -> None:
        comparison = status.comparison
        self.stdout.write(f"{comparison}, from {comparison.since} to {comparison.until}")
        for name, figure in status.figures:
            self.stdout.write(f"  {name}: {figure}")
        for change, turn in status.changed[:CASES_SHOWN]:
            self.stdout.write(f"  {change.capitalize()}: call {turn.call.key!r}, turn {turn.index}")
        self.stdout.write(status.advice)
        if asked and status.outcome.next_look:
            self.stdout.write("Reviewers are served those turns first.")
