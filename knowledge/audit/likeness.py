"""How sure we are that two claims are about the same thing, under the same conditions."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from grounding.facts import FactKind
from knowledge.audit.claims import Claim
from knowledge.audit.conditions import set_apart
from knowledge.audit.memory import Memory
from knowledge.audit.vocabulary import FEE, LIGHT_STEMS

UNRELATED_WORDS, SAME_WORDS = 0.4, 0.8
"""The cosines between which two different words count as more and more the same."""
UNRELATED = 0.2
LIGHT_WEIGHT = 0.25
CONTEXT_CREDIT = 0.8
QUALIFIER_WEIGHT = 0.6
ONE_SIDED = 0.03
"""What it costs when one claim has a qualifier and the other is silent on it."""
TWO_SIDED = 0.1
"""What it costs when each has a qualifier that the other lacks."""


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
        """Near 1 for the same words; 0 for the unlike, and where a condition sets them apart."""
        less, more = sorted([self.covered(one, other), self.covered(other, one)])
        # A long sentence may hold all of a short one's words, so the larger share counts for more.
        likeness = 0.45 * cosine + 0.35 * more + 0.2 * less
        if likeness < UNRELATED or set_apart(one, other):
            return 0
        return likeness - self.doubts(one, other)

    def _words_alike(self, one: str, other: str) -> float:
        cosine = float(self._vectors[one] @ self._vectors[other])
        return min(max((cosine - UNRELATED_WORDS) / (SAME_WORDS - UNRELATED_WORDS), 0), 1)

    def _match(self, term: str, claim: Claim) -> float:
        if term in claim.terms:
            return 1
        if term in claim.context:
            return CONTEXT_CREDIT
        return max((self._alike(term, other) for other in claim.terms), default=0)

    def covered(self, one: Claim, other: Claim) -> float:
        """The weighted share of one claim's words that the other has too."""
        total = QUALIFIER_WEIGHT * sum(map(bool, one.sides[:2]))
        shared = zip(one.sides[:2], other.sides, strict=False)
        found = QUALIFIER_WEIGHT * sum(bool(mine & theirs) for mine, theirs in shared)
        for term in one.terms:
            # "A seat is $8" is a price without the word.
            implied = term == FEE and other.value.family == FactKind.MONEY and not other.sides[1]
            total += self._weights[term]
            found += self._weights[term] * max(self._match(term, other), 0.5 * implied)
        return found / total if total else 0

    def doubts(self, one: Claim, other: Claim) -> float:
        opposites = list(zip(one.sides[2:], other.sides[2:], strict=True))
        mine = sum(bool(a) and not b for a, b in opposites)
        theirs = sum(bool(b) and not a for a, b in opposites)
        one_sided = mine + theirs + (one.is_conditional != other.is_conditional)
        one_sided += bool(one.beside) != bool(other.beside)
        two_sided = bool(mine and theirs) + self._modified_apart(one, other)
        return ONE_SIDED * one_sided + TWO_SIDED * two_sided

    def _modified_apart(self, one: Claim, other: Claim) -> bool:
        """Such as "video visits" and "office visits": one noun, and a word that each lacks."""
        mine, theirs = one.modifiers, other.modifiers
        if not (one.scope or other.scope):  # With no name to go by, the titles matter more.
            mine, theirs = mine | one.context_modifiers, theirs | other.context_modifiers
        return any(
            head == other_head
            and {word, other_word} <= self._vectors.keys()
            and max(self._match(word, other), self._match(other_word, one)) < CONTEXT_CREDIT
            for word, head in mine
            for other_word, other_head in theirs
        )
