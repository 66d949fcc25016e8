from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from detection_logs.jsonl import ingest_lines
from jobs.commands import Command as BaseCommand
from jobs.commands import progress_bar


class Command(BaseCommand):
    help = "Store the calls, verdicts and labels of JSON Lines files. Running it twice is safe."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, files: list[Path], json: bool, **_: Any) -> None:
        self.result: dict[str, Any] = {"stored": 0, "unchanged": 0, "errors": []}
        for path in files:
            try:
                self.ingest(path)
            except OSError as error:
                self.refuse(path, 0, "", f"The file cannot be read: {error.strerror}.")
            except UnicodeDecodeError:
                self.refuse(path, 0, "", "The file is not UTF-8. Save it as UTF-8.")
        stored, unchanged, errors = self.result.values()
        if json:
            self.write_json(self.result)
        else:
            self.stdout.write(f"Stored {stored}, unchanged {unchanged}, refused {len(errors)}.")
        if errors:
            raise CommandError("Some items were refused. Mend them and run this again.")

    def ingest(self, path: Path) -> None:
        with path.open("rb") as file, progress_bar("B") as progress:
            for outcome in ingest_lines(file, sender=path.name):
                self.result["stored"] += outcome.stored
                self.result["unchanged"] += outcome.unchanged
                for bad in outcome.refused:
                    self.refuse(path, *bad)
                if file.seekable():
                    progress(file.tell(), path.stat().st_size, path.name)

    def refuse(self, path: Path, line: int, field: str, message: str) -> None:
        self.result["errors"].append(
            {"file": str(path), "line": line, "field": field, "message": message}
        )
        where = [str(path), line and f"line {line}", field]
        self.stderr.write(f"{', '.join(filter(None, where))}: {message}")  # type: ignore[arg-type]
