"""Reads the values of a JSON text in place, so that they can be changed without moving."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

SCALAR = re.compile(
    r'"(?P<string>(?:[^"\\]++|\\.)*+)"(?P<is_key>\s*:)?|-?[0-9][0-9.eE+-]*|(?P<closes>\})'
)
ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")


class Scalar(NamedTuple):
    start: int
    text: str
    """A string's characters between its quotes, with escapes as written, or a number."""
    quoted: bool
    key: str


def is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def scalars(text: str) -> Iterator[Scalar]:
    """Every key, string and number of a valid JSON text. A value comes with its key."""
    key = ""
    for match in SCALAR.finditer(text):
        if match["closes"]:
            key = ""
        elif match["is_key"]:
            key = match["string"]
            yield Scalar(match.start("string"), key, True, "")
        elif match["string"] is not None:
            yield Scalar(match.start("string"), match["string"], True, key)
        else:
            yield Scalar(match.start(), match[0], False, key)


def without_escapes(text: str) -> str:
    r"""Spaces in place of escapes, so that the `n` of `\n` is not read as a letter."""
    return ESCAPE.sub(lambda match: " " * len(match[0]), text)
