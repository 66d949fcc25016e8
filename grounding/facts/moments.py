"""Readers of clock times and calendar days."""

import re
from datetime import datetime
from functools import lru_cache

from dateutil import parser

from grounding.facts.amounts import UNIT
from grounding.facts.fact import Fact, FactKind
from grounding.facts.numerals import JOIN

HALF_DAY = 720
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
RELATIVE_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}

_PERIOD = (
    r"(?: ?(?P<half>[ap])(?:\. ?m\b\.?| ?m\b)"
    r"|(?: in the| this| at| tomorrow)? (?P<part>morning|afternoon|evening|tonight|(?<=at )night"
    r"|noon|midnight)\b(?! [a-z]+s\b))"
)
CLOCK = re.compile(
    rf"(?:(?:a )?(?P<offset>half|quarter|\d\d?(?= (?:minutes )?past)|\d\d?(?= minutes to))"
    r"(?: minutes)? (?P<side>past|after|to|till) )?"
    rf"(?P<hour>[012]?\d)(?:(?P<mark>[:.{JOIN} ])(?P<minute>[0-5]\d|(?<=:)0)"
    r"(?::[0-5]\d(?:\.\d+)?)?)?"
    rf"(?![\d{JOIN}])(?P<oclock> o['’ ]?clock)?{_PERIOD}?(?P<zone>Z\b|[+-]\d\d:\d\d(?<=:[03]0))?",
    re.IGNORECASE,
)
NAMED_HOUR = re.compile(r"(noon|midday|midnight)\b", re.IGNORECASE)

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|(?-i:Mar)|march|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = rf"[0-3]?\d(?:st|nd|rd|th)?\b(?![:{JOIN}]\d| ?[ap]\.?m\b)"
_YEAR = rf"(?:19|20){JOIN}?\d\d\b(?!:)"
DATE = re.compile(
    rf"{MONTH}\.? (?:the )?{_DAY}(?:,? {_YEAR})?|{_DAY} (?:of )?(?!(?-i:may) [a-z]){MONTH}"
    rf"(?:,? {_YEAR})?|{MONTH},? (?:of )?{_YEAR}"
    r"|(?P<numeric>[0-3]?\d(?:/[0-3]?\d/(?:\d{4}|\d\d)|[.-][0-3]?\d[.-]\d{4}))\b",
    re.IGNORECASE,
)
ISO_DATE = re.compile(r"(\d{4})[-/]([01]\d)[-/]([0-3]\d)(?!\d)")
DAY_OF_MONTH = re.compile(
    r"(?<=the )([0-3]?\d)(?:st|nd|rd|th)\b(?= ?(?:[.,;!]|$|(?:at|and|to|through|or|from)\b))"
)
DAY_NAME = re.compile(rf"({'|'.join([*WEEKDAYS, *RELATIVE_DAYS])})s?\b", re.IGNORECASE)


def read_time(text: str, start: int) -> Fact | None:
    if named := NAMED_HOUR.match(text, start):
        minutes = 0 if named[1].lower() == "midnight" else HALF_DAY
        return Fact(FactKind.TIME, minutes, start=start, end=named.end())
    clock = CLOCK.match(text, start)
    if not clock or int(clock["hour"]) > 24:
        return None
    period = (clock["half"] or clock["part"] or "").lower()
    if not (period or clock["oclock"]) and not _is_bare_time(clock):
        return None
    first, *others = (float((hour * 60 + _minutes(clock)) % 1440) for hour in _hours(clock, period))
    # Only a timestamp has an offset: in "09:00-17:00" the second time is no zone.
    stamped = clock["zone"] and text[start - 1 : start] == "T"
    end = clock.end() if stamped or not clock["zone"] else clock.start("zone")
    return Fact(FactKind.TIME, first, start=start, end=end, others=tuple(others))


def _is_bare_time(clock: re.Match[str]) -> bool:
    if clock["offset"]:
        return not UNIT.match(clock.string, clock.end())
    return clock["mark"] == ":"


def _hours(clock: re.Match[str], period: str) -> list[int]:
    hour = int(clock["hour"])
    if hour > 12 or (not period and clock["hour"].startswith("0")):
        return [hour]
    if not period:
        return [hour, hour + 12]
    at_night = period in ("night", "tonight", "midnight") and hour % 12 < 5
    return [hour % 12 if at_night or period in ("a", "morning") else hour % 12 + 12]


def _minutes(clock: re.Match[str]) -> int:
    if not clock["offset"]:
        return int(clock["minute"] or 0)
    offset = {"half": 30, "quarter": 15}.get(clock["offset"].lower()) or int(clock["offset"])
    return offset if clock["side"].lower() in ("past", "after") else -offset


def read_date(text: str, start: int) -> Fact | None:
    if iso := ISO_DATE.match(text, start):
        return Fact(FactKind.DATE, "-".join(iso.groups()), start=start, end=iso.end())
    if said := DATE.match(text, start):
        words = said[0].replace(JOIN, "").lower().replace("the ", "")
        orders = (False, True) if said["numeric"] else (False,)
        readings = dict.fromkeys(filter(None, (_parse(words, order) for order in orders)))
        if readings:
            first, *others = readings
            return Fact(FactKind.DATE, first, start=start, end=said.end(), others=tuple(others))
    # "The first" and "the second" are more often picked from a list than from a calendar.
    if (day := DAY_OF_MONTH.match(text, start)) and 3 < int(day[1]) <= 31:
        return Fact(FactKind.DATE, f"????-??-{int(day[1]):02}", start=start, end=day.end())
    return None


@lru_cache(maxsize=1024)
def _parse(words: str, day_first: bool) -> str | None:
    """Parse against two defaults: a part in which the results differ was not said."""
    try:
        one, other = (
            parser.parse(words, default=datetime(year, 1, day), dayfirst=day_first)  # noqa: DTZ001
            for year, day in ((2000, 1), (2004, 2))
        )
    except ValueError:
        return None
    year = f"{one.year:04}" if one.year == other.year else "????"
    day = f"{one.day:02}" if one.day == other.day else "??"
    return f"{year}-{one.month:02}-{day}"


def read_day_name(text: str, start: int) -> Fact | None:
    said = DAY_NAME.match(text, start)
    name = said[1].lower() if said else ""
    if said and name in WEEKDAYS:
        return Fact(FactKind.WEEKDAY, WEEKDAYS.index(name), start=start, end=said.end())
    if said and name in RELATIVE_DAYS:
        return Fact(FactKind.RELATIVE_DAY, RELATIVE_DAYS[name], start=start, end=said.end())
    return None


def same_date(one: str, other: str) -> bool:
    return all(a == b or "?" in (a, b) for a, b in zip(one, other, strict=True))
