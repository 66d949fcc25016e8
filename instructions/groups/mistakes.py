"""One hallucination, cut down to what tells its cause."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from grounding.text.sentences import split_sentences
from grounding.text.words import relevance

MIN_CALLS = 3
"""With fewer, an error is a one-off."""
MAX_LENGTH = 400
"""Characters of each text."""
MAX_SEARCHED = 4_000


@dataclass(frozen=True, slots=True)
class Mistake:
    turn_id: int
    call_id: int
    question: str
    sentence: str
    span: str = ""
    type: str = ""
    claim: str = ""
    note: str = ""
    """The reviewer's."""
    correction: str = ""
    """The reviewer's. A detector's own correction is not to be trusted."""
    confirmed: bool = False


def sentence_around(text: str, span: str, note: str = "") -> str:
    """The sentences that hold the false words, else the one nearest the note, else the start."""
    start = text.find(span) if span else -1
    if start < 0:
        parts = [each.text for each in split_sentences(text[:MAX_SEARCHED])] if note else []
        scores = relevance(note, parts)
        return (parts[scores.index(max(scores))] if any(scores) else text)[:MAX_LENGTH]
    offset = max(0, start - MAX_LENGTH // 2)
    near, start = text[offset : offset + MAX_LENGTH], start - offset
    found = split_sentences(near)
    return " ".join(s.text for s in found if s.end > start and s.start < start + len(span))


def commonest(values: Iterable[str]) -> str:
    counts = Counter(filter(None, values))
    return max(counts, key=counts.__getitem__, default="")
