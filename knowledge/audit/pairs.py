"""Pairs of claims that seem to be about one thing and give it different values."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from grounding.facts import Kind
from knowledge.audit.claims import WORDING, Claim
from knowledge.audit.conditions import titled_apart
from knowledge.audit.likeness import UNLIKE, Likeness, at_best
from knowledge.audit.links import link_claims
from knowledge.audit.memory import Memory
from knowledge.audit.precedents import Precedents
from knowledge.audit.stance import PERMISSION, REQUIREMENT
from knowledge.audit.values import FREQUENCY
from knowledge.audit.vocabulary import LIGHT_STEMS

# The likeness that a pair must reach, and what is added to it for each reason to doubt.
BAR = 0.45
WORD_BAR = 0.64
SAME_DOCUMENT = 0.03
BOTH_LISTED = 0.2
NO_SUBJECT = 0.12
NARROWER_SUBJECT = 0.3
OTHER_SIZE = 0.15
BOTH_BACKED = 0.3
BOTH_RECUR = 0.15
SERIES = 0.2
PRECEDENT = 0.1
CROWD = 0.1

CLOSE = 0.15
"""A rival counterpart whose likeness is within this of the pair's own is taken seriously."""
SAME_WORDS = 0.97
"""A likeness that no doubt outweighs."""
TIE = 0.02
SMALL_CROWD = 60
NEAR_MISS = -0.1
WORDED = (PERMISSION, REQUIREMENT, FREQUENCY, WORDING)


@dataclass(frozen=True)
class Pair:
    one: Claim
    other: Claim
    margin: float
    """How far their likeness is above the bar; below zero, a near miss."""
    remark: str = ""
    confirmed: bool = False
    """Whether NLI or the LLM sees a contradiction."""

    @property
    def is_finding(self) -> bool:
        return self.confirmed or (self.margin >= 0 and self.one.value.family != WORDING)


