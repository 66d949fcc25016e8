"""Narrows a long call to the few agent turns with which some words need to be compared."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from detection_logs.models import Turn
from grounding.schema import Role
from grounding.text.rare_words import RareWords
from grounding.text.spans import plain

COMPARED = 30
"""A call with no more agent turns than this is compared whole."""


class Holders(NamedTuple):
    """Of the turns that hold some words."""

    first: list[Turn]
    timed: list[Turn]


class TurnIndex:
    def __init__(self, turns: Iterable[Turn]) -> None:
        self.turns = [turn for turn in turns if turn.role == Role.AGENT]
        self.turns.sort(key=lambda turn: turn.index)
        self._holders: dict[str, Holders] = {}

    def candidates(self, words: str, offset_ms: int | None = None) -> list[Turn]:
        """Those that hold the words, share their rarest, or were said at about that time."""
        if len(self.turns) <= COMPARED:
            return self.turns
        words = plain(words)
        holders = self._holders.get(words) or self._find_holders(words)
        if holders.first and (offset_ms is None or not self._timed):
            return list({turn.index: turn for turn in holders.first}.values())
        alike = self._words.best(words.split(), COMPARED // 3, len(self.turns))
        found = [*holders.first, *(self.turns[row] for row in alike)]
        if offset_ms is not None:
            found += _around(holders.timed, offset_ms, 1) + _around(self._timed, offset_ms, 8)
        return list({turn.index: turn for turn in found}.values())

    def _find_holders(self, words: str) -> Holders:
        rows = [row for row in self._words.with_rarest(words.split()) if words in self._texts[row]]
        whole = [self.turns[row] for row in rows if self._texts[row] == words]
        turns = [self.turns[row] for row in rows]
        untimed = [turn for turn in turns if turn.offset_ms is None]
        # Two are enough to show that a quote is ambiguous.
        self._holders[words] = Holders(whole[:2] + turns[:2] + untimed[:1], _by_time(turns))
        return self._holders[words]

    @cached_property
    def _texts(self) -> list[str]:
        return [plain(turn.text) for turn in self.turns]

    @cached_property
    def _words(self) -> RareWords:
        return RareWords(map(str.split, self._texts))

    @cached_property
    def _timed(self) -> list[Turn]:
        return _by_time(self.turns)


def _by_time(turns: list[Turn]) -> list[Turn]:
    return sorted((turn for turn in turns if turn.offset_ms is not None), key=_offset)


def _around(timed: list[Turn], offset_ms: int, reach: int) -> list[Turn]:
    at = bisect_left(timed, offset_ms, key=_offset)
    return timed[max(0, at - reach) : at + reach]


def _offset(turn: Turn) -> int:
    return turn.offset_ms or 0
