from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from backoffice.commands import Command as BaseCommand
from training.datasets.card import left_out, warnings
from training.datasets.recipe import Format, Recipe
from training.management.options import checked, instructions_in


class Command(BaseCommand):
    help = "Freeze the reviewed turns as a dataset for training."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--format", required=True, choices=[each.value for each in Format])
        add("--out", type=Path, metavar="DIR", help="Copy its files here too.")
        add("--agent", help="Only this agent's turns.")
        add("--since", type=date.fromisoformat, metavar="DATE", help="The first day.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="The last day.")
        add("--unreviewed", type=int, metavar="N", help="Add N turns with only a verdict to train.")
        add("--no-balance", dest="balance", action="store_false", help="Keep all of train.")
        add("--whole-turns", action="store_true", help="An example is a turn, not a sentence.")
        add("--instructions", type=Path, metavar="FILE", help="Your own wording for the judge.")
        add("--max-characters", type=int, metavar="N", help="Shorten each call's record to this.")
        add("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, out: Path | None, instructions: Path | None, **options: Any) -> None:
        recipe = checked(
            Recipe, options | {"instructions": instructions and instructions_in(instructions)}
        )
        result = self.run_job(
            "export", recipe=recipe.model_dump(mode="json"), out=str(out.resolve()) if out else ""
        )
        if options["json"]:
            return self.write_json(result)
        self.stdout.write(f"Dataset {result['dataset']}" + (f" is in {out}." if out else "."))
        for split, counts in result["splits"].items():
            self.stdout.write(
                f"  {split}: {counts['examples']:,} examples, {counts['hallucinations']:,} false, "
                f"{counts['mistakes']:,} that the detector got wrong"
            )
        for count, why in left_out(result):
            self.stdout.write(f"Left out, {why}: {count:,}")
        if "unplaced" in result["left_out"]:
            self.stdout.write("Labels with no span can still be used with --whole-turns.")
        for warning in warnings(result):
            self.stdout.write(warning)
        return None
