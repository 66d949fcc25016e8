"""Search by words alone: stems, and BM25 over them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from grounding.text.words import content_stems

SATURATION = 1.2
LENGTH_WEIGHT = 0.75


class WordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self.size = len(texts)
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        counted = [Counter(content_stems(text)) for text in texts]
        mean_length = max(sum(counts.total() for counts in counted), 1) / max(self.size, 1)
        for row, counts in enumerate(counted):
            length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.total() / mean_length
            for word, count in counts.items():
                self._postings[word][row] = count / (count + SATURATION * length)

    def rarity(self, word: str) -> float:
        """The inverse document frequency of a stem."""
        found = len(self._postings.get(word, ()))
        return math.log(1 + (self.size - found + 0.5) / (found + 0.5))

    def search(self, words: str, limit: int) -> list[int]:
        """The rows of the best texts that have any of the words, best first."""
        scores: dict[int, float] = defaultdict(float)
        for word in sorted(set(content_stems(words))):
            rarity = self.rarity(word)
            for row, weight in self._postings.get(word, {}).items():
                scores[row] += rarity * weight
        return sorted(scores, key=lambda row: (-scores[row], row))[:limit]
