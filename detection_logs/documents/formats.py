"""Each file format, turned into Markdown with its headings and tables kept."""

import csv
import re
from collections.abc import Callable
from io import BytesIO, StringIO
from zipfile import ZipFile

from bs4 import UnicodeDammit

from detection_logs.documents import markup, tables
from grounding.limits import MAX_TEXT_BYTES

MAX_UNPACKED_BYTES = 256 * 1024 * 1024
FRONT_MATTER = re.compile(r"\A--- *\n((?:[\w-]+:.*\n)(?:.*\n){0,50}?)--- *\n")
TITLE_FIELD = re.compile(r"^title:\s*[\"']?(.*?)[\"']? *$", re.MULTILINE)

Page = tuple[str, str]
"""The title, where the file declares one, and the content."""


def decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("it is not text, or is UTF-16 with no byte order mark; save it as UTF-8")
    return re.sub(r"\r\n?", "\n", text)


def from_text(data: bytes) -> Page:
    text = decode(data)
    if front := FRONT_MATTER.match(text):
        title = TITLE_FIELD.search(front[1])
        return title[1] if title else "", text[front.end() :]
    return "", text


def from_html(data: bytes) -> Page:
    return markup.from_html(decode(data))


def from_docx(data: bytes) -> Page:
    import mammoth

    if sum(member.file_size for member in ZipFile(BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes")
    converted = mammoth.convert_to_html(
        BytesIO(data), style_map="p[style-name='Title'] => h1", convert_image=lambda image: []
    )
    return markup.from_html(converted.value)


def from_pdf(data: bytes) -> Page:
    from detection_logs.documents import pdf

    return "", pdf.from_pdf(data)


def sheet_rows(data: bytes) -> dict[str, tables.Rows]:
    """Of each visible sheet that holds anything."""
    from detection_logs.importers.files import grids

    found = {}
    with grids.sheets(BytesIO(data)) as sheets:
        for name, grid in sheets.items():
            rows, size = [], 0
            for row in (row for row in grid() if any(row.cells)):
                for at, width in row.widths.items():
                    row.cells[at : at + width] = [row.cells[at]] * width
                rows.append(row.cells)
                if (size := size + len(row.cells)) > tables.MAX_CELLS:
                    raise ValueError(f"a sheet may have {tables.MAX_CELLS:,} cells; split it")
            found[name] = tables.trimmed(rows)
    return {name: rows for name, rows in found.items() if rows}


def table_rows(data: bytes) -> tables.Rows:
    """The rows of a CSV or TSV file, without its empty rows and columns."""
    text = re.sub(r"\Asep=.\n|\A```\w*\n|\n```\s*\Z", "", decode(data))
    delimiter = max("\t;,|", key=lambda delimiter: _regular_rows(text[:65_536], delimiter))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    return tables.trimmed(list(reader))


def _regular_rows(sample: str, delimiter: str) -> int:
    """How many rows share the commonest width. `csv.Sniffer` is misled by prose and titles."""
    widths = [len(row) for row in csv.reader(StringIO(sample), delimiter=delimiter)]
    return max((widths.count(width) for width in set(widths) if width > 1), default=0)


def from_table(rows: tables.Rows) -> str:
    """A table of questions and answers is a FAQ."""
    start = tables.header_index(rows)
    names = [cell.casefold().removesuffix("s") for cell in rows[start]] if rows[start:] else []
    if not {"question", "answer"} <= {*names}:
        return tables.as_markdown([[markup.without_html(cell) for cell in row] for row in rows])
    parts = [tables.as_markdown(rows[:start])]
    for row in rows[start + 1 :]:
        cells = dict(zip(names, map(markup.without_html, row), strict=True))
        asked, answer = " ".join(cells.pop("question").split()), cells.pop("answer")
        # A short cell such as a plan's name says whom the answer is for.
        labels = [cell for cell in cells.values() if tables.is_label(cell)]
        parts.append(f"## {': '.join([*labels, asked])}\n{answer}")
        parts += [cell for cell in cells.values() if not tables.is_label(cell)]
    return "\n\n".join(filter(None, parts))


PAGE_READERS: dict[str, Callable[[bytes], Page]] = {
    ".docx": from_docx,
    ".htm": from_html,
    ".html": from_html,
    ".markdown": from_text,
    ".md": from_text,
    ".pdf": from_pdf,
    ".txt": from_text,
}
