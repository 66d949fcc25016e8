"""Traces prices, percentages, durations, measures, ratings and counts."""

import re
from dataclasses import replace

from grounding.facts.days import trace_time
from grounding.facts.evidence import Evidence
from grounding.facts.extraction import as_time
from grounding.facts.fact import Fact, FactKind
from grounding.facts.known import Known
from grounding.facts.said import Range, Said, Trace
from grounding.facts.sums import worked_out
from grounding.facts.units import DAY, POUND, same_currency
from grounding.text.words import stem_set

ROUGHLY = re.compile(
    r"(?:\b(?:about|around|roughly|approximately|approx\.|nearly|almost|close to|some|circa) |~ ?)$"
)
AT_MOST = re.compile(r"\b(?:under|below|less than|fewer than) $")
AT_LEAST = re.compile(r"\b(?:over|above|more than|upwards of) $")
NUMBERING = re.compile(r"(?:\b(?:option|step|choice|leg|segment|passenger|item|part|point) |#)$")
BEFORE_A_TIME = re.compile(r"\b(?:at|by|until|till) (?:about |around )?$")
RATE = re.compile(r" (?:a|per|each) ")
LOOSE, BOUND, CONVERTED, ROUNDED = 0.1, 0.25, 0.02, 0.05
"""How far a value may be off after "about", after "under", in another unit, and by rounding."""
SMALL_COUNT = 12
EVERYDAY_NUMBERS = {24, 100, 112, 365, 911, 999}
SECONDS_IN = {"second": 1, "business day": DAY, "month": 30.42 * DAY}


def matches(said: Said, evidence: Evidence) -> list[Known]:
    fair = _fair_ranges(said)
    found = []
    for each in evidence.sources:
        for group in each.amounts_by_unit:
            for low, high in _ranges_in_unit(said.fact, fair, group[0][1]):
                found += [known for number, known in group if low <= number <= high]
    return found


def trace_unmatched(said: Said, evidence: Evidence) -> Trace:
    """For an amount that the evidence does not state."""
    fact = said.fact
    if fact.kind == FactKind.NUMBER and _is_part_of_something(fact, evidence):
        return Trace.FOUND
    ranges = _fair_ranges(said)
    if _is_free(fact, evidence) or _is_on_the_other_scale(fact, ranges, evidence):
        return Trace.FOUND
    trace = worked_out(said, evidence, ranges)
    if trace == Trace.MISSING and fact.kind == FactKind.NUMBER and not fact.unit:
        trace = _trace_bare(said, evidence, ranges)
    return Trace.UNSURE if trace == Trace.MISSING and _is_loose_talk(said, evidence) else trace


def _trace_bare(said: Said, evidence: Evidence, ranges: list[Range]) -> Trace:
    """Said aloud, "five forty-five" needs no unit to be a time or a price."""
    if (time := as_time(said.fact)) and said.follows(BEFORE_A_TIME):
        return trace_time(said.read_as(time), evidence)
    if said.fact.text[0].isalpha():
        return worked_out(said.read_as(replace(said.fact, kind=FactKind.MONEY)), evidence, ranges)
    return Trace.MISSING


def _is_on_the_other_scale(fact: Fact, ranges: list[Range], evidence: Evidence) -> bool:
    """Celsius said as Fahrenheit, or the reverse."""
    if fact.unit != "degree" or fact.kind != FactKind.MEASURE:
        return False
    stated = (known.fact for known in evidence.amounts)
    degrees = [x.numbers[0] for x in stated if x.unit == "degree" or x.kind == FactKind.NUMBER]
    converted = [each for value in degrees for each in (value * 1.8 + 32, abs(value - 32) / 1.8)]
    return any(low <= value <= high for value in converted for low, high in ranges)


def _fair_ranges(said: Said) -> list[Range]:
    """The true values that the words are a fair way to say: one range for each reading."""
    below = above = 0.0
    if said.follows(ROUGHLY) or said.after.startswith((" or so", "ish")):
        below = above = LOOSE
    elif said.follows(AT_MOST):
        below = BOUND
    elif said.follows(AT_LEAST) or said.after.startswith("+"):
        above = BOUND
    ranges = []
    for value in said.fact.numbers:
        slack = min(_rounding(value / said.fact.scale) * said.fact.scale, value * ROUNDED) + 1e-6
        # "121 minutes or more" is "more than 120".
        step = said.fact.scale if said.after.startswith((" or more", " or less")) else 0
        slack += step if value >= 20 * step else 0
        ranges.append((value - max(slack, value * below), value + max(slack, value * above)))
    return ranges