class Comparison:
    def __init__(self, claims: Sequence[Claim], memory: Memory) -> None:
        vectors = memory.embed([claim.topic for claim in claims])
        self._links = link_claims(claims, vectors)
        self._measure = Likeness(claims, memory)
        self._measured: dict[frozenset[Claim], float] = {}
        self._precedents = Precedents(claims, vectors)
        self._uses = Counter(map(_use, claims))
        self._uses.update((claim.statement.document, *_use(claim)) for claim in claims)
        self._labels = Counter((*_use(claim), term) for claim in claims for term in claim.terms)
        self._crowd = sum(not (claim.scope or claim.value.word) for claim in claims)

    def pairs(self) -> list[Pair]:
        """Every linked pair that disagrees and comes near the bar, likeliest first."""
        order = {claim: row for row, claim in enumerate(self._links)}
        pairs = []
        for one, linked in self._links.items():
            for other in linked:
                if order[one] < order[other] and _disagree(one, other):
                    pairs += self._weigh(one, other)
        return sorted(pairs, key=lambda pair: -pair.margin)

    def _weigh(self, one: Claim, other: Claim) -> list[Pair]:
        """The pair, if it passes each test. The cheap ones come first."""
        bar = self._bar(one, other)
        if at_best(self._links[one][other]) - bar <= NEAR_MISS:
            return []
        margin = self.likeness(one, other) - bar
        if margin > NEAR_MISS:
            margin -= self._recurrence(one, other, margin)
        if margin <= NEAR_MISS or self._explained(one, other) or self._explained(other, one):
            return []
        return [Pair(one, other, margin)]

    def _recurrence(self, one: Claim, other: Claim, margin: float) -> float:
        """A slip of the pen stands alone. Two values that each recur are mostly two facts."""
        if self._has_own_label(one, other) and self._has_own_label(other, one):
            return BOTH_BACKED
        if self._is_repeated(one, other) and self._is_repeated(other, one):
            beyond_doubt = self.likeness(one, other) - SAME_WORDS
            return min(BOTH_BACKED, max(margin - beyond_doubt, 0))
        both_recur = min(self._uses[_use(one)], self._uses[_use(other)]) > 1
        return BOTH_RECUR if both_recur and not one.value.word else 0

    def _has_own_label(self, one: Claim, other: Claim) -> bool:
        """Whether its value recurs under a word that the other claim lacks."""
        own = one.terms.keys() - other.context.keys() - LIGHT_STEMS
        return not one.value.word and any(self._labels[*_use(one), term] > 1 for term in own)

    def _is_repeated(self, claim: Claim, rival: Claim) -> bool:
        """Within its document, or elsewhere in words about as close to it as the rival's."""
        in_document = self._uses[claim.statement.document, *_use(claim)]
        as_close = max(UNLIKE, self.likeness(claim, rival) - CLOSE)
        return (in_document > 1 and not claim.value.word) or bool(self.backers(claim, as_close))

    def likeness(self, one: Claim, other: Claim) -> float:
        both = frozenset({one, other})
        if both not in self._measured:
            self._measured[both] = self._measure(one, other, self._links[one][other])
        return self._measured[both]

    def backers(self, claim: Claim, at_least: float = UNLIKE) -> list[Claim]:
        """Other statements of the same value for the same thing."""
        return [
            other
            for other in self._links[claim]
            if other.scope == claim.scope and other.value.agrees(claim.value)
            if self.likeness(claim, other) >= at_least
        ]

    def _explained(self, one: Claim, other: Claim) -> bool:
        """Whether something else that `one` is like shows `other` to be another matter."""
        if one.value.family == WORDING:
            return False
        likeness = self.likeness(one, other)
        for third in self._links[one]:
            score = self.likeness(one, third)
            if third is other or score < max(likeness - CLOSE, 0.01):
                continue
            if one.scope < other.scope and not third.scope <= other.scope:
                return True  # A general rule, with an exception for each of several subjects.
            if not _together(third, other) or not _disagree(third, other):
                continue
            if third.value.agrees(one.value):
                # The other document has this value too: its writer knew both, and meant two things.
                # A title, though, must be borne out by its body.
                if not _together(one, other) or one.statement.is_heading:
                    return True
            elif third.scope == other.scope:
                is_series = _together(one, other) and third.statement.listed
                if score >= likeness + (-TIE if is_series else TIE):
                    return True  # One of a series, or not the best counterpart there.
        return False

    def _bar(self, one: Claim, other: Claim) -> float:
        bar = WORD_BAR if one.value.family in WORDED else BAR
        if one.scope != other.scope:
            bar += NARROWER_SUBJECT if one.scope and other.scope else NO_SUBJECT
        if titled_apart(one, other):
            bar += SERIES
        bar -= PRECEDENT * min(max(self._precedents.agreement(one, other), -3), 0)
        low, high = sorted([one.value.low, other.value.low])
        if low > 0:  # Lengths of time vary more: one page says an hour, and another a day.
            weight = OTHER_SIZE / 3 if one.value.family == Kind.DURATION else OTHER_SIZE
            bar += weight * min(max(math.log(high / low, 3) - 1, 0), 3)
        if _together(one, other):
            bar += BOTH_LISTED if one.statement.listed and other.statement.listed else SAME_DOCUMENT
        if not (one.scope and other.scope):  # The more there are, the more sound alike by chance.
            crowd = self._crowd if one.scope == other.scope else len(self._links) / 2
            bar += CROWD * math.log(max(crowd / SMALL_CROWD, 1), 3)
        return min(bar, SAME_WORDS) if one.scope == other.scope else bar


def _use(claim: Claim) -> tuple[object, ...]:
    return claim.scope, claim.value.family, claim.value.low


def _together(one: Claim, other: Claim) -> bool:
    return one.statement.document == other.statement.document


def _disagree(one: Claim, other: Claim) -> bool:
    """Not if either sentence has the other's value too: it then tells the two apart itself."""
    return not any(
        value.family == second.value.family and value.agrees(second.value)
        for first, second in ((one, other), (other, one))
        for value in (first.value, *first.in_sentence)
    )
