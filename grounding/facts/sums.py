"""The small sums that agents do aloud."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice, product

from grounding.facts.days import spans_of_time
from grounding.facts.evidence import Evidence, source
from grounding.facts.fact import AMOUNTS, Fact, Kind
from grounding.facts.known import Known
from grounding.facts.said import Said, Trace
from grounding.schema import Role

SUM_WORDS = re.compile(
    r"\b(?:total|altogether|in all|all in|comes? (?:out )?to|makes?|sum|combined|differen|remain"
    r"|left|sav(?:e|ing)|refund|back|credit|owe|due|balance|net|after|both|each|extra|additional"
    r"|more|less|cheaper|plus|minus|includ|with|upgrad|would be|bring|cover|charged|apiece|split"
    r"|discount|off|per (?:person|passenger)|compensat|certificate|average|together|times)|[=+×]",
    re.IGNORECASE,
)
MONEY_WORDS = re.compile(
    r"price|fare|fee|cost|amount|total|balance|rate|pa[iy]|charge|tax|credit|refund|deposit"
    r"|premium|deductible|discount|shipping|tip|due|budget|rent|spent|limit|used|value|saving",
    re.IGNORECASE,
)
FEW = 6
"""From this many values, a chance sum is unlikely. From more, a missing sum proves nothing."""
MAX_OPERANDS = 12
MAX_COUNT = 60
RECENT_TURNS = 12


def worked_out(said: Said, evidence: Evidence, close: Callable[[float, float], bool]) -> Trace:
    fact = said.fact
    spoken = [
        *(other for other in said.facts if other is not fact),
        *(known.fact for known in reversed(_amounts(said.case.lead_in))),
    ]
    repeated, earlier = _said_before(said)
    summing = repeated or bool(SUM_WORDS.search(said.case.sentence) or _heading_sums(said))
    stated = (known.fact for known in evidence.amounts if _could_be(known, fact))
    alike = (other for other in [*spoken, *earlier] if _alike(other, fact))
    operands = _distinct(_value(other, fact) for other in (*alike, *stated) if other != fact)

    results: Iterable[float] = ()
    if fact.kind in (Kind.DURATION, Kind.NUMBER):
        results = spans_of_time(fact, evidence)
    if any(close(value, result) for result in results for value in fact.numbers):
        return Trace.FOUND

    counts = _counts([*spoken, *((known.fact for known in evidence.amounts) if summing else ())])
    if not (summing or counts or fact.kind == Kind.PERCENT):
        return Trace.MISSING
    if fact.kind == Kind.PERCENT:
        results = _percentages(operands, evidence) if summing else (100 - a for a in operands)
    elif fact.kind != Kind.RATING:
        if summing and re.search(r"\b(?:both|twice|double|half|round.trip)", said.case.sentence):
            counts.append(2)
        results = _results(operands[:MAX_OPERANDS], counts, _rates(evidence), summing)
    if any(close(value, result) for result in results for value in fact.numbers):
        return Trace.FOUND
    crowded = len(operands) > FEW and fact.kind in (Kind.MONEY, Kind.NUMBER)
    return Trace.UNSURE if summing and crowded else Trace.MISSING


def _amounts(text: str) -> list[Known]:
    knowns = (known for kind in AMOUNTS for known in source(text).by_kind.get(kind, ()))
    return sorted(knowns, key=lambda known: known.fact.start)


def _heading_sums(said: Said) -> bool:
    """Whether this is an item in a list that opened with, say, "Your totals are:"."""
    lines = said.case.lead_in.splitlines()[-8:]
    return any(line.rstrip("* ").endswith(":") and SUM_WORDS.search(line) for line in lines)


def _said_before(said: Said) -> tuple[bool, list[Fact]]:
    """Whether the agent gave this value as a sum before, and the amounts that it said lately."""
    turns = said.case.context.turns[-RECENT_TURNS:]
    texts = [said.case.lead_in, *(turn.text for turn in reversed(turns) if turn.role == Role.AGENT)]
    knowns = [known for text in texts for known in reversed(_amounts(text))]
    repeated = any(known.fact == said.fact and SUM_WORDS.search(known.label) for known in knowns)
    return repeated, [known.fact for known in knowns]


def _alike(other: Fact, fact: Fact) -> bool:
    return other.kind == fact.kind and (fact.kind == Kind.MONEY or other.unit == fact.unit)


def _could_be(known: Known, fact: Fact) -> bool:
    if known.fact.kind != Kind.NUMBER or not known.field or known.label.endswith(" count"):
        return _alike(known.fact, fact)
    return (fact.kind == Kind.MONEY) == bool(MONEY_WORDS.search(known.label))


def _value(other: Fact, fact: Fact) -> float:
    return other.numbers[0] * (fact.scale if other.kind == Kind.NUMBER else 1)


def _distinct(values: Iterable[float]) -> list[float]:
    return [value for value in dict.fromkeys(values) if value]


def _counts(facts: Iterable[Fact]) -> list[float]:
    countable = (fact for fact in facts if fact.kind in (Kind.NUMBER, Kind.DURATION, Kind.MEASURE))
    faces = (fact.numbers[0] / fact.scale for fact in countable)
    return _distinct(face for face in faces if face % 1 == 0 and 1 < face <= MAX_COUNT)[:FEW]


def _rates(evidence: Evidence) -> list[float]:
    percents = (known.fact.numbers[0] / 100 for known in evidence.of(Kind.PERCENT))
    shares = (known.fact.numbers[0] for known in evidence.of(Kind.NUMBER))
    return _distinct([*percents, *(share for share in shares if share < 1)])[:3]


def _results(
    operands: list[float], counts: list[float], rates: list[float], summing: bool
) -> Iterator[float]:
    products = [value * count for value, count in product(operands, counts)]
    yield from products
    yield from (value / count for value, count in product(operands, counts))
    if not summing:
        return
    pairs = [each for a, b in combinations(operands, 2) for each in (a + b, abs(a - b))]
    yield from pairs
    if len(operands) > FEW:
        return
    yield from (value * 12 for value in operands)  # By the month and by the year.
    yield from (value / 12 for value in operands)
    yield from (pair * count for pair, count in product(pairs, counts))
    for value, other in product([*products, *pairs], operands):
        yield from (value + other, abs(value - other))
    yield from (a + b for a, b in combinations(products, 2))
    for size in range(4, len(operands) + 1):
        yield from map(sum, combinations(operands, size))
    for value, rate in product([*operands, *products, sum(operands)], rates):
        for result in (value * rate, value * (1 - rate), value * (1 + rate)):
            yield from (round(result, 2), *(round(result + extra, 2) for extra in operands))


def _percentages(operands: list[float], evidence: Evidence) -> Iterator[float]:
    yield from (100 - value for value in operands)
    yield from (a + b for a, b in combinations(operands[:FEW], 2))
    amounts = _distinct(known.fact.numbers[0] for known in islice(evidence.amounts, FEW))
    for low, high in combinations(sorted(amounts), 2):
        yield from (100 * low / high, 100 - 100 * low / high, 100 * high / low - 100)
