"""Find the facts in a text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from grounding.facts.amounts import read_amount, read_length_in_words
from grounding.facts.codes import NATO, read_phone, read_spelt_code, read_written_code
from grounding.facts.fact import AMOUNTS, Fact, FactKind
from grounding.facts.moments import (
    HALF_DAY,
    MONTH,
    RELATIVE_DAYS,
    WEEKDAYS,
    read_date,
    read_day_name,
    read_time,
)
from grounding.facts.numerals import Numerals

Reader = Callable[[str, int], Fact | None]

# The readers are tried only where a fact can begin, and only those that could read one there.
BEGINNING = re.compile(
    r"(?P<sign>[$€£¥₹]|[+(](?=\d)|(?<![\w.])\.(?=\d))|(?<=\d)T(?=\d\d:)(?P<stamp>)"
    r"|(?<![^\W_])(?:(?P<digit>\d)|(?P<letter>[A-Z](?=[ ,-])(?! [a-z]{2,}+(?<!dash)(?<!as) ))"
    r"|(?P<code>[A-Za-z](?=[A-Za-z_.+-]{0,40}+[\d@]|[\w-]{0,40}+(?:\.[a-z]{2}|://)))"
    r"|(?P<currency>USD|EUR|GBP|CAD|AUD|CHF|INR|JPY)"
    rf"|(?i:(?P<day>{MONTH}|{'|'.join([*WEEKDAYS, *RELATIVE_DAYS])})"
    r"|(?P<phrase>noon|midday|midnight|half|quarter"
    r"|an? (?:full |whole )?(?:hour|week|month|year|half|quarter))"
    rf"|(?P<nato>{NATO})\b))",
    re.ASCII,
)
READERS: dict[str | None, tuple[Reader, ...]] = {
    "sign": (read_phone, read_amount),
    "stamp": (read_time,),
    "digit": (read_date, read_time, read_spelt_code, read_phone, read_written_code, read_amount),
    "letter": (read_spelt_code, read_written_code),
    "code": (read_amount, read_written_code),
    "currency": (read_amount,),
    "day": (read_date, read_day_name, read_spelt_code),
    "phrase": (read_time, read_length_in_words),
    "nato": (read_spelt_code,),
}
LIST_MARK = re.compile(r"(?m)^[ \t*#>-]{0,12}\(?(\d{1,2})[.)](?=[ *])")
RANGE = re.compile(r" ?[-–—] ?| (?:to|through|or) ")
RATED = re.compile(r"\b(?:rat(?:ed|ing|es? (?:it|us|them))|scor(?:e[ds]?|ing))\b[a-z :]{0,12}$")


def extract(text: str) -> list[Fact]:
    """Every price, quantity, time, date, duration, phone number, code and rating, in order."""
    numerals = Numerals(text)
    facts = []
    for fact in _share_units(list(_read(numerals.text)), numerals.text):
        start, end = numerals.source_span(fact.start, fact.end)
        kind = FactKind.RATING if _is_rating(fact, numerals.text) else fact.kind
        unit = "" if kind == FactKind.RATING else fact.unit
        facts.append(
            Fact(kind, fact.value, unit, text[start:end], start, end, fact.scale, fact.others)
        )
    return facts


def _read(text: str) -> Iterator[Fact]:
    list_marks = {mark.start(1) for mark in LIST_MARK.finditer(text)}
    position = 0
    while beginning := BEGINNING.search(text, position):
        start = beginning.end() if beginning.lastgroup == "stamp" else beginning.start()
        readers = () if start in list_marks else READERS[beginning.lastgroup]
        fact = next(filter(None, (read(text, start) for read in readers)), None)
        if fact:
            yield fact
        position = fact.end if fact else start + 1


def _is_rating(fact: Fact, text: str) -> bool:
    if fact.kind != FactKind.NUMBER or fact.numbers[0] > 10:
        return False
    return bool(RATED.search(text[max(0, fact.start - 30) : fact.start].lower()))


def _share_units(facts: list[Fact], text: str) -> list[Fact]:
    """Give both ends of a range the unit that only one of them states: "5 to 7 days"."""
    for position, (low, high) in enumerate(pairwise(list(facts))):
        between = text[low.end : high.start]
        opened = text[max(0, low.start - 8) : low.start].lower() == "between "
        if not (RANGE.fullmatch(between) or (opened and between == " and ")):
            continue
        if low.kind == FactKind.NUMBER and high.kind == FactKind.TIME:
            facts[position] = as_time(low) or low
        elif low.kind == FactKind.NUMBER and high.kind in AMOUNTS:
            facts[position] = _in_unit_of(low, high)
        elif low.kind == FactKind.MONEY and high.kind == FactKind.NUMBER and not high.unit:
            facts[position + 1] = _in_unit_of(high, low)
    return facts


def _in_unit_of(number: Fact, other: Fact) -> Fact:
    value, *others = (round(value * other.scale, 6) for value in number.numbers)
    return replace(other, value=value, others=tuple(others), start=number.start, end=number.end)


def as_time(number: Fact) -> Fact | None:
    """A bare "nine" or "two forty-five" as a time, in either half of the day."""
    value = number.numbers[0]
    hour, minute = divmod(value, 100) if number.others else (value, 0)
    if not (value % 1 == 0 and 1 <= hour <= 24 and minute < 60):
        return None
    minutes = (hour * 60 + minute) % 1440
    others = ((minutes + HALF_DAY) % 1440,) if hour <= 12 else ()
    return replace(number, kind=FactKind.TIME, value=minutes, unit="", others=others)
