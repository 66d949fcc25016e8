"""The signals that tell one disputed fact from two facts that sound alike."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from grounding.facts import FactKind
from knowledge.audit.claims import WORDING, Claim
from knowledge.audit.conditions import set_apart, titled_apart
from knowledge.audit.likeness import Likeness
from knowledge.audit.links import link_claims
from knowledge.audit.memory import Memory
from knowledge.audit.stance import PERMISSION, REQUIREMENT
from knowledge.audit.values import FREQUENCY

CLOSE = 0.2
"""Another claim whose likeness is within this of the pair's own is taken seriously."""
TIE = 0.02
UNLIKE = 0.35
SAME_WORDS = 0.97
FEW_CLAIMS, SMALL_CROWD = 30, 60
MAX_LOG_RATIO = 4
WORDED = (PERMISSION, REQUIREMENT, FREQUENCY, WORDING)


class Comparison:
    """`cosine`, `covered` and `own_title` speak for a contradiction. The others are doubts."""

    def __init__(self, claims: Sequence[Claim], memory: Memory) -> None:
        self._links = link_claims(claims, memory.embed([claim.topic for claim in claims]))
        self._measure = Likeness(claims, memory)
        self._measured: dict[frozenset[Claim], float] = {}
        self._uses = Counter(map(_use, claims))
        self._uses.update((claim.statement.document, *_use(claim)) for claim in claims)
        self._unnamed = sum(not (claim.scope or claim.value.word) for claim in claims)

    def disagreements(self) -> Iterator[tuple[Claim, Claim]]:
        order = {claim: row for row, claim in enumerate(self._links)}
        for one, linked in self._links.items():
            yield from ((one, x) for x in linked if order[one] < order[x] and _disagree(one, x))

    def may_be_one_fact(self, one: Claim, other: Claim) -> bool:
        return not set_apart(one, other)

    def setting(self, one: Claim, other: Claim) -> dict[str, float]:
        """What is quick to tell: their topics, subjects, places and values."""
        named, same = bool(one.scope and other.scope), one.scope == other.scope
        crowd = 0 if named else self._unnamed if same else len(self._links) / 2
        low, high = sorted([one.value.low, other.value.low])
        # Lengths of time vary more: one page says an hour, and another a day.
        is_length = one.value.family == FactKind.DURATION
        ratio = min(math.log(high / low), MAX_LOG_RATIO) if low > 0 else 0
        # The same words are the same thing, however many claims there are and whatever the values.
        unlike = 1 - self._links[one][other]
        return {
            "cosine": self._links[one][other],
            "own_title": _together(one, other) and 0 in (one.statement.line, other.statement.line),
            "worded": one.value.family in WORDED,
            "one_unnamed": not (named or same),
            "other_subject": (named and not same) or titled_apart(one, other),
            "crowd": unlike * math.log(max(crowd / SMALL_CROWD, 1), 3),
            "both_listed": _together(one, other)
            and one.statement.listed
            and other.statement.listed,
            "ratio": 0 if is_length else unlike * ratio,
            "ratio_of_lengths": unlike * ratio if is_length else 0,
            "one_is_free": unlike * (low == 0 < high),
        }

    def wording(self, one: Claim, other: Claim) -> dict[str, float]:
        measure = self._measure
        return {
            "covered": max(measure.covered(one, other), measure.covered(other, one)),
            "doubts": measure.doubts(one, other),
        }

    def company(self, one: Claim, other: Claim) -> dict[str, float]:
        """What other claims show. A slip of the pen stands alone, and two facts each recur."""
        both = (one, other), (other, one)
        (rivals, backers), (other_rivals, other_backers) = (self._leads(*each) for each in both)
        same_words = self.likeness(one, other) >= SAME_WORDS
        uses = min(self._uses[_use(one)], self._uses[_use(other)])
        return {
            "closer_rival": max(rivals, other_rivals),
            "both_backed": min(backers, other_backers),
            "both_repeated": not same_words and all(self._is_repeated(*each) for each in both),
            "both_in_use": not same_words and uses > 1 and not one.value.word,
            "explained": any(self._explained(*each) for each in both),
        }

    def likeness(self, one: Claim, other: Claim) -> float:
        both = frozenset({one, other})
        if both not in self._measured:
            self._measured[both] = self._measure(one, other, self._links[one][other])
        return self._measured[both]

    def backers(self, claim: Claim, at_least: float) -> list[Claim]:
        """Other statements of the same value for the same thing."""
        return [
            other
            for other in self._links[claim]
            if other.scope == claim.scope and other.value.agrees(claim.value)
            if self.likeness(claim, other) >= at_least
        ]

    def _leads(self, claim: Claim, other: Claim) -> tuple[float, float]:
        """How well `other` is rivalled by a claim with a third value, and by one that agrees."""
        # Among very few claims, having no rival proves nothing.
        leads = {False: CLOSE * max(1 - len(self._links) / FEW_CLAIMS, 0), True: 0.0}
        for third in self._links[claim]:
            if third.scope == claim.scope and not third.value.agrees(other.value):
                lead = self.likeness(claim, third) - self.likeness(claim, other) + CLOSE
                agrees = third.value.agrees(claim.value)
                leads[agrees] = max(leads[agrees], lead)
        return leads[False], leads[True]

    def _is_repeated(self, claim: Claim, rival: Claim) -> bool:
        """Within its document, or elsewhere in words about as close to it as the rival's."""
        in_document = self._uses[claim.statement.document, *_use(claim)]
        as_close = max(UNLIKE, self.likeness(claim, rival) - CLOSE)
        return (in_document > 1 and not claim.value.word) or bool(self.backers(claim, as_close))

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
