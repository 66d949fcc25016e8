"""Reads the values of a JSON text in place, so that they can be changed without moving."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# A string may lack its closing quote, since a payload that was cut short is masked too.
TOKEN = re.compile(
    r'"(?P<string>(?:[^"\\]++|\\.)*+)"?(?P<is_key>\s*+:)?|(?P<number>-?[0-9][0-9.eE+-]*)|[][{}]'
)
ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
MAX_KEYS = 6
"""Of those that lead to a value, only the innermost can say what it is."""


class Scalar(NamedTuple):
    start: int
    written: str
    """A string's characters between its quotes, with escapes as written, or a number."""
    quoted: bool
    keys: tuple[str, ...] | None
    """Those that lead to it, outermost first. None if it is a key itself."""
    fields: list["Scalar"]
    """The values of the object that holds it."""

    @property
    def text(self) -> str:
        return ESCAPE.sub(_unescaped, self.written) if "\\" in self.written else self.written

    @property
    def places(self) -> Sequence[int]:
        """Where each character of `text` begins in `written`, and where the last one ends."""
        if "\\" not in self.written:
            return range(len(self.written) + 1)
        inside = {at for m in ESCAPE.finditer(self.written) for at in range(m.start() + 1, m.end())}
        return [at for at in range(len(self.written) + 1) if at not in inside]


def is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def scalars(text: str, keys: tuple[str, ...] = ()) -> Iterator[Scalar]:
    """Every key, string and number of a JSON text, which stands under `keys`."""
    outer: list[tuple[tuple[str, ...], tuple[str, ...], list[Scalar]]] = []
    within, fields = keys, list[Scalar]()
    for match in TOKEN.finditer(text):
        if match.lastgroup == "is_key":
            keys = (*within[1 - MAX_KEYS :], match["string"])
            yield Scalar(match.start("string"), match["string"], True, None, fields)
        elif kind := match.lastgroup:
            fields.append(Scalar(match.start(kind), match[kind], kind == "string", keys, fields))
            yield fields[-1]
        elif match[0] in "[{":
            outer.append((keys, within, fields))
            within, fields = keys, fields if match[0] == "[" else []
        elif outer:
            keys, within, fields = outer.pop()


def without_escapes(text: str) -> str:
    r"""Spaces in place of escapes, so that the `n` of `\n` is not read as a letter.

    A quote stays, or the numbers of a quoted list would run together as one.
    """
    return ESCAPE.sub(lambda match: ' "' if match[0] == '\\"' else " " * len(match[0]), text)


def _unescaped(escape: re.Match[str]) -> str:
    if len(escape[0]) == 6:
        character = chr(int(escape[0][2:], 16))
        return "\ufffd" if "\ud800" <= character <= "\udfff" else character
    return {"n": "\n", "t": "\t", "r": " ", "b": " ", "f": " "}.get(escape[0][1], escape[0][1])
