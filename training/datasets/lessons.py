"""Labels are per turn and verdicts per sentence. This finds what each sentence can teach."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grounding.assertions import QUESTION, asserted
from grounding.detector import Judgement
from grounding.schema import Claim, Type
from grounding.sentences import Sentence

CLEAN = Judgement(False, 0.0)


class Mark(NamedTuple):
    """What a label or a flag says of the false words. Only a flag has a text and a chunk."""

    span: str = ""
    span_start: int | None = None
    type: str = ""
    claim: str = ""
    text: str = ""
    chunk: int | None = None


@dataclass(frozen=True, slots=True)
class Lesson:
    chunk: int
    target: Judgement
    """A hallucination has no span if its reviewer marked none."""
    mistake: Judgement | None
    """What the live detector said, where it is known to have said the opposite."""


def lessons_of(
    text: str, sentences: Sequence[Sentence], label: Mark | None, flags: Sequence[Mark] | None
) -> list[Lesson]:
    """`label` is None for a clean turn, and `flags` for an unchecked one.

    There are no lessons if the label cannot be placed.
    """
    false = _place_label(text, sentences, label) if label else {}
    if label and not false:
        return []
    placed = [_place_flag(text, sentences, flag) for flag in flags or ()]
    flagged = {chunk: said for found in placed for chunk, said in found.items()}
    knows_the_rest = flags is not None and all(placed)
    lessons = []
    for chunk, sentence in enumerate(sentences):
        if chunk in false:
            missed = knows_the_rest and chunk not in flagged
            lessons.append(Lesson(chunk, false[chunk], CLEAN if missed else None))
        elif not label:
            lessons.append(Lesson(chunk, CLEAN, flagged.get(chunk)))
        # A reviewer marks one span, so a flag or the same words elsewhere may be false too.
        elif chunk not in flagged and not (label.span and _places(sentence.text, label.span)):
            lessons.append(Lesson(chunk, CLEAN, None))
    return lessons


def lessons_from_flags(
    text: str, sentences: Sequence[Sentence], flags: Sequence[Mark]
) -> list[Lesson]:
    """For a turn that nobody reviewed, the detector's own view."""
    placed = [_place_flag(text, sentences, flag) for flag in flags]
    flagged = {chunk: said for found in placed for chunk, said in found.items()}
    chunks = range(len(sentences) if all(placed) else 0)
    return [Lesson(chunk, flagged.get(chunk, CLEAN), None) for chunk in chunks]


def _place_label(text: str, sentences: Sequence[Sentence], label: Mark) -> dict[int, Judgement]:
    if found := _by_span(text, sentences, label):
        return found
    suspects = [
        chunk
        for chunk, sentence in enumerate(sentences)
        if len(sentences) == 1 or asserted(sentence.text) or QUESTION.search(sentence.text)
    ]
    return {suspects[0]: _accusation(label, "")} if len(suspects) == 1 else {}


def _place_flag(text: str, sentences: Sequence[Sentence], flag: Mark) -> dict[int, Judgement]:
    # The sender may split sentences otherwise, so its words count for more than its chunk.
    if len(sentences) == 1:
        within = {0: CLEAN}
    elif flag.text:
        within = _by_span(text, sentences, Mark(flag.text))
    elif flag.chunk is not None and not flag.span:
        within = {flag.chunk: CLEAN} if flag.chunk < len(sentences) else {}
    else:
        within = dict.fromkeys(range(len(sentences)), CLEAN)
    if len(within) == 1:
        [chunk] = within
        span = flag.span.strip()
        return {chunk: _accusation(flag, span if span in sentences[chunk].text else "")}
    return _by_span(text, sentences, flag._replace(span_start=None) if flag.text else flag)


def _by_span(text: str, sentences: Sequence[Sentence], mark: Mark) -> dict[int, Judgement]:
    """Each sentence that the span touches, with its part of it. Empty if that is ambiguous."""
    if not mark.span.strip():
        return {}
    if mark.span_start is not None and text.startswith(mark.span, mark.span_start):
        places = [(mark.span_start, mark.span_start + len(mark.span))]
    else:
        places = _places(text, mark.span)
    found: dict[int, Judgement] = {}
    for start, end in places:
        parts = {
            chunk: text[max(start, sentence.start) : min(end, sentence.end)].strip()
            for chunk, sentence in enumerate(sentences)
        }
        here = {
            chunk: _accusation(mark, part)
            for chunk, part in parts.items()
            if any(map(str.isalnum, part))
        }
        if found and here.keys() != found.keys():
            return {}
        found = found or here
    return found


def _places(text: str, span: str) -> list[tuple[int, int]]:
    """Where the span stands as whole words, so that "$4" is not found in "$40"."""
    span, places = span.strip(), []
    start = text.find(span) if span else -1
    while start >= 0:
        end = start + len(span)
        if not (_joins(text, start) or _joins(text, end)):
            places.append((start, end))
        start = text.find(span, end)
    return places


INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z\d])[A-Za-z\d]|(?<=\d)[.,]\d|(?<=\d[.,])\d")


def _joins(text: str, at: int) -> bool:
    return bool(INSIDE_A_WORD.match(text, at))


def _accusation(mark: Mark, span: str) -> Judgement:
    kind, claim = Type(mark.type) if mark.type else None, Claim(mark.claim) if mark.claim else None
    return Judgement(True, 1.0, span, kind, claim)
