"""Streams the values of a JSON file: its lines, or the items of its list."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

from detection_logs.bodies import parse_json
from detection_logs.importers.files.entries import Unreadable
from grounding.limits import MAX_BODY_BYTES, MAX_DEPTH

CHUNK = 1024 * 1024
# Text that is copied from a chat or a README comes with its fence and comments.
COMMENT = re.compile(r"(?:```|//|#).*")
SPACE = re.compile(rf"(?:[\s\ufeff]+|{COMMENT.pattern})*+")
TOO_LONG = "A line or an item may take at most 16 MiB."


class Value(NamedTuple):
    line: int
    text: str
    value: Any = None
    problem: str = ""


def first_line(file: TextIO) -> str:
    return SPACE.sub("", file.read(65_536), count=1).partition("\n")[0].strip()


def lines(file: TextIO) -> Iterator[Value]:
    """A broken line costs only itself, and one over the limit is never held whole."""
    number = 0
    while line := file.readline(MAX_BODY_BYTES + 1):
        number += 1
        if len(line) > MAX_BODY_BYTES:
            while line and not line.endswith("\n"):
                line = file.readline(CHUNK)
            yield Value(number, "", problem=TOO_LONG)
        # Joined files keep their byte-order marks.
        elif (line := line.lstrip("\ufeff").strip().rstrip(",")) and not COMMENT.match(line):
            try:
                yield Value(number, line, parse_json(line))
            except ValueError as error:
                yield Value(number, line, problem=str(error))


def document(file: TextIO, is_message: Callable[[Any], bool]) -> Iterator[Value]:
    """Each value of the file, and of a list each item, unless the list is one conversation."""
    reader = _Reader(file)
    while first := reader.peek():
        if first != "[" or is_message(reader.first_item()):
            yield reader.take()
            continue
        reader.skip(1)
        while reader.peek() != "]":
            yield reader.take()
            if reader.peek() == ",":
                reader.skip(1)
            elif reader.peek() != "]":
                message = "This is not readable JSON: an item is followed by neither , nor ]."
                raise Unreadable(message, reader.line)
        reader.skip(1)


class _Reader:
    def __init__(self, file: TextIO) -> None:
        self.file, self.text, self.at, self.line = file, "", 0, 1

    def peek(self) -> str:
        """The next character that is not a space, or none at the end."""
        while True:
            self.skip(self._space(0))
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def skip(self, length: int) -> None:
        self.line += self.text.count("\n", self.at, self.at + length)
        self.at += length

    def first_item(self) -> Any:
        while self.at + (start := 1 + self._space(1)) == len(self.text):
            if start > MAX_BODY_BYTES or not self._read_more():
                break
        return None if self.text.startswith("]", self.at + start) else self._decode(start)[0]

    def take(self) -> Value:
        value, length = self._decode(0)
        taken = Value(self.line, self.text[self.at : self.at + length], value)
        self.skip(length)
        return taken

    def _space(self, start: int) -> int:
        found = SPACE.match(self.text, self.at + start)
        return len(found[0]) if found else 0

    def _decode(self, start: int) -> tuple[Any, int]:
        while True:
            try:
                value, end = json.JSONDecoder().raw_decode(self.text, self.at + start)
                return value, end - self.at
            except RecursionError:
                raise Unreadable(
                    f"JSON may be nested at most {MAX_DEPTH} deep.", self.line
                ) from None
            except ValueError as error:  # Until more is read, a cut value looks like a broken one.
                line = self.line + self.text.count("\n", self.at, getattr(error, "pos", self.at))
                too_long = len(self.text) - self.at > MAX_BODY_BYTES
                if too_long or not self._read_more():
                    cause = f"This is not readable JSON: {getattr(error, 'msg', error)}."
                    limit = f" {TOO_LONG}" if too_long else ""
                    raise Unreadable(f"{cause}{limit} The rest was not read.", line) from None

    def _read_more(self) -> bool:
        more = self.file.read(max(CHUNK, len(self.text) - self.at))
        self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)
