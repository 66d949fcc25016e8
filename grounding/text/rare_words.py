"""Finds the texts that share a query's rarest words, at one cost however many texts there are."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest

MAX_WORDS = 30
ROWS_PER_WORD = 30


class RareWords:
    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        """Each text is given as its words, and is known by its position."""
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, words in enumerate(texts):
            for word in set(words):
                self._rows[word].append(row)

    def with_rarest(self, words: Iterable[str]) -> Sequence[int]:
        """Any text that has all of the words is among these."""
        return min((self._rows.get(word, ()) for word in words), key=len, default=())

    def best(self, words: Iterable[str], limit: int, before: int) -> list[int]:
        """Among the rows before this one. Of a common word, only the latest are looked at."""
        counts = [(bisect_left(self._rows.get(word, ()), before), word) for word in set(words)]
        scores: dict[int, float] = defaultdict(float)
        for count, word in sorted(each for each in counts if each[0])[:MAX_WORDS]:
            for row in self._rows[word][max(0, count - ROWS_PER_WORD) : count]:
                scores[row] += 1 / count
        return nlargest(limit, scores, key=lambda row: (scores[row], row))
