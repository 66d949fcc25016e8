"""How sure we are that two claims are about the same thing, under the same conditions."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from grounding.facts import Kind
from grounding.facts.units import same_currency
from knowledge.audit.claims import Claim
from knowledge.audit.memory import Memory
from knowledge.audit.vocabulary import FEE, LIGHT_STEMS

UNRELATED_WORDS, SAME_WORDS = 0.4, 0.8
"""The cosines between which two different words count as more and more the same."""
LIGHT_WEIGHT = 0.25
CONTEXT_CREDIT = 0.8
ONE_SIDED = 0.04
"""What it costs when one claim has a qualifier and the other is silent on it."""
OTHER_MODIFIER = 0.15


class Likeness:
    def __init__(self, claims: Sequence[Claim], memory: Memory) -> None:
        spelling: dict[str, str] = {}
        documents: dict[str, set[str]] = {}
        for claim in claims:
            for term, word in (claim.context | claim.terms).items():
                spelling[term] = min(word, spelling.get(term, word), key=lambda w: (len(w), w))
            documents.setdefault(claim.statement.document, set()).update(claim.terms)
        self._vectors = dict(zip(spelling, memory.embed(list(spelling.values())), strict=True))
        spread = Counter(term for terms in documents.values() for term in terms)
        # A word that most documents use says little. The added count spares small collections.
        self._weights = {
            term: LIGHT_WEIGHT if term in LIGHT_STEMS else 1 - (n / (len(documents) + 20)) ** 0.5
            for term, n in spread.items()
        }
        self._alike = cache(self._words_alike)

    def __call__(self, one: Claim, other: Claim, cosine: float) -> float:
        """Near 1 for the same words; 0 where a condition sets them apart."""
        if _set_apart(one, other):
            return 0
        shared = (self._covered(one, other) + self._covered(other, one)) / 2
        return (cosine + shared) / 2 - self._doubts(one, other)

    def _words_alike(self, one: str, other: str) -> float:
        cosine = float(self._vectors[one] @ self._vectors[other])
        return min(max((cosine - UNRELATED_WORDS) / (SAME_WORDS - UNRELATED_WORDS), 0), 1)

    def _match(self, term: str, claim: Claim) -> float:
        if term in claim.terms:
            return 1
        if term in claim.context:
            return CONTEXT_CREDIT
        return max((self._alike(term, other) for other in claim.terms), default=0)

    def _covered(self, one: Claim, other: Claim) -> float:
        """The weighted share of one claim's words that the other has too."""
        total = found = 0.0
        for term in one.terms:
            # "A seat is $8" is a price without the word.
            implied = term == FEE and other.value.family == Kind.MONEY and not other.sides[1]
            total += self._weights[term]
            found += self._weights[term] * max(self._match(term, other), 0.5 * implied)
        return found / total if total else 0

    def _doubts(self, one: Claim, other: Claim) -> float:
        one_sided = sum(bool(a) != bool(b) for a, b in zip(one.sides, other.sides, strict=True))
        one_sided += one.is_conditional != other.is_conditional
        one_sided += 2 * (bool(one.beside) != bool(other.beside))
        return ONE_SIDED * one_sided + OTHER_MODIFIER * self._modified_apart(one, other)

    def _modified_apart(self, one: Claim, other: Claim) -> bool:
        """Such as "video visits" and "office visits": one noun, and a word that each lacks."""
        return any(
            head == other_head
            and mine in one.terms
            and theirs in other.terms
            and max(self._match(mine, other), self._match(theirs, one)) < CONTEXT_CREDIT
            for mine, head in one.modifiers
            for theirs, other_head in other.modifiers
        )


def _set_apart(one: Claim, other: Claim) -> bool:
    if any(a and b and not a & b for a, b in zip(one.sides, other.sides, strict=True)):
        return True
    if one.value.family == Kind.MONEY and not same_currency(one.value.unit, other.value.unit):
        return True
    for first, second in ((one, other), (other, one)):
        if any(mark == "non" and term in second.terms for mark, term in first.modifiers - second.modifiers):
            return True
    for family in {value.family for value in one.beside}:
        mine, theirs = ([v for v in c.beside if v.family == family] for c in (one, other))
        if theirs and not any(a.agrees(b) for a in mine for b in theirs):
            return True
    return False
