"""A table as people lay it out, written as Markdown tables with one header row each."""

import re
from collections.abc import Iterator
from itertools import pairwise

from grounding.limits import MAX_TEXT_BYTES

Rows = list[list[str]]
"""A merged cell's text stands in every place that it covers."""

AMOUNT = re.compile(r"[$£€¥] ?\d|\d ?[%$£€]")
YEAR = re.compile(r"(19|20)\d\d")
MAX_LABEL_WORDS = 8
MAX_CELLS = 1_000_000
TOO_LARGE = f"its tables are over the limit of {MAX_TEXT_BYTES:,} bytes; split it"


def trimmed(rows: Rows) -> Rows:
    """Without empty rows and columns, and all of one width."""
    rows = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    if len(rows) * len(used) > MAX_CELLS * 10:
        raise ValueError(TOO_LARGE)
    return [[row[column] if column < len(row) else "" for column in used] for row in rows]


def header_index(rows: Rows) -> int:
    """What stands above the header is a title, or details of the export such as its date."""
    for index, row in enumerate(rows):
        is_detail = len(row) > 2 and not any(row[2:]) and _has_number(row)
        if len(_texts(row)) > 1 and not is_detail:
            return index
        if len(_texts(row)) == 1 and not row[0] and len(row) == 2:
            return index
    return len(rows)


def as_markdown(rows: Rows, *, has_header: bool | None = None) -> str:
    """`has_header` is what the file says, if it has a way to."""
    if sum(len(cell) + 1 for row in rows for cell in row) > MAX_TEXT_BYTES * 2:
        raise ValueError(TOO_LARGE)
    rows = trimmed([[" ".join(cell.split()) for cell in row] for row in rows])
    start = header_index(rows)
    above = [_paragraph(row) for row in rows[:start]]
    if start == len(rows):
        return "\n\n".join(above)
    header, body = _header(rows[start:], has_header)
    notes = [row for row in body if _is_note(row)]
    header, body = _with_sections(header, [row for row in body if not _is_note(row)])
    if not body:
        return "\n\n".join([*above, *map(_paragraph, [header, *notes])])
    order = _labels_first(body)
    lines = (_line([row[at] for at in order]) for row in [header, ["---"] * len(header), *body])
    return "\n\n".join([*above, "\n".join(lines), *map(_paragraph, notes)])


def _header(rows: Rows, has_header: bool | None) -> tuple[list[str], Rows]:
    if has_header is False or (has_header is None and _is_data(rows[0])):
        return [""] * len(rows[0]), rows
    header, at = rows[0], 1
    while at + 1 < len(rows) and _names_groups(rows[at - 1], rows[at]):
        pairs = zip(_carried_right(header), rows[at], strict=True)
        header = [
            group if group.endswith(own) else f"{group} {own}".strip() for group, own in pairs
        ]
        at += 1
    return header, rows[at:]


def _is_data(row: list[str]) -> bool:
    """As in a list of fees, which has a name and a value in each row and no header."""
    if len(row) == 2 and row[1][:1].isdigit():
        return not YEAR.match(row[1])
    numbers = [cell for cell in row[1:] if _has_number([cell])]
    return bool(numbers) and all(map(AMOUNT.search, numbers))


def _names_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether some cell of `upper` covers several names in `lower`."""
    if len(_texts(lower)) < 2 or any(AMOUNT.search(cell) or cell.isdigit() for cell in lower):
        return False
    return any(
        left and right in (left, "") and lower[at] and lower[at + 1]
        for at, (left, right) in enumerate(pairwise(upper))
        if at or not right
    )


def _carried_right(row: list[str]) -> Iterator[str]:
    last = ""
    for cell in row:
        yield (last := cell or last)


def is_label(text: str) -> bool:
    is_short = 0 < len(text.split()) <= MAX_LABEL_WORDS
    return is_short and not (text.endswith(".") or AMOUNT.search(text))


def _is_note(row: list[str]) -> bool:
    return _texts(row) == [row[0]] and not is_label(row[0])


def _with_sections(header: list[str], body: Rows) -> tuple[list[str], Rows]:
    """A row that holds only a name, such as a plan's, labels the rows below it."""

    def is_section(row: list[str]) -> bool:
        return _texts(row) == [row[0]] and (bool(row[1]) or _texts(body[0]) == [body[0][0]])

    if not any(map(is_section, body)) or all(map(is_section, body)):
        return header, body
    section, labelled = "", []
    for row in body:
        if is_section(row):
            section = row[0]
        else:
            labelled.append([section, *row])
    return ["", *header], labelled


def _labels_first(body: Rows) -> list[int]:
    """The order of the columns. A row is known by its leading cells, which must not be amounts."""
    columns = list(range(len(body[0])))
    if all(AMOUNT.search(row[0]) for row in body):
        columns.sort(key=lambda at: _has_number([row[at] for row in body]))
    return columns


def _texts(row: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, row)))


def _has_number(cells: list[str]) -> bool:
    return any(re.search(r"\d", cell) for cell in cells)


def _paragraph(row: list[str]) -> str:
    return " ".join(_texts(row)).lstrip("# ")


def _line(cells: list[str]) -> str:
    return "| {} |".format(" | ".join(cell.replace("|", r"\|") for cell in cells))
