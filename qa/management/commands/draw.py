from argparse import ArgumentParser
from typing import Any

from backoffice.commands import Command as BaseCommand


class Command(BaseCommand):
    help = "Queue the agent turns that are due, and ask for their first reviews."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--reviews",
            type=int,
            metavar="N",
            help="First reviews in all, and at least 10 for each new queue. What the new queues "
            "cannot take tops up the older ones. By default, the agents' daily reviews.",
        )
        parser.add_argument("--agent", default="", help="Only this agent's turns.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, reviews: int | None, agent: str, json: bool, **_: Any) -> None:
        drawn = self.run_job("draw", reviews=reviews, agent=agent)
        if json:
            self.write_json(drawn)
        else:
            where = " Review them at /admin/review/ (`misspoke serve`)." * bool(drawn["reviews"])
            self.stdout.write(drawn["summary"] + where)
