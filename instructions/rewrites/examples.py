"""One of a pattern's turns, with the call around it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grounding.cases import CallContext
from grounding.facts import Fact, extract
from grounding.schema import Role, Turn
from grounding.text.words import stem_set
from instructions.groups.mistakes import Mistake

NUMBER = re.compile(r"\d+(?:\.\d+)?")
MAX_RESULT = 20_000
"""Characters of a tool's result that are compared."""


@dataclass(frozen=True, eq=False)
class Example:
    mistake: Mistake
    context: CallContext
    said: str = ""
    """The agent's whole turn."""
    later: Sequence[Turn] = ()
    tools: Sequence[Mapping[str, Any]] = field(default_factory=list)

    @property
    def false_words(self) -> str:
        return self.mistake.span or self.mistake.sentence

    @cached_property
    def false_facts(self) -> set[Fact]:
        """A marked "$12" is read in its sentence, which may give its kind."""
        if not self.mistake.span and self.mistake.sentence.rstrip().endswith("?"):
            return set()
        facts = extract(self.mistake.sentence)
        return {x for x in facts if x.text in self.false_words or self.false_words in x.text}

    @cached_property
    def true_facts(self) -> set[Fact]:
        return set(extract(self.mistake.correction)) - set(extract(self.mistake.sentence))

    @cached_property
    def subject(self) -> frozenset[str]:
        return plain_words(self.mistake.sentence)

    @cached_property
    def results(self) -> list[Turn]:
        return [turn for turn in self.context.turns if turn.role == Role.TOOL]


def plain_words(text: str) -> frozenset[str]:
    """The content words, less the figures."""
    text = text[:MAX_RESULT]
    return frozenset(word for word in stem_set(text) if word.isalpha() and len(word) > 1)


def holds(result: str, fact: Fact) -> bool:
    """Whether a tool's result has the value, which there often lacks its unit."""
    numbers = set(map(float, NUMBER.findall(result[:MAX_RESULT])))
    return fact.text.casefold() in result.casefold().split() or (
        not numbers.isdisjoint(fact.numbers) or fact in extract(result[:MAX_RESULT])
    )


def varied(examples: Sequence[Example], count: int) -> list[Example]:
    """The first, and then each time the one that is least like those taken."""
    words = {
        x: stem_set(f"{x.mistake.question} {x.false_words} {x.mistake.note}") for x in examples
    }

    def likeness(example: Example) -> tuple[bool, float]:
        ours = words[example]
        shares = (len(ours & words[x]) / max(1, len(ours | words[x])) for x in taken)
        return not example.mistake.confirmed, max(shares, default=0)

    taken: list[Example] = []
    while len(taken) < min(count, len(examples)):
        taken.append(min((x for x in examples if x not in taken), key=likeness))
    return taken
