from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from training import runs
from training.alignment.align import open_client
from training.management.options import checked, instructions_in, slice_named
from training.trainers.plan import AlignPlan


class Command(BaseCommand):
    help = "Improve the LLM judge from the reviews. The result is a folder that `detect` runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--agent", help="Only this agent's reviews.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="The last day.")
        add("--instructions", type=Path, metavar="FILE", help="Your own wording, to start from.")
        add("--turns", type=int, metavar="N", help="How many to judge at each step: 60.")
        add("--budget", type=int, metavar="TOKENS", help="The most that it may spend.")
        add("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, instructions: Path | None, json: bool, **options: Any) -> None:
        wording = instructions_in(instructions) if instructions else None
        plan = checked(AlignPlan, options | {"instructions": wording})
        open_client(plan)
        part = slice_named(options["agent"], until=options["until"])
        result = self.run_job("train", run=runs.new_reviews_run(plan, part, audit.COMMAND_LINE).pk)
        if json:
            self.write_json(result)
        else:
            self.summarise(**result)

    def summarise(self, *, test: dict[str, Any], rules: list[str], **made: Any) -> None:
        write = self.stdout.write
        write("Run {run} made {detector}, with {examples:,} reviewed examples.".format(**made))
        for rule in rules:
            write(f"  New rule: {rule}")
        write(f"On {test['false']} false and {test['clean']} clean turns that it never saw:")
        line = "caught {caught}, false alarms {false_alarms}, not judged {not_judged}"
        write(f"  Before: {line.format(**test['old'])}\n  After:  {line.format(**test['new'])}")
        verdict = "more than chance would give" if made["better"] else "no proof of a gain"
        write(f"It put {made['fixed']} right and {made['broken']} wrong, which is {verdict}.")
        write(
            "To try it on your traffic:\n  misspoke detect --detector {folder} --shadow\n"
            "  misspoke compare {detector}".format(**made)
        )
