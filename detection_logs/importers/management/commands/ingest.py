import glob
import re
import shutil
from argparse import ArgumentParser
from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TextIO

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from detection_logs.importers.files.file_import import Import, ImportResult, Problem
from detection_logs.importers.files.options import Options, OptionsForm
from detection_logs.importers.files.refused import RefusedRows

REPEATED = ("column", "value", "ignore")
MAX_LINES_SHOWN = 50
MAX_ALIKE_SHOWN = 3


class Command(BaseCommand):
    help = (
        "Store calls, verdicts and labels from JSON, JSON Lines, CSV, TSV and XLSX files. "
        "Running it twice is safe."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--dry-run", action="store_true", help="Preview, and store nothing.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
        parser.add_argument(
            "--refused",
            type=Path,
            metavar="FOLDER",
            help="Where to write the refused rows. By default, beside their file.",
        )
        for name, field in OptionsForm.base_fields.items():
            parser.add_argument(
                f"--{name.replace('_', '-')}",
                action="append" if name in REPEATED else "store",
                choices=[value for value, _ in getattr(field, "choices", []) if value] or None,
                help=str(field.help_text),
            )

    def handle(
        self, *, files: list[Path], dry_run: bool, json: bool, refused: Path | None, **given: Any
    ) -> None:
        self.written: list[Path] = []
        with Import(_options(given), by=audit.COMMAND_LINE, dry_run=dry_run) as run:
            for path in files:
                with ExitStack() as stack:
                    try:
                        file = _seekable(stack.enter_context(path.open("rb")), stack)
                    except OSError as error:
                        message = f"The file cannot be read: {error.strerror}."
                        run.result.errors.append(Problem(str(path), 0, "", message))
                        continue
                    create = partial(self.create, (refused or path.parent) / path.name, stack)
                    rows = None if dry_run else RefusedRows(create, run.options.encoding)
                    run.add(str(path), file, rows, stack.enter_context(progress_bar("B")))
            run.declare_sample()
        if not dry_run:
            faulty = {error.file for error in run.result.errors}
            for path in (path for path in files if str(path) not in faulty):
                self.remove_refused(path, refused or path.parent, faulty, run.result)
        self.warn(run.result)
        if json:
            self.write_json(run.result.as_json())
        else:
            self.report(run.result, dry_run)
        if run.result.errors:
            raise CommandError(
                "Not all of it could be taken. Mend what is named, and run this again."
            )

    def create(self, like: Path, stack: ExitStack, suffix: str) -> TextIO:
        path = like.with_name(like.stem + suffix)
        if path in self.written:  # Two of the files have one name.
            path = path.with_name(f"{like.stem}-{len(self.written)}{suffix}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # Others may be able to read the one that is there.
            path.touch(mode=0o600, exist_ok=False)
            file = path.open("w+", encoding="utf-8", errors="surrogateescape", newline="")
            self.written.append(path)
        except OSError as error:
            self.stderr.write(f"{path} cannot be written: {error.strerror}. Use --refused FOLDER.")
            file = TemporaryFile("w+", encoding="utf-8", errors="ignore")  # noqa: SIM115
        return stack.enter_context(file)

    def remove_refused(
        self, path: Path, folder: Path, faulty: set[str], result: ImportResult
    ) -> None:
        """All of `path` is stored now, so a copy of its rows would only be imported again."""
        is_ours = re.compile(rf"{re.escape(path.stem)}(\.refused)+\.(csv|jsonl)").fullmatch
        old = [each for each in folder.glob(f"{glob.escape(path.stem)}.*") if is_ours(each.name)]
        old += [path] * path.name.endswith((".refused.csv", ".refused.jsonl"))
        for each in old:
            if each not in self.written and str(each) not in faulty:
                with suppress(OSError):
                    each.unlink()
                    result.notes.append(f"Nothing is refused any more, so {each} was removed.")

    def warn(self, result: ImportResult) -> None:
        causes = defaultdict(list)
        for error in result.errors:
            causes[error.file, error.field, error.message].append(error)
        errors: list[str] = []
        for alike in causes.values():
            errors += map(str, alike[:MAX_ALIKE_SHOWN])
            if len(alike) > MAX_ALIKE_SHOWN:
                errors.append(f"The same for {len(alike) - MAX_ALIKE_SHOWN:,} more.")
        lines = [*result.notes, *errors[:MAX_LINES_SHOWN]]
        if len(errors) > MAX_LINES_SHOWN:
            lines.append("There are more. --json lists them all.")
        lines += [f"The refused rows are in {path}." for path in self.written]
        for line in lines:
            self.stderr.write(_printable(line))

    def report(self, result: ImportResult, dry_run: bool) -> None:
        for preview in result.matched if dry_run else []:
            label = {True: "yes", False: "no", None: "cannot judge"}[preview.hallucination]
            where = f"{preview.file}, row {preview.line}: {label} on {preview.call}"
            self.stdout.write(_printable(f"{where} turn {preview.turn}: {preview.text}"))
        for preview in result.unmatched[:MAX_LINES_SHOWN]:
            where = f"{preview.file}, row {preview.line}: {preview.call}"
            self.stdout.write(_printable(f"{where} matches nothing. {preview.problem}"))
        if result.labels_matched or result.labels_unmatched:
            self.stdout.write(
                f"Labels that land on a turn: {result.labels_matched}. "
                f"Labels that match nothing: {result.labels_unmatched}."
            )
        skipped = f", skipped {result.skipped}" if result.skipped else ""
        self.stdout.write(
            f"{'Would store' if dry_run else 'Stored'} {result.stored}, "
            f"unchanged {result.unchanged}{skipped}, refused {len(result.errors)}."
        )


def _options(given: dict[str, Any]) -> Options:
    form = OptionsForm(given | {name: "\n".join(given[name] or []) for name in REPEATED})
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        option = f"--{name.replace('_', '-')}: " if name in form.fields else ""
        raise CommandError(f"{option}{errors[0]}")
    return form.options()


def _seekable(file: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """A table is read more than once, which a pipe does not allow."""
    if file.seekable():
        return file
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    return copy


def _printable(text: str) -> str:
    """A caller's words must not reach the terminal as control codes."""
    return "".join(character if character.isprintable() else " " for character in text)
