"""Gathers a stream of tokens into sentences, each as soon as it is known to have ended."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from grounding.fields import storable
from grounding.personal.digits import ENGLISH, REPEATS, joined, runs
from grounding.text.sentences import split_sentences

MAX_SENTENCE = 600
"""Text that runs on past this many characters is cut between words, so that speech can start."""

SHORTEST_SECRET = 7
MAY_END = re.compile(r"""(?:[.!?…]["'”’)\]*_]*\s|[\n。！？।؟])\s*\S""")
UNFINISHED = re.compile(r"(?:\W|\b(?:uh|um|er|dash|hyphen|double|triple)\b)*(\w*)", re.IGNORECASE)
NUMBER_WORDS = (*ENGLISH, *REPEATS, "uh", "um", "er", "dash", "hyphen")


class Chunker:
    def __init__(self) -> None:
        self.unfinished = ""

    def feed(self, token: str) -> list[str]:
        """The sentences that `token` shows to have ended."""
        self.unfinished += storable(token)
        if len(self.unfinished) <= MAX_SENTENCE and not MAY_END.search(self.unfinished):
            return []
        return self._take(more_to_come=True)

    def finish(self) -> list[str]:
        return self._take(more_to_come=False)

    def _take(self, more_to_come: bool) -> list[str]:
        text = self.unfinished
        cuts = [sentence.start for sentence in split_sentences(text)[1:]]
        if len(text) - max(cuts, default=0) > MAX_SENTENCE:
            cuts.append(text.rfind(" ", max(cuts, default=0)) + 1 or len(text))
        if cuts:
            numbers = _long_numbers(text, more_to_come and len(text) <= 2 * MAX_SENTENCE)
            cuts = [cut for cut in cuts if not any(start < cut < end for start, end in numbers)]
        if not more_to_come or (not cuts and len(text) > 2 * MAX_SENTENCE):
            cuts.append(len(text))
        self.unfinished = text[max(cuts, default=0) :]
        pieces = (text[start:end].strip() for start, end in zip([0, *cuts], cuts, strict=False))
        return [piece for piece in pieces if piece]


def _long_numbers(text: str, may_grow: bool) -> list[tuple[int, int]]:
    """Where a cut could halve a card number: "4111. 1111. 1111. 1111" has to be masked whole."""
    spans = []
    for run in runs(text):
        rest = UNFINISHED.fullmatch(text, run[-1].end) if may_grow else None
        if rest and any(word.startswith(rest[1].lower()) for word in NUMBER_WORDS):
            spans.append((run[0].start, len(text) + 1))
        elif len(joined(run)) >= SHORTEST_SECRET:
            spans.append((run[0].start, run[-1].end))
    return spans


async def sentences_of(
    tokens: AsyncIterator[str], watch: Callable[[str], None] | None = None
) -> AsyncGenerator[str, None]:
    """Closing this closes `tokens`, which is what stops a model's generation.

    `watch` is shown the unfinished sentence whenever a new word begins.
    """
    chunker = Chunker()
    try:
        async for token in tokens:
            between_words = chunker.unfinished[-1:].isspace() or token[:1].isspace()
            for sentence in chunker.feed(token):
                yield sentence
            if watch and between_words and token.strip():
                watch(chunker.unfinished)
        for sentence in chunker.finish():
            yield sentence
    finally:
        if close := getattr(tokens, "aclose", None):
            await close()
