"""Streams files into the write path, a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import IO, Any

from django.contrib.auth.models import User

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress, no_progress
from backoffice.jobs.runner import run_now
from detection_logs.importers.files import label_preview
from detection_logs.importers.files.dry_run import DryRun
from detection_logs.importers.files.entries import Entry, Unreadable
from detection_logs.importers.files.label_preview import LabelPreview
from detection_logs.importers.files.options import Options
from detection_logs.importers.files.readers import read_file
from detection_logs.importers.files.refused import RefusedRows
from detection_logs.importers.label_rights import refusal_of_labels, refusal_of_reviewer
from detection_logs.importers.otlp.store import store
from detection_logs.importers.stored_calls import agree_with_stored
from detection_logs.models import Refusal
from detection_logs.refusals import keep_refusals
from detection_logs.spellings import agent_spellings
from detection_logs.write_path import Refused, write_raw
from grounding.fields import storable

BATCH_ENTRIES = 500
BATCH_CHARACTERS = 2_000_000
MAX_LANDINGS = 1_000


@dataclass
class Problem:
    file: str
    line: int
    """Of a table, the row as a spreadsheet numbers it. 0 is the whole file."""
    field: str
    message: str
    place: str = ""

    def __str__(self) -> str:
        return f"{', '.join(filter(None, [self.file, self.place, self.field]))}: {self.message}"


@dataclass
class ImportResult:
    stored: int = 0
    unchanged: int = 0
    errors: list[Problem] = field(default_factory=list)
    skipped: int = 0
    """Rows with no label yet, other events, and calls in which nothing was said."""
    labels_matched: int = 0
    labels_unmatched: int = 0
    matched: list[LabelPreview] = field(default_factory=list)
    unmatched: list[LabelPreview] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


class Import:
    """One run over one or more files. Use it as a context manager."""

    def __init__(self, options: Options, *, by: object, dry_run: bool = False) -> None:
        self.options, self.by, self.result = options, by, ImportResult()
        self.dry_run = DryRun() if dry_run else None

    def __enter__(self) -> "Import":
        return self

    def __exit__(self, *_: object) -> None:
        if self.dry_run:
            self.dry_run.close()

    def add(
        self,
        name: str,
        file: IO[bytes],
        refused_rows: RefusedRows | None = None,
        progress: Progress = no_progress,
    ) -> None:
        name, result, size = storable(name), self.result, file.seek(0, 2)
        stored_before, shown_before = result.stored, len(result.matched)
        file.seek(0)
        try:
            for number, batch in enumerate(
                _batches(read_file(name, file, self.options, self._note))
            ):
                if not (number or batch):
                    self._note(f"{name} has no rows.")
                self._store(name, batch)
                for entry in batch:
                    if entry.refused:
                        result.errors.append(_problem(name, entry, entry.refused))
                    if refused_rows:
                        refused_rows.add(entry)
                progress(file.tell(), size, PurePath(name).name)
        except Unreadable as fault:
            place = f"line {fault.line}" if fault.line else ""
            result.errors.append(Problem(name, fault.line, "", storable(str(fault)), place))
        if not self.dry_run and result.stored > stored_before:
            audit.record(self.by, "imported", name, f"{result.stored - stored_before} items")
        elif len(result.matched) > shown_before:
            audit.record(self.by, "previewed labels", name)

    def declare_sample(self) -> None:
        """After the last file. A sample with labels missing is not the one that was drawn."""
        options, result = self.options, self.result
        if not options.sampled or self.dry_run:
            return
        try:
            if result.errors or result.labels_unmatched:
                raise JobError("Some labels were refused or match nothing. Mend them first.")
            declared = run_now(
                "declare_sample",
                by=self.by,
                agent=agent_spellings().of(options.agent),
                since=str(options.since),
                until=str(options.until),
                within_classes=options.sampled == "within-classes",
            )
        except JobError as error:
            result.errors.append(Problem("", 0, "sampled", f"No sample was declared. {error}"))
        else:
            self._note("Declared: a sample of {sampled:,} from {turns:,} turns.".format(**declared))

    def _note(self, text: str) -> None:
        if (text := storable(text)) not in self.result.notes:
            self.result.notes.append(text)

    def _store(self, name: str, batch: Sequence[Entry]) -> None:
        result = self.result
        result.skipped += sum(e.item is None and not (e.refused or e.record) for e in batch)
        if isinstance(self.by, User):
            for entry in batch:
                if refused := _beyond_rights(entry, self.by):
                    entry.item, entry.record, entry.refused = None, None, refused
        with self.dry_run.batch(_items(batch)) if self.dry_run else nullcontext():
            label_preview.refuse_misnumbered(batch)
            agree_with_stored(_items([entry for entry in batch if entry.from_platform]))
            unread = [entry.refused for entry in batch if entry.refused]
            rows = [Refusal(field=each.field[:200], message=each.message) for each in unread]
            keep_refusals(PurePath(name).name, rows)
            self._store_records(name, batch)
            entries = [entry for entry in batch if entry.item is not None]
            report = write_raw(_items(entries), sender=PurePath(name).name)
            for at, field_name, message in report.errors:
                entries[at].item, entries[at].refused = None, Refused(field_name, message)
            for preview in label_preview.preview_labels(name, entries):
                result.labels_unmatched += bool(preview.problem)
                result.labels_matched += not preview.problem
                shown = result.unmatched if preview.problem else result.matched
                if len(shown) < MAX_LANDINGS:
                    shown.append(preview)
        if self.dry_run:
            self.dry_run.remember(_items(entries))
        result.stored += report.stored
        result.unchanged += report.unchanged

    def _store_records(self, name: str, batch: Sequence[Entry]) -> None:
        if entries := {id(entry.record): entry for entry in batch if entry.record}:
            stored = store(filter(None, (e.record for e in batch)), PurePath(name).name)
            for record, refused in stored.refused:
                entries[id(record)].refused = refused
            self.result.stored += stored.stored
            self.result.unchanged += stored.unchanged


def _beyond_rights(entry: Entry, user: User) -> Refused | None:
    if entry.record and entry.record.reviewer:
        return refusal_of_reviewer(entry.record.reviewer, user)
    return refusal_of_labels(entry.item, user) if entry.item else None


def _items(entries: Sequence[Entry]) -> list[Any]:
    return [entry.item for entry in entries if entry.item is not None]


def _batches(entries: Iterator[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    try:
        for entry in entries:
            batch.append(entry)
            size += entry.size
            if len(batch) >= BATCH_ENTRIES or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Unreadable:
        if batch:
            yield batch  # What came before the fault is still stored.
        raise
    yield batch


def _problem(name: str, entry: Entry, refused: Refused) -> Problem:
    place, field_name = f"line {entry.line}", refused.field
    if entry.header:
        place = f"{entry.sheet} row {entry.line}".strip()
        field_name = field_name.rpartition(".")[2].replace("index", "turn").strip("0")
    return Problem(name, entry.line, field_name, storable(refused.message), place)
