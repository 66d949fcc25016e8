"""The second tier: a sliding window of words against embeddings of forbidden topics."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from grounding.detector import Judgement
from grounding.models.embeddings import Embedder, load_embedder
from guard.rules import forbidden

WORD = re.compile(r"\S+")
REMEMBERED_WINDOWS = 4096


class Topics:
    """Each topic has a name and a few examples of what the agent must not say about it.

    A window keeps a short aside from being diluted by the long sentence around it.
    """

    def __init__(
        self,
        topics: Mapping[str, Sequence[str]],
        similarity: float = 0.55,
        window: int = 10,
        embedder: Embedder | None = None,
    ) -> None:
        if not topics or any(isinstance(some, str) or not some for some in topics.values()):
            raise ValueError('Give each topic a list of examples: {"dosage": ["Take two a day."]}.')
        if window < 2:
            raise ValueError(f"A window has at least 2 words, not {window}.")
        self._embedder = embedder or load_embedder()
        self._names = [name for name, examples in topics.items() for _ in examples]
        self._examples = self._embedder.embed([text for some in topics.values() for text in some])
        self._similarity = similarity
        self._window, self._stride = window, window // 2
        self.closest = lru_cache(REMEMBERED_WINDOWS)(self._closest)

    def check(self, sentence: str) -> Judgement | None:
        words = list(WORD.finditer(sentence))
        last = max(0, len(words) - self._window)
        starts = [*range(0, last, self._stride), last] if words else []
        for window in (self._window_at(words, start) for start in starts):
            name, cosine = self.closest(window)
            if cosine >= self._similarity:
                reason = f'The topic "{name}" is forbidden (similarity {cosine:.2f}).'
                return forbidden(window, reason)
        return None

    def newest_window(self, unfinished: str) -> str | None:
        """The window that a sentence still being written has just completed, if any.

        Passing it to `closest` now leaves `check` only the sentence's last window to embed.
        """
        words = list(WORD.finditer(unfinished))[:-1]  # The last word may yet grow.
        start = len(words) - self._window
        return self._window_at(words, start) if start >= 0 and not start % self._stride else None

    def _window_at(self, words: list[re.Match[str]], start: int) -> str:
        window = words[start : start + self._window]
        return window[0].string[window[0].start() : window[-1].end()]

    def _closest(self, window: str) -> tuple[str, float]:
        cosines = self._examples @ self._embedder.embed([window])[0]
        return self._names[cosines.argmax()], float(cosines.max())
