"""Files and folders into articles. A file that can't be read is named, and the rest go on."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import ValidationError

from detection_logs.documents import formats
from detection_logs.documents.article import MAX_TITLE_LENGTH, Article

MAX_FILE_BYTES = 64 * 1024 * 1024
SUFFIXES = sorted([*formats.PAGE_READERS, ".csv", ".tsv", ".jsonl", ".ndjson"])
OPENING_HEADING = re.compile(r"\A\s*# +(.+)")


@dataclass
class Reading:
    articles: dict[str, Article] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """What could not be read, each with its place and cause."""
    skipped: list[str] = field(default_factory=list)
    """A folder's files of other kinds, such as images."""

    def add(self, place: str, fields: object) -> None:
        try:
            article = Article.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            self.problems.append(": ".join([place, *map(str, first["loc"]), first["msg"]]))
            return
        if self.articles.setdefault(article.id, article) != article:
            self.problems.append(f"{place}: the id {article.id!r} is taken by another document")


def read_path(path: Path) -> Reading:
    """A file, or all that is under a folder. A file's id is its path relative to the folder."""
    reading = Reading()
    for name, file in _files(path):
        if file != path and file.suffix.lower() not in SUFFIXES:
            reading.skipped.append(name)
            continue
        try:
            with file.open("rb") as stream:
                read_file(name, stream, reading)
        except OSError as error:
            reading.problems.append(f"{name}: {error.strerror}")
    return reading


def _files(path: Path) -> Iterable[tuple[str, Path]]:
    if not path.is_dir():
        yield path.name, path
        return
    for file in sorted(path.rglob("*")):
        relative = file.relative_to(path)
        # Word's lock files start with "~$".
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in relative.parts)
        if file.is_file() and not hidden:
            yield relative.as_posix(), file


def read_file(name: str, stream: IO[bytes], reading: Reading) -> None:
    data = stream.read(MAX_FILE_BYTES + 1)
    try:
        _read(name, data, reading)
    except Exception as error:  # A damaged PDF or DOCX can raise nearly anything in its library.
        reading.problems.append(f"{name}: could not be read: {error or type(error).__name__}")


def _read(name: str, data: bytes, reading: Reading) -> None:
    suffix = PurePosixPath(name).suffix.lower()
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes; split it")
    if not data.strip():
        raise ValueError("it is empty")
    if suffix in (".jsonl", ".ndjson"):
        _read_lines(name, data, reading)
    elif suffix in (".csv", ".tsv"):
        _read_table(name, formats.table_rows(data), reading)
    elif suffix in formats.PAGE_READERS:
        _add_page(name, formats.PAGE_READERS[suffix](data), reading)
    else:
        raise ValueError(f"its name must end in one of {', '.join(SUFFIXES)}")


def _add_page(name: str, page: formats.Page, reading: Reading) -> None:
    title, content = page
    if not content.strip():
        raise ValueError("it holds no text")
    if heading := OPENING_HEADING.match(content):
        title = heading[1].strip("#* ")
    title = title.strip() or re.sub(r"[_-]+", " ", PurePosixPath(name).stem)
    reading.add(name, {"id": name, "title": title[:MAX_TITLE_LENGTH], "content": content})


def _read_lines(name: str, data: bytes, reading: Reading) -> None:
    for number, line in enumerate(formats.decode(data).split("\n"), start=1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            reading.problems.append(f"{place}: not JSON; each line must be one whole object")
            continue
        if isinstance(fields, dict):
            fields = {key.lower(): value for key, value in fields.items() if value is not None}
        reading.add(place, fields)


def _read_table(name: str, rows: list[list[str]], reading: Reading) -> None:
    """A help centre's export has a document in each row; any other table is one document."""
    start = formats.header_index(rows)
    header = [cell.casefold() for cell in rows[start]] if start < len(rows) else []
    if not ({"content", "body", "text"} & set(header) and {"id", "title"} & set(header)):
        _add_page(name, formats.from_table(rows), reading)
        return
    for number, row in enumerate(rows[start + 1 :], start=1):
        fields = dict(zip(header, row, strict=True))
        fields.setdefault("id", f"{name}#{fields.get('title')}")
        reading.add(f"{name}, document {number}", fields)
