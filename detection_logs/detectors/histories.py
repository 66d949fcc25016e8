"""The earlier turns that a detector is given, of a call that may be very long."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from grounding.facts.numerals import Numerals
from grounding.schema import Role, Turn
from grounding.text.rare_words import RareWords
from grounding.text.words import content_stems

# Every detector reads all that it is given, so with no limit a call would cost its length squared.
OPENING, RECENT, TOOL_RESULTS, RELATED = 10, 120, 30, 40
MAX_EARLIER_TURNS = OPENING + RECENT + TOOL_RESULTS + RELATED


class History:
    def __init__(self, turns: list[Turn]) -> None:
        self.turns = turns

    def count_before(self, index: int) -> int:
        return bisect_left(self.turns, index, key=lambda turn: turn.index or 0)

    def has(self, index: int) -> bool:
        return self.count_before(index + 1) > self.count_before(index)

    def for_turn(self, count: int, said: str) -> list[Turn]:
        """The first `count` turns or, past the limit, those that the words may rest on."""
        if count <= MAX_EARLIER_TURNS:
            return self.turns[:count]
        start = count - RECENT
        older = bisect_left(self._tools, start)
        tools = self._tools[max(0, older - TOOL_RESULTS) : older]
        asked = " ".join(turn.text for turn in self.turns[count - 2 : count])
        related = self._index.best(_terms(said), RELATED * 3 // 4, start)
        related += self._index.best(_terms(asked), RELATED // 4, start)
        rows = sorted({*range(OPENING), *tools, *related, *range(start, count)})
        return [self.turns[row] for row in rows]

    @cached_property
    def _tools(self) -> list[int]:
        return [row for row, turn in enumerate(self.turns) if turn.role == Role.TOOL]

    @cached_property
    def _index(self) -> RareWords:
        """The agent's own words are no evidence."""
        return RareWords(
            () if turn.role == Role.AGENT else _terms(f"{turn.text} {turn.arguments or ''}")
            for turn in self.turns
        )


def _terms(text: str) -> Iterator[str]:
    """A number is its digits alone, so that "forty", $40.00 and 4000 cents meet."""
    for word in content_stems(Numerals(text).text):
        if word[0].isdigit():
            yield from (part.strip("0") for part in word.split(","))
            word = word.replace(",", "").replace(".", "").strip("0")
        yield word
