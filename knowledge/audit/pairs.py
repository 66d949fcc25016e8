"""Pairs of claims that seem to be about one thing and give it different values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.audit.claims import WORDING, Claim
from knowledge.audit.likeness import Likeness
from knowledge.audit.memory import Memory, Vectors
from knowledge.audit.neighbours import nearest
from knowledge.audit.stance import PERMISSION, REQUIREMENT
from knowledge.audit.subjects import Name

NEIGHBOURS = 12
MIN_COSINE = 0.3
MIN_WORDING_COSINE = 0.6

# The likeness that a pair must reach, and what is added to it for each reason to doubt.
BAR = 0.55
STANCE_BAR = 0.7
SAME_DOCUMENT = 0.05
SAME_SECTION = 0.15
OTHER_SCOPE = 0.15
BACKED = 0.1

Links = dict[Claim, dict[Claim, float]]


@dataclass(frozen=True)
class Pair:
    one: Claim
    other: Claim
    margin: float
    """How far their likeness is above the bar; below it, a near miss."""


def link_claims(claims: Sequence[Claim], memory: Memory) -> Links:
    """Each claim's likeness to its closest claims of the same family and subject."""
    vectors = memory.embed([claim.topic for claim in claims])
    likeness = Likeness(claims, memory)
    links: Links = {claim: {} for claim in claims}
    for row, other_row, cosine in _candidates(claims, vectors):
        one, other = claims[row], claims[other_row]
        floor = MIN_WORDING_COSINE if one.value.family == WORDING else MIN_COSINE
        if cosine >= floor and other not in links[one] and _comparable(one, other):
            links[one][other] = links[other][one] = likeness(one, other, cosine)
    return links


def _candidates(claims: Sequence[Claim], vectors: Vectors) -> Iterator[tuple[int, int, float]]:
    blocks: dict[tuple[str, Name | None], list[int]] = defaultdict(list)
    families: dict[str, list[int]] = defaultdict(list)
    for row, claim in enumerate(claims):
        families[claim.value.family].append(row)
        for name in sorted(claim.scope) or [()]:
            blocks[claim.value.family, name].append(row)
    searches = [(rows, rows) for rows in blocks.values()]
    # A claim that names nothing may be about anything.
    searches += [(rows, families[family]) for (family, name), rows in blocks.items() if not name]
    for asking, among in searches:
        found = nearest(vectors[asking], vectors[among], NEIGHBOURS + 1)
        for row, closest in zip(asking, found, strict=True):
            yield from ((row, among[column], cosine) for column, cosine in closest.items())


def _comparable(one: Claim, other: Claim) -> bool:
    mine, theirs = one.statement, other.statement
    same_sentence = (mine.document, mine.line, mine.quote) == (
        theirs.document,
        theirs.line,
        theirs.quote,
    )
    return not same_sentence and (one.scope <= other.scope or other.scope <= one.scope)


def find_pairs(links: Links) -> list[Pair]:
    """Every linked pair that disagrees, likeliest first."""
    order = {claim: row for row, claim in enumerate(links)}
    pairs = [
        Pair(one, other, likeness - _bar(one, other, links))
        for one, linked in links.items()
        for other, likeness in linked.items()
        if likeness and order[one] < order[other] and _disagree(one, other)
        if not (_explained(one, other, links) or _explained(other, one, links))
    ]
    return sorted(pairs, key=lambda pair: -pair.margin)


def _disagree(one: Claim, other: Claim) -> bool:
    """Not if either sentence has the other's value too: it then tells the two apart itself."""
    return not any(
        value.family == second.value.family and value.agrees(second.value)
        for first, second in ((one, other), (other, one))
        for value in (first.value, *first.in_sentence)
    )


def _explained(one: Claim, other: Claim, links: Links) -> bool:
    """Whether `one` has a better counterpart than `other`, or is a rule with exceptions."""
    likeness = links[one][other]
    for third, score in links[one].items():
        if third is other or one.value.family == WORDING:
            continue
        if one.scope < other.scope and not third.scope <= other.scope and score > likeness - 0.15:
            return True
        beside_other = third.statement.document == other.statement.document
        if beside_other and score > likeness and not third.value.agrees(other.value):
            return True
    return False


def _bar(one: Claim, other: Claim, links: Links) -> float:
    bar = STANCE_BAR if one.value.family in (PERMISSION, REQUIREMENT) else BAR
    if one.scope != other.scope:
        bar += OTHER_SCOPE
    if one.statement.is_heading or other.statement.is_heading:
        return bar
    # A writer who puts two values side by side most often means two things.
    if one.statement.section == other.statement.section:
        bar += SAME_SECTION
    elif one.statement.document == other.statement.document:
        bar += SAME_DOCUMENT
    return bar + BACKED * (_backed(one, other, links) and _backed(other, one, links))


def _backed(one: Claim, other: Claim, links: Links) -> bool:
    """Whether another statement gives the same value, and is more like it than `other` is."""
    likeness = links[one][other]
    return any(s > likeness and c.value.agrees(one.value) for c, s in links[one].items())
