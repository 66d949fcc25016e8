"""What other subjects show of two topics.

If other plans have both a "daily purchase limit" and a "daily withdrawal limit", with different
values, these are two things for this plan too. If they always agree, they are one.
"""

from collections import defaultdict
from collections.abc import Sequence

from knowledge.audit.claims import Claim
from knowledge.audit.memory import Vectors
from knowledge.audit.neighbours import nearest
from knowledge.audit.subjects import Name

TWINS = 30
MIN_COSINE = 0.82


class Precedents:
    def __init__(self, claims: Sequence[Claim], vectors: Vectors) -> None:
        self._twins: dict[Claim, dict[frozenset[Name], Claim]] = defaultdict(dict)
        families: dict[str, list[int]] = defaultdict(list)
        for row, claim in enumerate(claims):
            if claim.scope and not claim.value.word:
                families[claim.value.family].append(row)
        for rows in families.values():
            for row, closest in zip(
                rows, nearest(vectors[rows], vectors[rows], TWINS), strict=True
            ):
                for column, cosine in closest.items():
                    twin = claims[rows[column]]
                    if cosine >= MIN_COSINE and not twin.scope & claims[row].scope:
                        self._twins[claims[row]].setdefault(twin.scope, twin)

    def agreement(self, one: Claim, other: Claim) -> int:
        """The subjects in which the two topics agree, less those in which they differ."""
        mine, theirs = self._twins[one], self._twins[other]
        return sum(
            1 if mine[scope].value.agrees(theirs[scope].value) else -1
            for scope in mine.keys() & theirs.keys()
        )