def _rounding(face: float) -> float:
    """Half of the last place that was said: 5 may be 4.96, and 1.2 million may be 1,234,567."""
    if face >= 1e6 and face % 1e5 == 0:
        return 5e4
    return 0.5 if face % 1 == 0 else 0.05 if round(face * 10, 6) % 1 == 0 else 0.005


def _ranges_in_unit(fact: Fact, ranges: list[Range], known: Known) -> list[Range]:
    """The same ranges in the unit of `known`, or none if the two cannot be compared."""
    other = known.fact
    if fact.kind == FactKind.MONEY and not same_currency(fact.unit, _currency(known)):
        return []
    converted = fact.kind == other.kind and (
        fact.scale != other.scale if fact.kind == FactKind.MEASURE else fact.unit != other.unit
    )
    slack = CONVERTED if converted and fact.kind in (FactKind.MEASURE, FactKind.DURATION) else 0
    return [
        (low * (1 - slack) / factor, high * (1 + slack) / factor)
        for factor in _factors(fact, known)
        for low, high in ranges
    ]


def _currency(known: Known) -> str:
    return (known.fact.unit if known.fact.kind == FactKind.MONEY else "") or known.currency


def _factors(fact: Fact, known: Known) -> tuple[float, ...]:
    """What the known value may be multiplied by to be in the unit of the said one."""
    other = known.fact
    face = fact.scale / other.scale
    if other.kind == FactKind.NUMBER:
        if fact.kind == FactKind.PERCENT:
            return (1, 100) if fact.numbers[0] <= 100 else (1,)
        if fact.kind == FactKind.MONEY and known.may_be_cents:
            return (face, 1, 0.01)
        if fact.kind == FactKind.DURATION and known.field:
            return (face, 1, 60, 0.001)
        return (face, 1) if fact.kind == FactKind.MONEY else (face,)
    if fact.kind == FactKind.NUMBER:
        return (face, 1) if other.kind == FactKind.MONEY else (face,)
    if fact.kind != other.kind:
        pounds = {each.kind for each in (fact, other) if each.unit == "GBP" or _is_pound(each)}
        return (face,) if len(pounds) == 2 else ()
    if fact.kind == FactKind.DURATION:
        return (SECONDS_IN[other.unit] / SECONDS_IN[fact.unit],)
    return (1,) if fact.unit == other.unit or fact.kind == FactKind.MONEY else ()


def _is_pound(fact: Fact) -> bool:
    return fact.scale == POUND.scale


def _is_part_of_something(fact: Fact, evidence: Evidence) -> bool:
    """Such as a flight's number, a card's last digits, a date's year or a time's hour."""
    value = fact.numbers[0]
    if value % 1:
        return False
    digits = f"{value:.0f}"
    if len(digits) >= 3 and evidence.mentions(digits):
        holders = evidence.of(FactKind.CODE, FactKind.PHONE, FactKind.DATE)
        if len(digits) > 4 or any(digits in str(known.fact.value) for known in holders):
            return True
    hour, minute = divmod(value, 100) if value >= 100 else (value, 0)
    times = {time % 720 for known in evidence.of(FactKind.TIME) for time in known.fact.numbers}
    return (hour <= 24 and minute < 60 and (hour * 60 + minute) % 720 in times) or any(
        abs(today.year - value) <= 1 for today in evidence.todays
    )


def _is_free(fact: Fact, evidence: Evidence) -> bool:
    free = re.compile(r"free|waive|no (?:\w+ )?(?:charge|cost|fee)|complimentary|included", re.I)
    return fact.value == 0 and any(free.search(each.text) for each in evidence.sources)


def _is_loose_talk(said: Said, evidence: Evidence) -> bool:
    fact = said.fact
    value = fact.numbers[0]
    if fact.kind == FactKind.PERCENT:
        return value == 100
    if fact.kind == FactKind.DURATION:
        brief = fact.unit == "second" and value <= 120
        return brief or (value in (DAY, 7 * DAY) and bool(RATE.match(said.after)))
    if fact.kind != FactKind.NUMBER:
        return False
    if said.follows(NUMBERING) or value in EVERYDAY_NUMBERS or value <= 1:
        return True
    if value > SMALL_COUNT or value % 1:
        return False
    # Agents count what they list. A small count is wrong only if a record counts the same thing.
    return not any(
        known.fact.kind == FactKind.NUMBER and known.field and fact.unit in stem_set(known.label)
        for known in evidence.amounts
        if not (known.is_length_of_list or known.may_be_money)
    )
