from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice.commands import Command as BaseCommand


class Command(BaseCommand):
    help = "Judge stored agent turns. Run it again to go on where it stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--detector", required=True, help="facts, local, llm or a trained model's folder.")
        add("--shadow", action="store_true", help="Give a second opinion, never the live one.")
        add("--reviewed", action="store_true", help="Only the labelled turns, in shadow.")
        add("--agent", default="", help="Only this agent's turns.")
        add("--since", type=date.fromisoformat, metavar="DATE", help="The first day.")
        add("--until", type=date.fromisoformat, metavar="DATE", help="The last day.")
        add("--instructions", type=Path, metavar="FILE", help="Your own wording for the llm judge.")
        add("--budget", type=int, metavar="TOKENS", help="The most that the llm judge may spend.")
        add("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, detector: str, json: bool, **options: Any) -> None:
        if detector not in ("facts", "local", "llm") and detector and Path(detector).is_dir():
            detector = str(Path(detector).resolve())  # A worker may take the job up elsewhere.
        result = self.run_job(
            "detect",
            detector=detector,
            instructions=self.read(options["instructions"]) if options["instructions"] else "",
            **{name: options[name] for name in ("shadow", "reviewed", "agent", "budget")},
            **{name: str(options[name] or "") for name in ("since", "until")},
        )
        if json:
            self.write_json(result)
        else:
            self.summarise(result)

    def read(self, path: Path) -> str:
        try:
            text = path.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeDecodeError) as error:
            raise CommandError(f"{path} cannot be read as UTF-8 text: {error}") from error
        if not text or "\0" in text:
            raise CommandError(f"{path} holds no instructions as UTF-8 text.")
        return text

    def summarise(self, result: dict[str, Any]) -> None:
        how = "in shadow" if result["shadow"] else "live"
        if result["in_shadow"] and not result["shadow"]:
            how = f"({result['in_shadow']:,} of them in shadow)"
        self.stdout.write(
            f"{result['detector']} judged {result['judged']:,} turns {how}, "
            f"and flagged {result['flagged']:,}."
        )
        if result["made_live"]:
            self.stdout.write(f"Its shadow verdicts on {result['made_live']:,} turns are now live.")
        if result["beside"]:
            self.stdout.write(
                f"It ran in shadow for {', '.join(result['beside'])}, where another detector is "
                f"live, so those rates are as they were. `misspoke rates --detector "
                f"{result['detector']}` measures it. To make it live, use `misspoke promote`, or "
                "make it the default detector on the agent's page and run this again."
            )
        for missing in result["without"]:
            self.stdout.write(f"It ran without {missing}")
        for reason, count in result["reasons"].items():
            self.stdout.write(f"Not judged in full, and left for the next run: {count:,}. {reason}")
