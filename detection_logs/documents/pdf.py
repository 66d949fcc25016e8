"""A PDF's paragraphs and tables, worked out from where its words and lines are drawn."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from typing import Any, NamedTuple

import pdfplumber

from detection_logs.documents import tables
from grounding.limits import MAX_TEXT_BYTES

# In heights of a line. Justified text stretches a space to less than a column's gap.
SPACE = 0.15
COLUMN_GAP = 1.2
PARAGRAPH_GAP = 0.6
LIST_MARK = re.compile(r"[^\w$£€]|\w{1,2}[.)]|\d+(\.\d+)+")


class Run(NamedTuple):
    """Words that stand together on one line."""

    text: str
    left: float
    right: float
    top: float
    bottom: float


Block = str | tables.Rows


def from_pdf(data: bytes) -> str:
    blocks: list[Block] = []
    length = 0
    with pdfplumber.open(BytesIO(data)) as pdf:
        for page in pdf.pages:
            found = list(_blocks(page))
            if (length := length + len(page.chars)) > MAX_TEXT_BYTES:
                raise ValueError(
                    f"its text is over the limit of {MAX_TEXT_BYTES:,} bytes; split it"
                )
            page.close()
            _append(blocks, found)
    if not blocks:
        raise ValueError("it holds no text; if it is a scan, run OCR on it first")
    return "\n\n".join(
        each if isinstance(each, str) else tables.as_markdown(each) for each in blocks
    )


def _append(blocks: list[Block], page: list[Block]) -> None:
    """A table may go on from the page before, with or without its header again."""
    match blocks[-1:], page[:1]:
        case [list(before)], [list(after)] if len(before[0]) == len(after[0]):
            before += after[after[0] == before[0] :]
            page = page[1:]
    blocks += page


def _blocks(page: Any) -> Iterator[Block]:
    """In the order in which they were drawn, which keeps the columns of a page apart."""
    ruled = [table for table in page.find_tables() if min(len(table.rows), len(table.columns)) > 1]
    boxes = [table.bbox for table in ruled]
    words = page.extract_words(use_text_flow=True, x_tolerance_ratio=SPACE)
    shown = set()
    for at, inside in groupby(words, lambda word: _box_of(word, boxes)):
        if at is None:
            yield from _text_blocks(_lines(list(inside)))
        elif at not in shown:
            shown.add(at)
            yield _ruled_rows(ruled[at])


def _box_of(word: dict[str, Any], boxes: list[tuple[float, ...]]) -> int | None:
    x, y = (word["x0"] + word["x1"]) / 2, (word["top"] + word["bottom"]) / 2
    return next((at for at, b in enumerate(boxes) if b[0] <= x < b[2] and b[1] <= y < b[3]), None)


def _ruled_rows(table: Any) -> tables.Rows:
    lefts = sorted({cell[0] for cell in table.cells})
    tops = sorted({cell[1] for cell in table.cells})
    rows = [[""] * len(lefts) for _ in tops]
    for row, texts in zip(table.rows, table.extract(x_tolerance_ratio=SPACE), strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            for y in (y for y, top in enumerate(tops) if cell and cell[1] <= top < cell[3]):
                for x in (x for x, left in enumerate(lefts) if cell[0] <= left < cell[2]):
                    rows[y][x] = text or ""
    return rows


def _lines(words: list[dict[str, Any]]) -> list[list[Run]]:
    lines: list[list[Run]] = []
    for each in words:
        word = Run(each["text"], each["x0"], each["x1"], each["top"], each["bottom"])
        last, height = lines[-1][-1] if lines else None, word.bottom - word.top
        if not last or abs(word.bottom - last.bottom) > height / 2 or word.left < last.left:
            lines.append([word])
        elif word.left - last.right > COLUMN_GAP * height and not (
            len(lines[-1]) == 1 and LIST_MARK.fullmatch(last.text)
        ):
            lines[-1].append(word)
        else:
            lines[-1][-1] = last._replace(text=f"{last.text} {word.text}", right=word.right)
    return lines


def _text_blocks(lines: list[list[Run]]) -> Iterator[Block]:
    """Lines whose gaps stand above each other are a table with no rules."""
    for has_gaps, group in groupby(lines, lambda line: len(line) > 1):
        part = list(group)
        if has_gaps and len(part) > 1 and len(edges := _column_edges(part)) > 1:
            yield [[_within(line, *edge) for edge in edges] for line in part]
        else:
            yield _paragraphs(part)


def _column_edges(lines: list[list[Run]]) -> list[tuple[float, float]]:
    edges: list[tuple[float, float]] = []
    for left, right in sorted((run.left, run.right) for line in lines for run in line):
        if edges and left <= edges[-1][1]:
            left, right = edges[-1][0], max(right, edges.pop()[1])
        edges.append((left, right))
    return edges


def _within(line: list[Run], left: float, right: float) -> str:
    return " ".join(run.text for run in line if left <= run.left <= right)


def _paragraphs(lines: list[list[Run]]) -> str:
    parts, bottom = [], None
    for line in lines:
        first = line[0]
        if bottom is not None:
            is_apart = first.top - bottom > PARAGRAPH_GAP * (first.bottom - first.top)
            parts.append("\n\n" if is_apart else "\n")
        parts.append(" ".join(run.text for run in line))
        bottom = first.bottom
    return "".join(parts)
