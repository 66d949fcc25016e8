"""Reads a date in any common spelling, and writes another day in the same spelling."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grounding.personal.digits import ENGLISH, joined, runs
from grounding.personal.pieces import Edit, cased_like

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_FIRST_NINE = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
ORDINALS = (
    *_FIRST_NINE,
    *("tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"),
    *("seventeenth", "eighteenth", "nineteenth", "twentieth"),
    *(f"twenty-{word}" for word in _FIRST_NINE),
    *("thirtieth", "thirty-first"),
)
SHORT_MONTHS = [month[:3] for month in MONTHS]

_MONTH = rf"(?P<month>{'|'.join([*MONTHS, 'sept', *SHORT_MONTHS])})\b\.?"
_DAY = rf"(?P<day>\d\d?(?:st|nd|rd|th)?|{'|'.join(ORDINALS).replace('-', '[ -]')})\b"
_NUMBER = "|".join(ENGLISH)
_YEAR = rf"(?:,? (?P<year>\d{{4}}|(?:nineteen|twenty|two)(?:[ -](?:{_NUMBER})\b){{1,3}}))?"
SPELLINGS = [
    re.compile(rf"\b{spelling}(?!\d)", re.IGNORECASE | re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?P<month>0?[1-9]|1[0-2])[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4}|\d\d)",
        r"(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4}|\d\d)",
        rf"{_MONTH} (?:the )?{_DAY}{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}{_YEAR}",
    )
]

Day = tuple[int, int]
"""A month, and a day of it."""


class Date(NamedTuple):
    match: re.Match[str]
    day: Day
    year: str
    """The last two digits, which is all that some spellings give; empty if none is given."""

    def moved_to(self, day: Day) -> list[Edit]:
        return [
            Edit(*self.match.span("month"), _month_like(self.match["month"], day[0])),
            Edit(*self.match.span("day"), _day_like(self.match["day"], day[1])),
        ]


def dates(text: str, start: int = 0, end: int | None = None) -> Iterator[Date]:
    for spelling in SPELLINGS:
        for match in spelling.finditer(text, start, len(text) if end is None else end):
            month, day = _month(match["month"].lower()), _day(match["day"].lower())
            if 1 <= month <= 12 and 1 <= day <= 31:
                year = "".join(joined(run) for run in runs(match["year"] or ""))
                yield Date(match, (month, day), year[-2:])


def _month(written: str) -> int:
    return int(written) if written.isdigit() else SHORT_MONTHS.index(written[:3]) + 1


def _day(written: str) -> int:
    if written[0].isdigit():
        return int(written.rstrip("stndrh"))
    return ORDINALS.index(written.replace(" ", "-")) + 1


def _month_like(model: str, month: int) -> str:
    if model.isdigit():
        return str(month).zfill(len(model))
    names = MONTHS if model.lower() in MONTHS else SHORT_MONTHS
    return cased_like(model, names[month - 1])


def _day_like(model: str, day: int) -> str:
    if model.isdigit():
        return str(day).zfill(len(model))
    ordinal = ORDINALS[day - 1]
    return f"{day}{ordinal[-2:]}" if model[0].isdigit() else cased_like(model, ordinal)
