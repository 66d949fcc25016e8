from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from detection_logs.models import Agent
from training.comparisons.promotion import promote, roll_back
from training.management.options import detector_named, slice_named


class Command(BaseCommand):
    help = "Make a detector an agent's default, if its comparison shows it to be better."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("detector", nargs="?", help="A detector's name, or a trained model's folder.")
        add("--agent", help="Needed where there are several.")
        add("--roll-back", action="store_true", help="Undo the agent's latest promotion.")
        add("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, detector: str | None, json: bool, **options: Any) -> None:
        if bool(detector) == options["roll_back"]:
            raise CommandError("Give either a detector or --roll-back.")
        agent = slice_named(options["agent"]).agent or _only_agent()
        if detector:
            default = promote(
                detector_named(detector), agent, audit.COMMAND_LINE
            ).comparison.challenger
        else:
            default = roll_back(agent, audit.COMMAND_LINE).comparison.incumbent
        agent.refresh_from_db()
        if json:
            self.write_json(
                {"agent": agent.name, "detector": default.name, "judged_by": agent.judged_by}
            )
        else:
            self.stdout.write(
                f"{default} is now the default of {agent}. Nothing outside Misspoke has changed."
            )


def _only_agent() -> Agent:
    if Agent.objects.count() != 1:
        raise CommandError("Name the agent with --agent.")
    return Agent.objects.get()
