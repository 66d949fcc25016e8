"""Picks the reader for a file, by what it holds."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import IO

from detection_logs.importers.files import json_values, tables
from detection_logs.importers.files.entries import Entry, Unreadable, as_text
from detection_logs.importers.files.json_files import read_json
from detection_logs.importers.files.options import Options

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".xlsx")
UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "This is an old or password-protected workbook. Save it as XLSX or CSV.",
    b"\x1f\x8b": "This file is compressed. Unpack it first.",
}


def read_file(name: str, file: IO[bytes], options: Options, note: tables.Note) -> Iterator[Entry]:
    """Raises `Unreadable`. The file must be seekable."""
    start = file.read(4)
    for mark, message in UNSUPPORTED.items():
        if start.startswith(mark):
            raise Unreadable(message)
    if start == b"PK\x03\x04":
        return tables.read_workbook(file, options, note)
    with as_text(file, options.encoding) as text:
        first_line = json_values.first_line(text)
    suffix = PurePath(name).suffix.lower()
    is_json = first_line.startswith(("{", "[")) and suffix not in (".csv", ".tsv")
    if not is_json and suffix not in SUFFIXES[:3]:
        return tables.read_delimited(file, options, note)
    is_document = suffix == ".json" or first_line == "{" or first_line.startswith("[")
    return read_json(file, options, by_line=not is_document)
