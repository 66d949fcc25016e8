"""Reads runs of digits, typed ("4111-1111") or spoken ("four one double one, eleven eleven")."""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

ONES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TEENS = (
    *("ten", "eleven", "twelve", "thirteen", "fourteen"),
    *("fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
DIGITS_OF = {
    **{word: str(value) for value, word in enumerate(ONES + TEENS)},
    **{word: f"{value}0" for value, word in enumerate(TENS, start=2)},
    "oh": "0",
    "hundred": "00",
    "thousand": "000",
}
REPEATS = {"double": 2, "triple": 3}

NUMBER_WORD = "|".join([*DIGITS_OF, *REPEATS])
_ONE_TO_NINE = "|".join(ONES[1:])
GROUP = re.compile(
    rf"""[0-9]+ | \b(?=[zotfsendh])(?:
        (?P<repeat>double|triple)[ -](?P<repeated>oh|zero|{_ONE_TO_NINE})
      | (?P<tens>{"|".join(TENS)})[ -](?P<unit>{_ONE_TO_NINE})
      | (?P<word>{"|".join(DIGITS_OF)})
    )\b""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_PAUSE = r"[\s,.…()\-‐-―]"
_FILLER = "uh|um|er|dash|hyphen"
GAP = re.compile(rf"{_PAUSE}{{1,6}}(?:(?:{_FILLER}){_PAUSE}{{1,6}}){{0,2}}", re.I)


class Group(NamedTuple):
    """Digits written or said as one: "4111", "four", "forty one" or "double one"."""

    start: int
    end: int
    digits: str
    spoken: bool


def runs(text: str) -> Iterator[list[Group]]:
    """Each stretch of groups with nothing but pauses between them."""
    run: list[Group] = []
    for match in GROUP.finditer(text):
        if run and not GAP.fullmatch(text, run[-1].end, match.start()):
            yield run
            run = []
        run.append(Group(*match.span(), _digits(match), spoken=match.lastgroup is not None))
    if run:
        yield run


def joined(groups: Sequence[Group]) -> str:
    return "".join([group.digits for group in groups])


def _digits(match: re.Match[str]) -> str:
    if match.lastgroup is None:
        return match[0]
    if match["repeat"]:
        return DIGITS_OF[match["repeated"].lower()] * REPEATS[match["repeat"].lower()]
    if match["tens"]:
        return DIGITS_OF[match["tens"].lower()][0] + DIGITS_OF[match["unit"].lower()]
    return DIGITS_OF[match["word"].lower()]


def _shape_of(character: str) -> str:
    if character in string.digits:
        return "0"
    if character in string.ascii_letters:
        return character.lower()
    return "\t" if character in ':/$"' else " "  # A tab ends a word, and is no pause.


_SHAPES = "".join(_shape_of(chr(byte)) for byte in range(256)).encode()
_PAUSES = bytes(byte for byte in range(256) if _SHAPES[byte] == ord(" "))
_ESCAPE = re.compile(rb"\\(?:u....|.)")
_SAID = frozenset(f"{NUMBER_WORD}|{_FILLER}".encode().split(b"|"))
_SAID_IN_A_ROW = re.compile(
    rf"\s(?=[zotfsendhu])(?:{NUMBER_WORD}|{_FILLER}) +(?:0|(?:{NUMBER_WORD}|{_FILLER})\b)".encode()
)


def may_hold(text: str, length: int) -> bool:
    """False when no run can have `length` digits. This spares most texts the cost of `runs`."""
    plain = text.encode("ascii", "replace")
    if "\\" in text:
        plain = _ESCAPE.sub(b" ", plain)
    if b"0" * length in plain.translate(_SHAPES, _PAUSES):
        return True
    shape = plain.translate(_SHAPES)
    if _SAID.isdisjoint(shape.split()):
        return False
    return _SAID_IN_A_ROW.search(b" " + shape) is not None
