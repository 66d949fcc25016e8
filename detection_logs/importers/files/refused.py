"""Writes what was refused to a file, which can be mended and imported in turn."""

import csv
from collections.abc import Callable, Sequence
from typing import TextIO

from backoffice.spreadsheets import inert
from detection_logs.importers.files.entries import Entry
from detection_logs.importers.files.tables import PROBLEM_COLUMN


class RefusedRows:
    def __init__(self, create: Callable[[str], TextIO]) -> None:
        """`create` is given the end of the file's name, and is not called until it is needed."""
        self.create = create
        self.file: TextIO | None = None
        self.header: Sequence[str] = ()

    def add(self, entry: Entry) -> None:
        if not entry.source:
            return
        if isinstance(entry.source, str):
            self.file = self.file or self.create(".refused.jsonl")
            self.file.write(f"{entry.source.replace(chr(10), ' ')}\n")
            return
        if not self.file:
            self.file = self.create(".refused.csv")
            self.file.write("\ufeff")  # Without the mark, Excel assumes a legacy encoding.
        skip = int(entry.header[0] == PROBLEM_COLUMN)
        rows = csv.writer(self.file, quoting=csv.QUOTE_ALL)
        if entry.header != self.header:
            self.header = entry.header
            rows.writerow(map(inert, [PROBLEM_COLUMN, *entry.header[skip:]]))
        rows.writerow(map(inert, [f"Row {entry.line}: {entry.refused}", *entry.source[skip:]]))
