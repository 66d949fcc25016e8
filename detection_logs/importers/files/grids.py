"""Turns CSV, TSV and XLSX files into rows of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import IO, Any, NamedTuple

from detection_logs.importers.files.entries import Unreadable, as_text
from grounding.limits import MAX_BODY_BYTES

DELIMITERS = ",;\t|"
MAX_SHARED_TEXT_BYTES = 256 * 1024 * 1024
MAX_PACKING = 200
MAX_SHEET_ROWS = 1_048_576
NUMBER_STYLE = re.compile(r"([^#0?]*)([#0?,.]+)([^#0?]*)")


class Row(NamedTuple):
    number: int
    cells: list[str]
    problem: str = ""
    continued: Collection[int] = ()
    """The columns whose cell is merged with the one above."""
    widths: Mapping[int, int] = {}
    """How many columns each cell takes that is merged sideways."""


Grid = Callable[[], Iterator[Row]]
"""Reads the rows from the top. Each reading has its own place in the file."""


class Layout(NamedTuple):
    """Each by row and then by column."""

    merges: dict[int, dict[int, tuple[int, int]]]
    """A merged cell's last row and its width."""
    formulas: dict[int, dict[int, str]]
    """Those that were never worked out. Libraries save any text that starts with = as one."""


def delimited(file: IO[bytes], encoding: str) -> list[Grid]:
    """One grid for each delimiter. The right one is the one in which a header appears."""
    return [partial(_delimited_rows, file, encoding, delimiter) for delimiter in DELIMITERS]


def _delimited_rows(file: IO[bytes], encoding: str, delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_BODY_BYTES)
    with as_text(file, encoding) as text:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            while line := text.readline(MAX_BODY_BYTES + 1):
                if len(line) > MAX_BODY_BYTES:
                    raise Unreadable("A row may take at most 16 MiB.", number + 1)
                taken.append(line)
                yield line

        # Strict, or one stray quote would swallow the rows after it in silence.
        rows = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
        number = 0
        while True:
            try:
                row = Row(number + 1, next(rows))
            except StopIteration:
                return
            except csv.Error as error:
                row = _loosely(number + 1, taken, delimiter, error)
            number += 1
            taken.clear()
            yield row


def _loosely(number: int, lines: list[str], delimiter: str, error: csv.Error) -> Row:
    reach = f" This took in the next {len(lines) - 1:,} lines." if len(lines) > 1 else ""
    problem = (
        f"The quotes in this row do not pair up ({error}). A cell that holds a quote should be "
        f'in quotes, with its own doubled: "a ""b"" c".{reach}'
    )
    return Row(number, "".join(lines).removesuffix("\n").split(delimiter), problem)


@contextmanager
def sheets(file: IO[bytes]) -> Iterator[dict[str, Grid]]:
    """The visible sheets of a workbook, by name."""
    import openpyxl

    with _reading_workbook():
        parts = zipfile.ZipFile(file).infolist()
        held = sum(p.file_size for p in parts if not p.filename.startswith("xl/worksheets/"))
        packed = any(
            p.file_size > max(MAX_BODY_BYTES, p.compress_size * MAX_PACKING) for p in parts
        )
        if packed or held > MAX_SHARED_TEXT_BYTES:
            raise Unreadable(
                f"A workbook may unpack to {MAX_PACKING} times its size, with 256 MiB of text. "
                "Save this one as CSV."
            )
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    try:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        yield {sheet.title: partial(_sheet_rows, sheet, _layout(sheet)) for sheet in visible}
    finally:
        book.close()


def _layout(sheet: Any) -> Layout:
    """What a streamed sheet does not tell. Its merged cells are listed after its last row."""
    from lxml.etree import iterparse
    from openpyxl.utils import range_boundaries

    layout = Layout({}, {})
    with _reading_workbook(), sheet._get_source() as xml:
        for _, element in iterparse(xml, tag=("{*}row", "{*}mergeCell"), resolve_entities=False):
            if element.tag.endswith("mergeCell"):
                left, top, right, bottom = range_boundaries(element.get("ref"))
                if left and top and right and bottom:
                    layout.merges.setdefault(top, {})[left - 1] = bottom, right - left + 1
            for formula in element.iterfind("{*}c/{*}f"):
                cell = formula.getparent()
                if not cell.findtext("{*}v") and cell.get("t") != "str" and cell.get("r"):
                    column, row, *_ = range_boundaries(cell.get("r"))
                    layout.formulas.setdefault(row, {})[column - 1] = f"={formula.text or ''}"
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    return layout


def _sheet_rows(sheet: Any, layout: Layout) -> Iterator[Row]:
    sheet.reset_dimensions()  # Many programs state them wrongly.
    rows = sheet.iter_rows()
    above: dict[int, tuple[int, str]] = {}
    for number in range(1, MAX_SHEET_ROWS + 1):
        with _reading_workbook():
            if (found := next(rows, None)) is None:
                return
            cells = list(map(_cell_text, found))
        _fill(cells, layout.formulas.get(number, {}))
        if not any(cells):
            yield Row(number, cells)
            continue
        above = {at: merge for at, merge in above.items() if merge[0] >= number}
        _fill(cells, {at: text for at, (_, text) in above.items()})
        begun = {
            at: merge for at, merge in layout.merges.get(number, {}).items() if at < len(cells)
        }
        following = above | {at: (last, cells[at]) for at, (last, _) in begun.items()}
        widths = {at: width for at, (_, width) in begun.items() if width > 1}
        yield Row(number, cells, continued=above.keys(), widths=widths)
        above = following


def _fill(cells: list[str], texts: Mapping[int, str]) -> None:
    for at, text in texts.items():
        cells += [""] * (at + 1 - len(cells))
        cells[at] = text


@contextmanager
def _reading_workbook() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            yield
    except Unreadable:
        raise
    except Exception as error:  # openpyxl raises whatever a damaged part makes its parsers raise.
        message = f"This is not a readable XLSX workbook ({type(error).__name__}). Save it again."
        raise Unreadable(message) from error


def _cell_text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value := cell.value, str):
        return io.StringIO(unescape(value), newline=None).read()
    if isinstance(value, date):
        return value.isoformat()
    if type(value) in (int, float) and cell.has_style:
        return _as_typed(value, cell.number_format)
    return "" if value is None else _digits(value)


def _as_typed(number: float, style: str) -> str:
    """A spreadsheet keeps what was typed as $40, 4% or 00123 as a number and a format."""
    style = re.sub(r"\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|\\", r"\1", style.partition(";")[0])
    if "%" in re.sub('"[^"]*"', "", style):
        return f"{_digits(round(number * 100, 10))}%"
    if re.fullmatch("00{1,30}", style):
        return _digits(number).zfill(len(style))
    if not (parts := NUMBER_STYLE.fullmatch(style)) or not (parts[1] + parts[3]).strip():
        return _digits(number)
    digits = f"{number:.2f}" if parts[2].endswith(".00") else _digits(number)
    return f"{parts[1]}{digits}{parts[3]}".replace('"', "").strip()


def _digits(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return str(int(value) if is_whole else value)
