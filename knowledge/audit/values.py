"""What a statement gives as a value, and when two values can both be true."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

from grounding.facts import Fact, FactKind, extract
from grounding.text.words import FUNCTION_WORDS

CODE = "code"
"""The family of what names a thing and counts nothing, such as "Tier 2" or a link."""
DAY = 86_400
MONTH = 30.44 * DAY
CONVERSION_SLACK = 0.03
"""People round when they convert: "six months" is "180 days", and "23 kg" is "50 lb"."""
YEARS = range(1900, 2101)
RANGE = re.compile(r" ?[-–—] ?| (?:to|through|or) ")
FREE = re.compile(
    r"\b(?:(?:is|are|comes?) (?:always |completely )?(?:free|complimentary)(?![ -](?!of|for)\w)"
    r"|free of charge|at no (?:extra |additional )?(?:cost|charge)|costs? nothing"
    r"|(?:no|not charged? an?y?)(?= (?:[a-z-]+ ){0,3}(?:fees?|charges?)\b)|(?<=: )(?:free|none)$)",
    re.IGNORECASE,
)
LABEL = re.compile(r"\b(?:(?<=. )([A-Z][a-z]+)|code|day|error|level|option|step|tier|version) #?$")


@dataclass(frozen=True)
class Value:
    """A number, a range or a word. Only values of one `family` are ever compared."""

    family: str
    low: float = 0
    high: float = 0
    word: str = ""
    unit: str = ""
    scale: float = 1
    text: str = ""
    start: int = 0
    end: int = 0

    def agrees(self, other: "Value") -> bool:
        if self.family != other.family:
            return False
        if self.family == FactKind.DATE:
            return all(a == b or "?" in (a, b) for a, b in zip(self.word, other.word, strict=True))
        if self.word or other.word:  # A phone number may carry the country's code.
            short, long = sorted([self.word, other.word], key=len)
            return long.endswith(short.lstrip("0")) if long.isdigit() else short == long
        if self.family == FactKind.TIME:  # "At 7:30" may be either half of the day.
            return (self.low - other.low) % 720 == 0
        (low, high), (other_low, other_high) = self._reach(other), other._reach(self)
        if self.low < self.high and other.low < other.high and self.scale == other.scale:
            return (self.low, self.high) == (other.low, other.high)
        return low <= other_high and other_low <= high

    def _reach(self, other: "Value") -> tuple[float, float]:
        if self.unit == "business day" and other.unit != self.unit:
            return self.low, self.high * 7 / 5 + 2 * DAY
        converted = self.scale != other.scale and self.family not in (FactKind.MONEY, "number")
        slack = CONVERSION_SLACK if converted else 1e-9
        return self.low * (1 - slack), self.high * (1 + slack)


@lru_cache(maxsize=4096)
def read_values(text: str) -> list[Value]:
    values: list[Value] = []
    for value in filter(None, (_value(fact, text) for fact in extract(text))):
        if values and _is_range(values[-1], value, text):
            first = values.pop()
            whole = text[first.start : value.end]
            value = replace(first, high=value.high, end=value.end, text=whole)
        values.append(value)
    if not any(value.family == FactKind.MONEY for value in values):
        for said in FREE.finditer(text):
            wording = "no charge" if said[0].lower().startswith("no") else said[0]
            values.append(Value(FactKind.MONEY, text=wording, start=said.start(), end=said.end()))
    return sorted(values, key=lambda value: value.start)


def _value(fact: Fact, text: str) -> Value | None:
    base = Value(fact.kind, unit=fact.unit, text=fact.text, start=fact.start, end=fact.end)
    if fact.kind == FactKind.CODE:
        return replace(base, family="email" if "@" in fact.text else CODE, word=str(fact.value))
    if isinstance(fact.value, str):
        return replace(base, word=fact.value)
    number, family, scale = fact.value, str(fact.kind), fact.scale
    if fact.kind == FactKind.RELATIVE_DAY or not math.isfinite(number):
        return None
    if fact.text.lower() == "one" or text[: fact.start + 4].endswith(" in one "):
        return None  # More often a pronoun, or the period of a limit.
    if fact.kind == FactKind.NUMBER:
        if fact.text.isdigit() and number in YEARS:
            return replace(base, family=FactKind.DATE, word=f"{fact.text:0>4.4}-??-??")
        label = LABEL.search(text, max(0, fact.start - 20), fact.start)
        if label and not (label[1] and (fact.unit or label[1].lower() in FUNCTION_WORDS)):
            return replace(base, family=CODE, word=fact.text)
    elif fact.kind == FactKind.DURATION:
        seconds = {"month": MONTH, "business day": DAY}.get(fact.unit, 1)
        number, scale = number * seconds, scale * seconds
    elif fact.kind == FactKind.MEASURE:
        family = fact.unit
    return replace(base, family=family, low=number, high=number, scale=scale)


def _is_range(first: Value, second: Value, text: str) -> bool:
    between = text[first.end : second.start]
    opened = text[max(0, first.start - 8) : first.start].lower() == "between "
    joined = RANGE.fullmatch(between) or (opened and between == " and ")
    is_amount = first.family not in (FactKind.TIME, FactKind.DATE) and not first.word
    return bool(joined) and is_amount and first.family == second.family and first.low < second.low
