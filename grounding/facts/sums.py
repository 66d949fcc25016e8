"""The small sums that agents do aloud."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, islice, pairwise, product

from grounding.facts.days import spans_of_time
from grounding.facts.evidence import Evidence, source
from grounding.facts.fact import AMOUNTS, Fact, FactKind
from grounding.facts.known import Known
from grounding.facts.said import Range, Said, Trace
from grounding.facts.units import HOUR
from grounding.schema import Role

_SUM = (
    r"total|altogether|in all|all in|comes? (?:out )?to|sum\b|combined|differen|remain|left\b"
    r"|sav(?:e|ing)|net\b|together|average|add(?:s|ed|ing)? up|compensat|balance of|refund of"
)
SUM_WORDS = re.compile(rf"\b(?:{_SUM})|[=+×]", re.IGNORECASE)
HINTS_OF_A_SUM = re.compile(
    r"\b(?:makes?|refund|back|credit|owe|due|balance|after|both|each|extra|additional|more|less"
    r"|higher|lower|cheaper|plus|minus|includ|with\b|upgrad|would be|bring|cover|charged|paid"
    r"|apiece|split|discount|off\b|per |certificate|times|a (?:year|month)|round.trip)",
    re.IGNORECASE,
)
COMPARISON = re.compile(r"(?i)\b(?:more|less|fewer|extra|both|each|makes?|longer|later)\b")
TWICE = re.compile(r"\b(?:both|twice|double|half|round.trip)", re.IGNORECASE)
JOURNEY = re.compile(r"\b(?:duration|flight|trip|journey|travel|layover)", re.IGNORECASE)
FEW = 6
"""From this many values, a chance sum is unlikely. From more, a missing sum proves nothing."""
MAX_OPERANDS = 12
MAX_PARTNERS = 40
MAX_COUNT = 60
RECENT_TURNS = 12


def worked_out(said: Said, evidence: Evidence, ranges: list[Range]) -> Trace:
    """Whether the evidence leads to a value in `ranges`."""
    fact = said.fact

    def reached(results: Iterable[float]) -> bool:
        return any(low <= result <= high for result in results for low, high in ranges)

    if fact.kind in (FactKind.DURATION, FactKind.NUMBER) and reached(spans_of_time(fact, evidence)):
        return Trace.FOUND
    spoken = [other for other in said.facts if other is not fact]
    spoken += [known.fact for known in reversed(_amounts(said.case.lead_in))]
    repeated, earlier = _said_before(said)
    announced = repeated or _announces_a_sum(said)
    hints = HINTS_OF_A_SUM if fact.kind in (FactKind.MONEY, FactKind.PERCENT) else COMPARISON
    summing = announced or bool(hints.search(said.case.sentence))
    summing |= fact.kind == FactKind.PERCENT and said.after.startswith(" of ")
    stated = [known.fact for known in evidence.amounts if _could_be(known, fact)]
    alike = [other for other in [*spoken, *earlier] if _alike(other, fact) and other != fact]
    operands = _distinct(_value(other, fact) for other in (*alike, *stated))

    if fact.kind == FactKind.PERCENT:
        results = _percentages(operands, evidence) if summing else (100 - a for a in operands)
    else:
        counts = _counts(chain(spoken, (known.fact for known in evidence.amounts if summing)))
        counts += [2] if TWICE.search(said.case.sentence) else []
        results = _results(operands, counts, _rates(evidence), summing)
        if summing:  # Neighbours in a record, such as the two legs of a trip.
            values = [_value(other, fact) for other in stated]
            results = chain(results, map(sum, pairwise(values)))
    if fact.kind != FactKind.RATING and reached(results):
        return Trace.FOUND
    # A trip's length depends on time zones, which records seldom give.
    if (
        fact.kind == FactKind.DURATION
        and fact.scale == HOUR
        and len(evidence.of(FactKind.TIME)) > FEW
    ):
        return Trace.UNSURE if JOURNEY.search(said.case.sentence) else Trace.MISSING
    crowded = len(operands) > FEW and fact.kind in (FactKind.MONEY, FactKind.NUMBER)
    return Trace.UNSURE if announced and crowded else Trace.MISSING


def _amounts(text: str) -> list[Known]:
    knowns = (known for kind in AMOUNTS for known in source(text).by_kind.get(kind, ()))
    return sorted(knowns, key=lambda known: known.fact.start)


def _announces_a_sum(said: Said) -> bool:
    """In the sentence, in the heading of its list, or by naming two things just before."""
    lines = said.case.lead_in.splitlines()[-8:]
    headings = [line for line in lines if line.rstrip("* ").endswith(":")]
    if any(map(SUM_WORDS.search, [said.case.sentence, *headings])):
        return True
    listed = lines and said.case.sentence.startswith(("-", "*"))
    return bool(listed) and len(source(lines[-1]).by_kind.get(FactKind.CODE, ())) > 1


def _said_before(said: Said) -> tuple[bool, list[Fact]]:
    """Whether the agent gave this value as a sum before, and the amounts that it said lately."""
    turns = said.case.context.turns[-RECENT_TURNS:]
    texts = [said.case.lead_in, *(turn.text for turn in reversed(turns) if turn.role == Role.AGENT)]
    knowns = [known for text in texts for known in reversed(_amounts(text))]
    repeated = any(known.fact == said.fact and SUM_WORDS.search(known.label) for known in knowns)
    return repeated, [known.fact for known in knowns]


def _alike(other: Fact, fact: Fact) -> bool:
    return other.kind == fact.kind and (fact.kind == FactKind.MONEY or other.unit == fact.unit)


def _could_be(known: Known, fact: Fact) -> bool:
    if known.fact.kind != FactKind.NUMBER or not known.field or known.is_length_of_list:
        return _alike(known.fact, fact)
    return (fact.kind == FactKind.MONEY) == known.may_be_money


def _value(other: Fact, fact: Fact) -> float:
    return float(other.value) * (fact.scale if other.kind == FactKind.NUMBER else 1)


def _distinct(values: Iterable[float]) -> list[float]:
    return [value for value in dict.fromkeys(values) if value]


def _counts(facts: Iterable[Fact]) -> list[float]:
    countable = (
        fact
        for fact in facts
        if fact.kind in (FactKind.NUMBER, FactKind.DURATION, FactKind.MEASURE)
    )
    faces = (float(fact.value) / fact.scale for fact in countable)
    return _distinct(face for face in faces if face % 0.5 == 0 and 1 < face <= MAX_COUNT)[:FEW]


def _rates(evidence: Evidence) -> list[float]:
    percents = (known.fact.numbers[0] / 100 for known in evidence.of(FactKind.PERCENT))
    shares = (float(known.fact.value) for known in evidence.of(FactKind.NUMBER))
    return _distinct([*percents, *(share for share in shares if share < 1)])[:3]


def _results(
    operands: list[float], counts: list[float], rates: list[float], summing: bool
) -> Iterator[float]:
    nearest, others = operands[:MAX_OPERANDS], operands[MAX_OPERANDS:MAX_PARTNERS]
    if summing:
        for a, b in product(nearest[:2], others):
            yield from (a + b, abs(a - b))
    operands = nearest
    products = [value * count for value, count in product(operands, counts)]
    yield from products
    yield from (value / count for value, count in product(operands, counts))
    if not summing:
        return
    pairs = [each for a, b in combinations(operands, 2) for each in (a + b, abs(a - b))]
    yield from pairs
    operands = operands[:FEW]
    products = [value * count for value, count in product(operands, counts)]
    pairs = [each for a, b in combinations(operands, 2) for each in (a + b, abs(a - b))]
    if len(nearest) > FEW:
        yield from (pair * count for pair, count in product(pairs, counts[:1]))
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
