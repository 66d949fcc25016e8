"""The second tier: a sliding window of words against embeddings of forbidden topics."""

import re
from collections.abc import Mapping, Sequence

from grounding.detector import Judgement
from grounding.embeddings import Embedder, load_embedder
from guard.rules import forbidden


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
        self._window = window

    def check(self, sentence: str) -> Judgement | None:
        if not (windows := self._windows(sentence)):
            return None
        cosines = self._embedder.embed(windows) @ self._examples.T
        window, example = divmod(int(cosines.argmax()), len(self._names))
        if (cosine := cosines[window, example]) < self._similarity:
            return None
        reason = f'The topic "{self._names[example]}" is forbidden (similarity {cosine:.2f}).'
        return forbidden(windows[window], reason)

    def _windows(self, sentence: str) -> list[str]:
        """They overlap by half, and the last ends with the sentence."""
        words = list(re.finditer(r"\S+", sentence))
        size = min(self._window, len(words))
        last = len(words) - size
        starts = [*range(0, last, self._window // 2), last] if words else []
        return [sentence[words[at].start() : words[at + size - 1].end()] for at in starts]
