"""The signals that tell one disputed fact from two facts that sound alike."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from knowledge.audit.claims import Claim, read_claims
from knowledge.audit.conditions import set_apart
from knowledge.audit.memory import Memory, nearest
from knowledge.audit.statements import Statement
from knowledge.audit.subjects import SHORT, Subjects, folder_of, words_of
from knowledge.audit.vocabulary import LIGHT_STEMS

Cosines = dict[Claim, float]
NEIGHBOURS, MIN_COSINE, PAIR_COSINE = 12, 0.35, 0.5
CLOSE = 0.2
"""Another claim whose likeness is within this of the pair's own is taken seriously."""
SAME_FACT, SAME_TOPIC = 0.6, 0.9
MAX_VALUES = 3
"""What has more values than this has one for each branch or business, named or not."""
SMALL_CROWD = 60


class Comparison:
    def __init__(self, statements: Sequence[Statement], subjects: Subjects, memory: Memory) -> None:
        claims = [claim for each in statements for claim in read_claims(each, subjects)]
        self.size = len(claims)
        self._texts: dict[str, list[str]] = defaultdict(list)
        for statement in statements:
            self._texts[statement.document].append(statement.text)
        self._words = cache(lambda document: {*words_of(" ".join(self._texts[document]))})
        self._names = cache(subjects.proper_words)
        self._links, self._closest = _link(claims, memory)
        spelling = dict(sorted({each for claim in claims for each in claim.terms.items()})[::-1])
        self._vectors = dict(zip(spelling, memory.embed(list(spelling.values())), strict=True))
        in_documents = {(term, claim.document) for claim in claims for term in claim.terms}
        self._spread = Counter(term for term, _ in in_documents)
        self._uses = Counter(map(_use, claims))
        self._unnamed = sum(not (claim.scope or claim.value.word) for claim in claims)
        self.likeness = cache(self._likeness)

    def disagreements(self) -> Iterator[tuple[Claim, Claim]]:
        """Pairs with different values that nothing sets apart."""
        done = set()
        for one, linked in self._links.items():
            done.add(one)
            for other in (x for x in linked if x not in done and linked[x] >= PAIR_COSINE):
                differ = _lacks(one, other) and _lacks(other, one)
                if differ and self.likeness(one, other) and not self._are_two_things(one, other):
                    yield one, other

    def signals(self, one: Claim, other: Claim) -> dict[str, float]:
        """The first three speak for a contradiction, and the rest against."""
        both, cosine = ((one, other), (other, one)), self._links[one][other]
        together, is_amount = one.document == other.document, not one.value.word
        unnamed = 0 if one.scope else self._unnamed
        crowd = unnamed if one.scope == other.scope else self.size / 2
        low, high = sorted([one.value.low, other.value.low])
        # The same words are the same thing, however many claims there are and whatever the values.
        ratio = (1 - cosine) * (min(math.log(high / low), 4) if low > 0 else 1 if high else 0.3)
        is_length = one.value.family == "duration"  # One page says an hour, and another a day.
        opposites = zip(one.sides[2:], other.sides[2:], strict=True)
        return {
            "cosine": cosine,
            "shared_words": max(self._covered(*each) for each in both),
            "own_title": together and 0 in (one.statement.line, other.statement.line),
            "same_document": together,
            "stance": not one.value.end,
            "one_unnamed": one.scope != other.scope,
            "crowd": (1 - cosine) * math.log(max(crowd / SMALL_CROWD, 1), 3),
            "ratio": 0 if is_length else ratio,
            "ratio_of_lengths": ratio if is_length else 0,
            "one_sided": sum(bool(mine) != bool(theirs) for mine, theirs in opposites),
            "one_conditional": bool(one.beside) != bool(other.beside),
            "closer_rival": max(self._rivalry(*each) for each in both),
            # A slip of the pen stands alone, and two facts each recur.
            "both_in_use": is_amount and math.log(min(self._uses[_use(a)] for a, _ in both)),
            "both_repeated": is_amount and min(map(self._repeats, (one, other))) > 1,
            "both_common": max(min(self._closest[one], self._closest[other]) - cosine, 0),
        }

    def backers(self, claim: Claim, at_least: float = SAME_FACT) -> list[Claim]:
        """Other statements of the same value for the same thing."""
        agreeing = (x for x in self._links[claim] if x.value.agrees(claim.value))
        return [
            x for x in agreeing if x.scope == claim.scope and self.likeness(claim, x) >= at_least
        ]

    def _likeness(self, one: Claim, other: Claim) -> float:
        """Near 1 for the same words, and 0 where a name or a condition sets them apart."""
        if (self._names_more(one, other) and self._names_more(other, one)) or set_apart(one, other):
            return 0
        less, more = sorted([self._covered(one, other), self._covered(other, one)])
        # A long sentence may hold all of a short one's words, so the larger share counts for more.
        return 0.45 * self._links[one][other] + 0.35 * more + 0.2 * less

    def _names_more(self, one: Claim, other: Claim) -> bool:
        """Whether it is said of something that the other's document never mentions."""
        whole, mine = self._texts[one.document], one.statement
        texts = (mine.text, *mine.context, *(whole if len(whole) <= SHORT else whole[:2]))
        return any(not {*self._names(text)} <= self._words(other.document) for text in texts)

    def _covered(self, one: Claim, other: Claim) -> float:
        """The share of one claim's words that the other has too. Common words count for less."""
        bounds = [(mine, theirs) for mine, theirs in zip(one.sides[:2], other.sides, strict=False)]
        total, found = (
            0.6 * sum(bool(a) for a, _ in bounds),
            0.6 * sum(bool(a & b) for a, b in bounds),
        )
        for term in one.terms:
            spread = self._spread[term] / (
                len(self._texts) + 20
            )  # The 20 spares small collections.
            weight = 0.25 if term in LIGHT_STEMS else 1 - spread**0.5
            match = 1 if term in other.terms else 0.8 if term in other.context else 0.0
            if not match and other.terms:  # Words are unrelated at a cosine of 0.4, and one at 0.8.
                cosine = max(float(self._vectors[term] @ self._vectors[t]) for t in other.terms)
                match = min(max(cosine / 0.4 - 1, 0), 1)
            total, found = total + weight, found + weight * match
        return found / total if total else 0

    def _are_two_things(self, one: Claim, other: Claim) -> bool:
        """Whether other claims show that each value has its own place."""
        pages, in_folder = [], []
        for claim in (one, other):
            linked = self._links[claim]
            values = {_use(x)[1:] for x in (claim, *linked) if linked.get(x, 1) >= SAME_TOPIC}
            if len(values) > MAX_VALUES:
                return True
            as_close = min(self.likeness(one, other) - CLOSE, SAME_FACT)
            pages.append({backer.document for backer in self.backers(claim, as_close)})
            agreeing = (x.document for x in linked if x.value.agrees(claim.value))
            in_folder.append(folder_of(claim.document) in map(folder_of, agreeing))
        if one.document == other.document:  # A title that its text bears out.
            return one.statement.line == 0 and one.document in pages[0]
        # A document that gives both values means two things, or is reported for it by itself.
        gives_both = (pages[0] | {one.document}) & (pages[1] | {other.document})
        has_own = all(in_folder) and folder_of(one.document) != folder_of(other.document)
        return bool(gives_both) or has_own

    def _rivalry(self, claim: Claim, other: Claim) -> float:
        """How well a claim with a third value rivals `other` as its counterpart."""
        rivals = (
            self.likeness(claim, third)
            for third in self._links[claim]
            if third.scope == claim.scope
            if not (third.value.agrees(other.value) or third.value.agrees(claim.value))
        )
        least = CLOSE * max(1 - self.size / 30, 0)  # Among so few, having none proves little.
        return max(max(rivals, default=0) - self.likeness(claim, other) + CLOSE, least)

    def _repeats(self, claim: Claim) -> int:
        return sum(claim.value.text in text for text in self._texts[claim.document])


