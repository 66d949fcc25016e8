from argparse import ArgumentParser
from typing import Any

from backoffice.commands import Command as BaseCommand
from instructions.job_kinds import TURNS
from instructions.pattern_json import listed_patterns, pattern_as_json


class Command(BaseCommand):
    help = "Find the hallucinations that recur, and draft a rewrite of the prompt for each pattern."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", default="", help="By default, every agent.")
        parser.add_argument(
            "--detector",
            default="",
            metavar="facts|local|llm|FOLDER",
            help="What judges the replays. By default the agent's own setting, or else llm.",
        )
        parser.add_argument(
            "--turns",
            type=int,
            default=TURNS,
            metavar="N",
            help=f"Replay up to N failures and N clean turns for each rewrite ({TURNS}).",
        )
        parser.add_argument("--no-llm", action="store_true", help="Make plain drafts only.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(
        self, *, agent: str, detector: str, turns: int, no_llm: bool, json: bool, **_: Any
    ) -> None:
        done = self.run_job("suggest", agent=agent, llm=not no_llm, detector=detector, turns=turns)
        for note in done["left_out"]:
            self.stderr.write(note, str)
        patterns = [pattern_as_json(pattern) for pattern in listed_patterns(agent)]
        if json:
            self.write_json({"patterns": patterns, "left_out": done["left_out"]})
            return
        for pattern in patterns:
            self.stdout.write("".join(x for x in _summary(pattern) if x.isprintable() or x == "\n"))
            self.stdout.write("")
        self.stdout.write(
            "Decide on them at /admin/instructions/pattern/ (`misspoke serve`)."
            if patterns
            else "No hallucination recurs: a pattern needs three calls with one cause."
        )


def _summary(pattern: dict[str, Any]) -> str:
    lines = [
        "{agent}: {title}".format(**pattern),
        "  {confirmed} confirmed, {unreviewed} unreviewed, {heard} heard lately".format(**pattern),
        f"  {pattern['blame']['explanation']}",
        *("    line {line}: {text}".format(**line) for line in pattern["blame"]["lines"]),
    ]
    if pattern["rewrite"] is None:
        lines.append("  No draft. Its card has the evidence, for you to write the edit.")
    else:
        lines.append("  Rewrite ({rewrite_state}, {effect}): {rewrite}".format(**pattern))
    return "\n".join(lines)
