"""Each file format, turned into Markdown with its headings and tables kept."""

import csv
import re
from collections.abc import Callable
from io import BytesIO, StringIO
from zipfile import ZipFile

from bs4 import BeautifulSoup, UnicodeDammit
from markdownify import MarkdownConverter

from grounding.limits import MAX_TEXT_BYTES

MAX_UNPACKED_BYTES = 256 * 1024 * 1024
PAGE_FURNITURE = ["head", "nav", "noscript", "script", "style", "svg", "template"]
FRONT_MATTER = re.compile(r"\A---\n((?:[\w-]+:.*\n)(?:.*\n){0,50}?)---\n")
TITLE_FIELD = re.compile(r"^title:\s*[\"']?(.*?)[\"']?$", re.MULTILINE)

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
    return _from_markup(decode(data))


def _from_markup(markup: str) -> Page:
    soup = BeautifulSoup(markup, "lxml")
    title = soup.title.get_text() if soup.title else ""
    for element in soup([*PAGE_FURNITURE, "title"]):
        element.extract()
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["a", "img"],
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    )
    return title, converter.convert_soup(soup)


def from_docx(data: bytes) -> Page:
    import mammoth

    if sum(member.file_size for member in ZipFile(BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes")
    converted = mammoth.convert_to_html(
        BytesIO(data), style_map="p[style-name='Title'] => h1", convert_image=lambda image: []
    )
    return _from_markup(converted.value)


def from_pdf(data: bytes) -> Page:
    from pypdf import PdfReader

    pages = []
    length = 0
    for page in PdfReader(BytesIO(data)).pages:
        pages.append(page.extract_text())
        length += len(pages[-1])
        if length > MAX_TEXT_BYTES:
            raise ValueError(f"its text is over the limit of {MAX_TEXT_BYTES:,} bytes; split it")
    if not any(page.strip() for page in pages):
        raise ValueError("it holds no text; if it is a scan, run OCR on it first")
    return "", "\n\n".join(pages)


def table_rows(data: bytes) -> list[list[str]]:
    """The rows of a CSV or TSV file, without its empty rows and columns."""
    text = re.sub(r"\Asep=.\n|\A```\w*\n|\n```\s*\Z", "", decode(data))
    delimiter = max("\t;,|", key=lambda delimiter: _regular_rows(text[:65_536], delimiter))
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    return [[row[column] if column < len(row) else "" for column in used] for row in rows]


def _regular_rows(sample: str, delimiter: str) -> int:
    """How many rows share the commonest width. `csv.Sniffer` is misled by prose and titles."""
    widths = [len(row) for row in csv.reader(StringIO(sample), delimiter=delimiter)]
    return max((widths.count(width) for width in set(widths) if width > 1), default=0)


def header_index(rows: list[list[str]]) -> int:
    """The first row with two filled cells; what stands above it is a caption."""
    return next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))


def from_table(rows: list[list[str]]) -> Page:
    start = header_index(rows)
    caption = "".join(f"{''.join(row)}\n\n" for row in rows[:start])
    if start == len(rows):
        return "", caption
    header, *body = rows[start:]
    if [cell.casefold() for cell in header] == ["question", "answer"]:
        return "", caption + "\n\n".join(f"## {_cell(asked)}\n{answer}" for asked, answer in body)
    lines = [header, ["---"] * len(header), *body]
    return "", caption + "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


PAGE_READERS: dict[str, Callable[[bytes], Page]] = {
    ".docx": from_docx,
    ".htm": from_html,
    ".html": from_html,
    ".markdown": from_text,
    ".md": from_text,
    ".pdf": from_pdf,
    ".txt": from_text,
}
