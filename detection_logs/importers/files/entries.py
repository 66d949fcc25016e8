"""What the readers of files produce."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, TextIO

from detection_logs.importers.otlp.records import Record
from detection_logs.importers.transcript import Raw
from detection_logs.write_path import Refused

UNDECODED = re.compile("[\udc80-\udcff]")
NOT_DECODED = (
    "This is not {} text. Save the file as UTF-8, or give its encoding, such as --encoding cp1252."
)
NOT_AS_GIVEN = (
    "This is not {} text, or the file begins with a byte-order mark, which overrules --encoding. "
    "Give another encoding, or retype the characters and save the file as UTF-8."
)


class Unreadable(Exception):
    """The file cannot be read from this line on."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Entry:
    """One line, value or row. With neither an item nor a refusal, it has nothing to store."""

    line: int
    source: str | Sequence[str]
    """As it stood in the file: JSON text, or cells."""
    item: Raw | None = None
    refused: Refused | None = None
    header: Sequence[str] = ()
    fields: Sequence[str] = ()
    """What we call each column of `header`. Empty for one that is not read."""
    sheet: str = ""
    from_platform: bool = False
    record: Record | None = None
    """In place of an item, where it has to be fitted onto what is stored."""

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, str) else sum(map(len, self.source))


@contextmanager
def as_text(file: IO[bytes], encoding: str) -> Iterator[TextIO]:
    """From its start. Bytes that do not decode match `UNDECODED`, so their row can be named."""
    from bs4.dammit import EncodingDetector

    file.seek(0)
    rest, marked = EncodingDetector.strip_byte_order_mark(start := file.read(4))
    file.seek(len(start) - len(rest))
    text = io.TextIOWrapper(file, marked or encoding or "utf-8", "surrogateescape")
    try:
        yield text
    except UnicodeError:
        raise Unreadable(NOT_DECODED.format(text.encoding)) from None
    finally:
        text.detach()


def require_decoded(text: str, encoding: str) -> None:
    if not text.isascii() and UNDECODED.search(text):
        raise Refused(
            "", NOT_AS_GIVEN.format(encoding) if encoding else NOT_DECODED.format("UTF-8")
        )
