"""The turns that a replay is to play, cut to what the budget allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from grounding.llm.request import CHARACTERS_PER_TOKEN
from grounding.text.sentences import split_sentences
from instructions.replays.moments import Moment
from instructions.replays.player import Take
from instructions.replays.report import MIN_CLEAN

FIRST_PASS_SHARE = 0.6
"""Of the budget. The rest is for repeats."""
CAPS = (200, 80, 40, 20, 10, 5, 3)
JUDGES_WORDING = 1_000
"""Tokens, roughly, of an LLM judge's instructions and reply."""


@dataclass(frozen=True)
class Suite:
    patterns: Mapping[int, Sequence[Moment]]
    """The known mistakes, newest first, by the pattern's id. 0 holds those that are in none."""
    clean: Sequence[Moment]
    fixed: frozenset[int] = frozenset()
    """The patterns whose rewrite was accepted. No prompt passes unless these are tested."""

    @property
    def mistakes(self) -> list[Moment]:
        return [moment for moments in self.patterns.values() for moment in moments]

    def within(self, budget: int, prompt: str, *, llm_judges: bool) -> tuple[Self, int]:
        """The most that fits, or else the least that is worth playing, and a first pass's cost."""
        costs = {x: _cost(x, prompt, llm_judges) for x in [*self.mistakes, *self.clean]}
        for suite in (self, *map(self._capped, CAPS)):
            tokens = sum(costs[moment] for moment in [*suite.mistakes, *suite.clean])
            if tokens <= FIRST_PASS_SHARE * budget:
                break
        return suite, tokens

    def _capped(self, cap: int) -> Self:
        patterns = {key: moments[:cap] for key, moments in self.patterns.items()}
        return replace(self, patterns=patterns, clean=self.clean[: max(2 * cap, MIN_CLEAN)])


def _cost(moment: Moment, prompt: str, llm_judges: bool) -> int:
    """Two answers as long as the recorded one. A judge reads the call once a sentence."""
    read = Take(moment, prompt).request().prompt_tokens
    sentences = 2 * len(split_sentences(moment.said)) + 1 if llm_judges else 0
    written = len(moment.said) // CHARACTERS_PER_TOKEN
    return 2 * (read + written) + sentences * (read + JUDGES_WORDING)
