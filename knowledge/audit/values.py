"""What a statement gives as a value, and when two values can both be true."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from grounding.facts import Fact, FactKind, extract
from grounding.facts.numerals import Numerals
from grounding.text.words import FUNCTION_WORDS
from knowledge.audit.vocabulary import NUMBERED

DAY = 86_400
MONTH = 30.44 * DAY
CONVERSION_SLACK = 0.03
"""People round when they convert: "six months" is "180 days", and "23 kg" is "50 lb"."""
YEARS = range(1000, 2101)
RANGE = re.compile(r" ?[-–—] ?| (?:to|through|or) ")
FREE = re.compile(
    r"\b(?:(?:is|are|comes?) (?:always |completely )?(?:free|complimentary)(?![ -](?!of|for)\w)"
    r"|free of charge|at no (?:extra |additional )?(?:cost|charge)|costs? nothing"
    r"|(?:no|not charged? an?y?)(?= (?:[a-z-]+ ){0,3}(?:fees?|charges?)\b)|(?<=: )(?:free|none)$)",
    re.IGNORECASE,
)
FREQUENCY = "frequency"
HOW_OFTEN = re.compile(
    r"(?:(?<=ed )|(?<=: )|(?<=s ))(?:(hour|dai|week|month|quarter)ly|annually|yearly)(?=\.?$| and)"
)
LABEL = re.compile(r"\b([A-Za-z]+) #?$")
BIRTHDAY = re.compile(r"\b(\d{1,3})(?:st|nd|rd|th)(?= birthday)")
PAYING = re.compile(r"\b(?:costs?|fees?|charged?|price|pay|refund)", re.IGNORECASE)
AGE = re.compile(r"[ -](?:old|of age|or older)")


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
        if self.word or other.word:
            return _same_word(self.family, self.word, other.word)
        if self.family == FactKind.TIME:  # "At 7:30" may be either half of the day.
            return (self.low - other.low) % 720 == 0
        (low, high), (other_low, other_high) = self._reach(other), other._reach(self)
        if self.low < self.high and other.low < other.high and self.scale == other.scale:
            return (self.low, self.high) == (other.low, other.high)
        return low <= other_high and other_low <= high

    def _reach(self, other: "Value") -> tuple[float, float]:
        if self.unit == "business day" and other.unit != self.unit:
            return self.low, self.high * 7 / 5 + 2 * DAY
        converted = self.scale != other.scale and self.family in (
            FactKind.DURATION,
            "metre",
            "gram",
        )
        slack = CONVERSION_SLACK if converted else 1e-9
        return self.low * (1 - slack), self.high * (1 + slack)


def _same_word(family: str, one: str, other: str) -> bool:
    if family == FactKind.DATE:
        return all(a == b or "?" in (a, b) for a, b in zip(one, other, strict=True))
    if family == FactKind.PHONE:  # One of them may carry the country's code.
        return one.endswith(other.lstrip("0")) or other.endswith(one.lstrip("0"))
    return one == other


def read_values(text: str) -> list[Value]:
    values: list[Value] = []
    for value in filter(None, (_value(fact, text) for fact in extract(text))):
        if values and _is_range(values[-1], value, text):
            first = values.pop()
            whole = text[first.start : value.end]
            value = replace(first, high=value.high, end=value.end, text=whole)
        values.append(value)
    if not any(value.family == FactKind.MONEY for value in values):
        values += [_worded(FactKind.MONEY, said) for said in FREE.finditer(text)]
    birthdays = {value.start: value for value in _birthdays(text)}
    values = [*(value for value in values if value.start not in birthdays), *birthdays.values()]
    if not values and (often := HOW_OFTEN.search(text)):
        values.append(_worded(FREQUENCY, often, often[1] or "year"))
    return sorted(values, key=lambda value: value.start)


def _birthdays(text: str) -> Iterator[Value]:
    if "birthday" in text:
        numerals = Numerals(text)
        for said in BIRTHDAY.finditer(numerals.text):
            (start, end), age = numerals.source_span(*said.span()), int(said[1])
            yield Value(FactKind.NUMBER, age, age, text=text[start:end], start=start, end=end)


def _worded(family: str, said: re.Match[str], word: str = "") -> Value:
    text = "no charge" if said[0].lower().startswith("no") else said[0]
    return Value(family, word=word, text=text, start=said.start(), end=said.end())


def _value(fact: Fact, text: str) -> Value | None:
    base = Value(fact.kind, unit=fact.unit, text=fact.text, start=fact.start, end=fact.end)
    if fact.kind == FactKind.CODE:
        is_address = re.search(r"@|\.[a-z]{2}", fact.text)
        family = "code" if not is_address else "email" if "@" in fact.text else "link"
        return replace(base, family=family, word=str(fact.value))
    if isinstance(fact.value, str):
        return replace(base, word=fact.value)
    number, family, scale = fact.value, str(fact.kind), fact.scale
    if fact.kind == FactKind.RELATIVE_DAY or not math.isfinite(number):
        return None
    if fact.kind == FactKind.NUMBER and fact.text.isdigit() and len(fact.text) == 4:
        before = text[max(0, fact.start - 12) : fact.start]
        if number in YEARS and (number >= 1990 or re.search(r"\b(?:in|since|of|from) $", before)):
            return replace(base, family=FactKind.DATE, word=f"{fact.text}-??-??")
    if fact.kind == FactKind.NUMBER and fact.text.lower() == "one":  # More often a pronoun.
        return None
    if fact.kind == FactKind.NUMBER and _is_label(fact, text):
        return replace(base, family="code", word=fact.text)
    if fact.kind == FactKind.DURATION:
        if fact.unit == "month" and AGE.match(text, fact.end):
            return replace(base, family=FactKind.NUMBER, unit="", low=number / 12, high=number / 12)
        seconds = {"month": MONTH, "business day": DAY}.get(fact.unit, 1)
        number, scale = number * seconds, scale * seconds
    elif fact.text.lower().endswith(("pound", "pounds")) and PAYING.search(text[: fact.start]):
        number, family, scale = round(number / scale, 2), FactKind.MONEY, 1
        base = replace(base, unit="GBP")
    elif fact.kind == FactKind.MEASURE:
        family = fact.unit
    return replace(base, family=family, low=number, high=number, scale=scale)


def _is_label(fact: Fact, text: str) -> bool:
    """Such as "Tier 2" or "error 51": it names something, and counts nothing."""
    before = LABEL.search(text, max(0, fact.start - 20), fact.start)
    if not before or before[1].lower() in FUNCTION_WORDS:
        return False
    return before[1].lower() in NUMBERED or (before[1][0].isupper() and not fact.unit)


def _is_range(first: Value, second: Value, text: str) -> bool:
    between = text[first.end : second.start]
    opened = text[max(0, first.start - 8) : first.start].lower() == "between "
    joined = RANGE.fullmatch(between) or (opened and between == " and ")
    is_amount = first.family not in (FactKind.TIME, FactKind.DATE) and not first.word
    return bool(joined) and is_amount and first.family == second.family and first.low < second.low
