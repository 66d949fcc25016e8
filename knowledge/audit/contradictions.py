"""Pairs into findings: all the statements of one disputed fact make one."""

from collections.abc import Iterable, Sequence

from knowledge.audit.claims import WORDING, Claim
from knowledge.audit.comparison import Comparison
from knowledge.audit.findings import Finding, FindingKind, Level, Quote
from knowledge.audit.pairs import Pair

HIGH_MARGIN, MEDIUM_MARGIN = 2.8, 1.4
"""Chances of about 85% and 60%."""
SAME_FACT = 0.55
"""The likeness at which a statement that agrees with one side is quoted with it."""
MAX_SIDES_EXPLAINED = 4


def find_contradictions(pairs: Sequence[Pair], comparison: Comparison) -> list[Finding]:
    """`pairs` come likeliest first, so each dispute is founded by its best pair."""
    disputes: list[tuple[Pair, dict[Claim, None]]] = []
    dispute_of: dict[Claim, dict[Claim, None]] = {}
    taken: set[frozenset[object]] = set()
    for pair in sorted(pairs, key=lambda pair: pair.one.value.family == WORDING):
        places = frozenset({pair.one.statement.place, pair.other.statement.place})
        if places in taken:  # Two statements make one finding, however they differ.
            continue
        taken.add(places)
        ends = (pair.one, pair.other)
        same_facts = [[claim, *comparison.backers(claim, SAME_FACT)] for claim in ends]
        known = [
            next((dispute_of[c] for c in side if c in dispute_of), None) for side in same_facts
        ]
        members = known[0] or known[1]
        # A weak pair does not draw a stranger into a dispute that is already founded.
        if not members or (not all(known) and pair.margin < MEDIUM_MARGIN):
            if members and _has_values(members, ends):
                continue
            members = {}
            disputes.append((pair, members))
        for claim in (*ends, *same_facts[0], *same_facts[1]):
            if dispute_of.setdefault(claim, members) is members or claim in ends:
                members[claim] = None
    return [_finding(pair, list(members)) for pair, members in disputes]


def _has_values(members: Iterable[Claim], ends: Iterable[Claim]) -> bool:
    return all(any(claim.value.agrees(member.value) for member in members) for claim in ends)


def _finding(pair: Pair, claims: list[Claim]) -> Finding:
    sides: list[Claim] = []
    quotes: dict[tuple[object, ...], Quote] = {}
    for claim in claims:
        if not any(first.value.agrees(claim.value) for first in sides):
            sides.append(claim)
        side = next(n for n, first in enumerate(sides) if first.value.agrees(claim.value))
        value = "" if claim.value.family == WORDING else claim.value.text
        quotes.setdefault((claim.statement.place, side), Quote.of(claim.statement, value, side))
    level = Level.LOW
    if pair.margin >= MEDIUM_MARGIN:
        level = Level.HIGH if pair.margin >= HIGH_MARGIN else Level.MEDIUM
    explanation = f"{_explain(sides[:MAX_SIDES_EXPLAINED])} {pair.remark}".strip()
    return Finding(FindingKind.CONTRADICTION, level, explanation, tuple(quotes.values()))


def _explain(sides: list[Claim]) -> str:
    first, *others = sides
    if first.value.family == WORDING:
        return f"“{first.value.text}” and “{others[0].value.text}” can't both be true."
    rest = ", and ".join(f"{_source(claim, first)} says {claim.value.text}" for claim in others)
    opening = _source(first, None)
    return f"{_subject(sides)}: {opening} says {first.value.text}, but {rest}."


def _subject(sides: list[Claim]) -> str:
    """The words that the sides share, after the name of what they are about."""
    first, second = sorted(sides[:2], key=lambda claim: len(claim.terms))
    shared = [word for term, word in first.terms.items() if term in second.context]
    names = ", ".join(" ".join(name).title() for name in sorted(first.scope | second.scope))
    topic = " ".join(shared or first.terms.values())
    subject = ", ".join(filter(None, (names, topic)))
    return subject[:1].upper() + subject[1:]


def _source(claim: Claim, first: Claim | None) -> str:
    statement = claim.statement
    is_title = statement.line == 0 or statement.text == statement.title
    if first and first.statement.document == statement.document:
        return "its title" if is_title else f"its line {statement.line}"
    name = f"“{statement.title or statement.document}”"
    return f"the title {name}" if is_title else name
