"""Readers of prices, percentages, durations, measures, ratings and plain numbers."""

import re
from dataclasses import replace

from grounding.facts.fact import Fact, FactKind
from grounding.facts.numerals import JOIN
from grounding.facts.units import HOUR, SYMBOLS, UNITS, Unit
from grounding.text.words import FUNCTION_WORDS, stem

SCALES = {"hundred": 1e2, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
SCALES |= {"dozen": 12, "grand": 1e3, "lakh": 1e5, "crore": 1e7}
FRACTIONS = {"half": 0.5, "quarter": 0.25}

_DIGITS = (
    rf"\d{{1,9}}(?:{JOIN}\d{{1,9}}){{1,5}}|\d{{1,3}}(?:\.\d{{3}}){{0,3}},\d\d(?= ?(?:€|eur))"
    r"|(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.\d{1,20})?|\.\d{1,9}"
)
_FRACTION = r"[ -]and[ -](?:a|1)[ -](half|quarter)\b"
_UNIT = "|".join(re.escape(name) for name in sorted(UNITS, key=len, reverse=True))
NUMBER = re.compile(
    rf"(?:(?P<symbol>[$€£¥₹]) ?|(?P<code>USD|EUR|GBP|CAD|AUD|CHF|INR|JPY) ?)?(?P<digits>{_DIGITS})"
    rf"(?![\d{JOIN}])(?:{_FRACTION})?"
    r"(?: ?(?P<scale>(?<! )k|(?(symbol)m|(?!))|hundred|thousand|million|billion|dozen|lakh|crore"
    r"|grand(?![ -](?:total|prize|suite|piano|child|(?-i:[A-Z]))))\b)?",
    re.IGNORECASE,
)
_FILLER = (
    "more|extra|additional|full|whole|free|consecutive|straight|clear|(?:un)?(?:paid|used)|sick"
)
UNIT = re.compile(rf"\+?[ \u00a0\u2011-]?(?:(?:{_FILLER}) )?({_UNIT})(?![a-z\d])", re.IGNORECASE)
TRAILING_FRACTION = re.compile(_FRACTION)
CENTS = re.compile(r"(?:,? and|,)? (\d\d?) (?:cents?|pence)\b| (\d\d)(?=[.,!]?(?: a | per |$))")
SMALLER_PART = re.compile(r"(?:,? and|,)? ?(\d\d?) ?(?:minutes?|mins?|m)\b")
OUT_OF = re.compile(r"(?: out of |/)(?:5|10)\b(?![/\d])(?: stars?)?")
NOUN = re.compile(r"[ -]([a-z]{2,30})(?: ([a-z]{2,30}s)\b)?")
IN_WORDS = re.compile(
    r"(?:(?P<half>half an?|a half|(?<=every )half)|(?P<quarter>a quarter of an)"
    r"|an?(?: full| whole)?) "
    rf"(?P<unit>hour|week|month|year)\b(?P<more>{_FRACTION})?",
    re.IGNORECASE,
)
# "A month" is a length of time after these words, and a rate after others: "$5 a month".
BEFORE_A_LENGTH = re.compile(
    r"\b(?:takes?|in|within|for|about|around|to|after|lasts?|is|ha(?:s|ve)|than|over|under) $",
    re.IGNORECASE,
)


def read_amount(text: str, start: int) -> Fact | None:
    number = NUMBER.match(text, start)
    if not number:
        return None
    values, end = _values(number), number.end()
    said = UNIT.match(text, end)
    unit = UNITS.get(said[1].lower()) if said else None
    if number["symbol"] or number["code"]:
        if not (unit and unit.kind == FactKind.MONEY):
            said, unit = None, Unit(FactKind.MONEY, SYMBOLS.get(number["symbol"]) or number["code"])
        unit = Unit(FactKind.MONEY, unit.base.upper())
    if unit:
        return _with_remainder(in_unit(values, unit, start, said.end() if said else end), text)
    if out_of := OUT_OF.match(text, end):
        return in_unit(values, Unit(FactKind.RATING, ""), start, out_of.end())
    if text[end : end + 1].isalpha():
        return None
    return in_unit(values, Unit(FactKind.NUMBER, _counted(text, end)), start, end)


def read_length_in_words(text: str, start: int) -> Fact | None:
    said = IN_WORDS.match(text, start)
    if not said or said["unit"].lower() not in UNITS:
        return None
    value = 0.5 if said["half"] else 0.25 if said["quarter"] else 1.0
    if said["more"]:
        value += 0.5 if "half" in said["more"].lower() else 0.25
    if value == 1 and not BEFORE_A_LENGTH.search(text, max(0, start - 10), start):
        return None
    fact = in_unit([value], UNITS[said["unit"].lower()], start, said.end())
    return _with_remainder(fact, text)


def in_unit(values: list[float], unit: Unit, start: int = 0, end: int = 0) -> Fact:
    value, *others = (round(value * unit.scale, 6) for value in values)
    return Fact(unit.kind, value, unit.base, "", start, end, unit.scale, tuple(others))


def _values(number: re.Match[str]) -> list[float]:
    digits = number["digits"]
    if JOIN in digits:
        *head, last = digits.split(JOIN)
        values = [float("".join(head) + last)]
        if len(last) == 2:
            values.append(float(f"{''.join(head)}.{last}"))
    elif digits[-3:-2] == ",":
        values = [float(digits.replace(".", "").replace(",", "."))]
    else:
        values = [float(digits.replace(",", ""))]
    fraction = FRACTIONS.get((number[4] or "").lower(), 0)
    return [(value + fraction) * SCALES.get((number["scale"] or "").lower(), 1) for value in values]


def _with_remainder(fact: Fact, text: str) -> Fact:
    """Take in "and fifty cents", "and 20 minutes" or "and a half"."""
    if fact.kind == FactKind.MONEY and fact.unit and (more := CENTS.match(text, fact.end)):
        extra = int(more[1] or more[2]) / 100
    elif fact.scale == HOUR and (more := SMALLER_PART.match(text, fact.end)):
        fact, extra = replace(fact, scale=60), int(more[1]) * 60
    elif more := TRAILING_FRACTION.match(text, fact.end):
        extra = FRACTIONS[more[1]] * fact.scale
    else:
        return fact
    return replace(fact, value=round(fact.numbers[0] + extra, 6), end=more.end())


def _counted(text: str, position: int) -> str:
    """The stem of the noun after a number, passing over one adjective: "2 checked bags"."""
    noun = NOUN.match(text, position)
    if not noun or noun[1] in FUNCTION_WORDS:
        return ""
    adjective_first = noun[2] and noun[2] not in FUNCTION_WORDS and not noun[1].endswith("s")
    return stem(noun[2] if adjective_first else noun[1])
