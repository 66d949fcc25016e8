"""Writes what was refused, masked, to a file which can be mended and imported in turn."""

import csv
from collections.abc import Callable, Sequence
from typing import TextIO

from backoffice.spreadsheets import inert
from detection_logs.importers.files.entries import UNDECODED, Entry
from detection_logs.importers.files.row_masks import RowMasks
from detection_logs.importers.files.tables import PROBLEM_COLUMN

MARK = "\ufeff"
"""Without it Excel assumes a legacy encoding, and `--encoding` would apply to our UTF-8."""


class RefusedRows:
    def __init__(self, create: Callable[[str], TextIO], encoding: str) -> None:
        """`create` is given the end of the file's name, and is not called until it is needed."""
        self.create, self.encoding = create, encoding
        self.file: TextIO | None = None
        self.header: Sequence[str] = ()
        self.unknown_encoding = False
        self.masks = RowMasks()

    def add(self, entry: Entry) -> None:
        """Give it every entry, since those before a refused one say what its numbers are."""
        self.masks.note(entry)
        if entry.refused and entry.source:
            self._write(entry)

    def _write(self, entry: Entry) -> None:
        if isinstance(entry.source, str):
            if not self.file:
                self.file = self.create(".refused.jsonl")
                self.file.write(MARK if self.encoding else "")
            self.file.write(self.masks.line(entry.source.replace("\n", " ")) + "\n")
            return
        if not self.file:
            self.file = self.create(".refused.csv")
            self.file.write(MARK)
        undecoded = UNDECODED.search("".join([*entry.header, *entry.source]))
        if undecoded and not (self.encoding or self.unknown_encoding):
            self.unknown_encoding = True
            _unmark(self.file)
        skip = int(entry.header[0] == PROBLEM_COLUMN)
        rows = csv.writer(self.file, quoting=csv.QUOTE_ALL)
        if entry.header != self.header:
            self.header = entry.header
            rows.writerow(map(inert, [PROBLEM_COLUMN, *entry.header[skip:]]))
        cells = self.masks.cells(entry)[skip:]
        rows.writerow(map(inert, [f"Row {entry.line}: {entry.refused}", *cells]))


def _unmark(file: TextIO) -> None:
    """Bytes that did not decode are written as they came, so the file must not claim UTF-8."""
    file.seek(0)
    rows = file.read().removeprefix(MARK)
    file.seek(0)
    file.truncate()
    file.write(rows)
