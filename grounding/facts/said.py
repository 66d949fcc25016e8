"""A fact that the agent said, in its surroundings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from grounding.detector import Case
from grounding.facts.fact import Fact
from grounding.facts.known import REACH, subject

Range = tuple[float, float]


class Trace(Enum):
    FOUND = auto()
    UNSURE = auto()
    """Not found, but there is an innocent reading that we cannot rule out."""
    MISSING = auto()


@dataclass(frozen=True)
class Said:
    case: Case
    facts: Sequence[Fact]
    """All those of the sentence."""
    place: int

    @property
    def fact(self) -> Fact:
        return self.facts[self.place]

    @property
    def before(self) -> str:
        return self.case.sentence[max(0, self.fact.start - REACH) : self.fact.start].lower()

    @property
    def after(self) -> str:
        return self.case.sentence[self.fact.end : self.fact.end + REACH].lower()

    @property
    def subject(self) -> str:
        return subject(self.case.sentence, self.facts, self.place)

    def read_as(self, fact: Fact) -> "Said":
        return replace(self, facts=[*self.facts[: self.place], fact, *self.facts[self.place + 1 :]])

    def follows(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.before))