def _link(claims: Sequence[Claim], memory: Memory) -> tuple[dict[Claim, Cosines], Cosines]:
    """Each claim's neighbours of its family and subject, and how close any claim comes to it."""
    vectors = memory.embed([claim.topic for claim in claims])
    blocks: dict[object, list[int]] = defaultdict(list)
    for row, claim in enumerate(claims):
        blocks[claim.value.family].append(row)
        if claim.scope:
            blocks[claim.value.family, claim.scope].append(row)
    links: dict[Claim, Cosines] = {claim: {} for claim in claims}
    closest = dict.fromkeys(claims, 0.0)
    for rows in blocks.values():
        for row, found in zip(
            rows, nearest(vectors[rows], vectors[rows], NEIGHBOURS + 1), strict=True
        ):
            for one, other, cosine in ((claims[row], claims[rows[n]], x) for n, x in found.items()):
                if cosine >= MIN_COSINE and one.statement.place != other.statement.place:
                    closest[one] = max(closest[one], cosine)
                    if one.scope in (other.scope, frozenset()):  # With no name, it fits any.
                        links[one][other] = links[other][one] = cosine
    return links, closest


def _use(claim: Claim) -> tuple[object, ...]:
    return claim.scope, claim.value.family, claim.value.low, claim.value.word


def _lacks(one: Claim, other: Claim) -> bool:
    """A sentence that has the other's value too tells the two apart itself."""
    values = (one.value, *(x for x in one.beside if x.text in one.statement.text and not x.word))
    return not any(value.agrees(other.value) for value in values)
