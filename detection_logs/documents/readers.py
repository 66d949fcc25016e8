"""Files and folders into articles. A file that can't be read is named, and the rest go on."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from pydantic import ValidationError

from detection_logs.documents import exports, formats, tables
from detection_logs.documents.article import MAX_TITLE_LENGTH, Article
from grounding.limits import MAX_ID_LENGTH

MAX_FILE_BYTES = 64 * 1024 * 1024
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = sorted([*formats.PAGE_READERS, *JSON_SUFFIXES, ".csv", ".tsv", ".xlsx"])
# These hold articles too, so a folder's audit must not pass without them.
SAVE_AS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".xls", ".xlsm", ".ods", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".pptx", ".odp"], ".pdf"),
}
NO_CONTENT = "no text was found in a field named content, body, text, html or answer"
COMMENT = ("```", "//", "#")
OPENING_HEADING = re.compile(r"\A\s*# +(.+)")


class NoArticles(ValueError):
    """A folder may well hold other JSON, such as a site's settings."""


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
        if file != path and file.suffix.lower() not in (*SUFFIXES, *SAVE_AS):
            reading.skipped.append(name)
            continue
        try:
            with file.open("rb") as stream:
                read_file(name, stream, reading, in_folder=file != path)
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


def read_file(name: str, stream: IO[bytes], reading: Reading, *, in_folder: bool = False) -> None:
    data = stream.read(MAX_FILE_BYTES + 1)
    try:
        _read(name, data, reading)
    except Exception as error:  # A damaged PDF or DOCX can raise nearly anything in its library.
        if in_folder and isinstance(error, NoArticles):
            reading.skipped.append(name)
        else:
            reading.problems.append(f"{name}: could not be read: {error or type(error).__name__}")


def _read(name: str, data: bytes, reading: Reading) -> None:
    suffix = PurePosixPath(name).suffix.lower()
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes; split it")
    if not data.strip():
        raise ValueError("it is empty")
    if suffix in JSON_SUFFIXES:
        _read_json(name, formats.decode(data), reading)
    elif suffix in (".csv", ".tsv"):
        _read_tables(name, {"": formats.table_rows(data)}, reading)
    elif suffix == ".xlsx":
        _read_tables(name, formats.sheet_rows(data), reading)
    elif suffix in SAVE_AS:
        raise ValueError(f"save it as {SAVE_AS[suffix]}")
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


def _read_json(name: str, text: str, reading: Reading) -> None:
    """One export, or a record on each line, whatever the file is called."""
    lines = ["" if line.lstrip().startswith(COMMENT) else line for line in text.split("\n")]
    try:
        export = json.loads("\n".join(lines))
    except ValueError as error:
        if next(filter(None, map(str.strip, lines)), "").endswith(("{", "[")):
            raise ValueError(f"it is not JSON: {error}") from None
        _read_lines(name, lines, reading)
        return
    if not (articles := exports.articles_in(export)):
        is_other = name.lower().endswith(".json") and not exports.has_prose(export)
        raise (NoArticles if is_other else ValueError)(NO_CONTENT)
    for number, article in enumerate(articles, start=1):
        _add_record(name, f"document {number}", article, reading)


def _read_lines(name: str, lines: list[str], reading: Reading) -> None:
    for number, line in enumerate(lines, start=1):
        if line := line.lstrip("\ufeff").strip().rstrip(","):
            try:
                articles = exports.articles_in(json.loads(line))
            except (ValueError, RecursionError):
                problem = "not JSON; each line must be one whole object"
                reading.problems.append(f"{name}, line {number}: {problem}")
                continue
            for article in articles or [{}]:
                _add_record(name, f"line {number}", article, reading)


def _read_tables(name: str, sheets: dict[str, tables.Rows], reading: Reading) -> None:
    """A help centre's export has a document in each row. The other tables make one document."""
    parts, has_records = [], False
    for sheet, rows in sheets.items():
        header, *body = rows[tables.header_index(rows) :] or [[]]
        if not exports.is_header(header):
            parts += [f"## {sheet}"] * (len(sheets) > 1) + [formats.from_table(rows)]
            continue
        has_records |= bool(body)
        for number, row in enumerate(body, start=1):
            article = exports.article_of(dict(zip(header, row, strict=True)))
            _add_record(name, f"{sheet} document {number}".strip(), article, reading)
    if parts or not has_records:
        _add_page(name, ("", "\n\n".join(parts)), reading)


def _add_record(name: str, place: str, article: exports.Record, reading: Reading) -> None:
    if "content" not in article:
        reading.problems.append(f"{name}, {place}: {NO_CONTENT}")
        return
    id = article.get("id") or f"{name}#{article.get('title') or place}"[:MAX_ID_LENGTH]
    reading.add(f"{name}, {place}", article | {"id": id})
