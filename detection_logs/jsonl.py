"""Streams a JSON Lines file of calls, lone verdicts and lone labels into the write path."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from detection_logs.bodies import parse_json
from detection_logs.writing import write_raw
from grounding.limits import MAX_BODY_BYTES

BATCH_LINES = 500
BATCH_CHARACTERS = 2_000_000


class BadLine(NamedTuple):
    line: int
    field: str
    message: str


@dataclass
class Outcome:
    stored: int
    unchanged: int
    refused: list[BadLine]


def ingest_lines(file: IO[bytes], sender: str) -> Iterator[Outcome]:
    """Store the file a batch at a time. Raises UnicodeDecodeError if it is not UTF-8."""
    raws: dict[int, Any] = {}
    unreadable: list[BadLine] = []
    size = 0
    for number, line in enumerate(_lines(file), start=1):
        if line is None:
            unreadable.append(BadLine(number, "", "A line may take at most 16 MiB."))
        elif line.strip():
            size += len(line)
            try:
                raws[number] = parse_json(line)
            except ValueError as error:
                unreadable.append(BadLine(number, "", str(error)))
        if len(raws) + len(unreadable) >= BATCH_LINES or size >= BATCH_CHARACTERS:
            yield _store(raws, unreadable, sender)
            raws, unreadable, size = {}, [], 0
    yield _store(raws, unreadable, sender)


def _lines(file: IO[bytes]) -> Iterator[str | None]:
    """None stands for a line over the limit, which is never held whole."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig")  # type: ignore[type-var]
    while line := text.readline(MAX_BODY_BYTES + 1):
        if len(line) <= MAX_BODY_BYTES:
            yield line
            continue
        while line and not line.endswith("\n"):
            line = text.readline(MAX_BODY_BYTES)
        yield None
    text.detach()


def _store(raws: dict[int, Any], unreadable: list[BadLine], sender: str) -> Outcome:
    report = write_raw(list(raws.values()), sender=sender)
    numbers = list(raws)
    refused = [BadLine(numbers[item], field, message) for item, field, message in report.errors]
    return Outcome(report.stored, report.unchanged, sorted(unreadable + refused))
