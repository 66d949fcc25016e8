"""Which words of a turn a detector flagged, and what the caller heard of some words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import LCSseq
from text_to_num import alpha2digit

from detection_logs.models import Verdict
from grounding.schema import Outcome
from grounding.text.sentences import split_sentences
from grounding.text.spans import Place, closest_place, overlap, places_of, plain

CLOSE_ENOUGH = 75
"""Of 100. A verdict lands on a turn whose transcript is this close to its words."""
MOSTLY = 0.75
MAX_ALIGNED_WORDS = 5_000
BEST_FIRST = [Outcome.BLOCKED, Outcome.CORRECTED, Outcome.PASSED]


@dataclass(frozen=True)
class Flag:
    verdict: Verdict
    chunks: list[Place]
    """Where the flagged chunk is. Empty if it names no words, and may then be anywhere."""
    words: list[Place]
    """The words within it that the detector blamed, or else the chunk."""

    @property
    def outcome(self) -> Outcome:
        """With none given it has passed, so a detector that only logs does not look protective."""
        return Outcome(self.verdict.outcome or Outcome.PASSED)

    def touches(self, place: Place) -> bool:
        return not self.chunks or any(overlap(chunk, place) for chunk in self.chunks)


def flags_of(text: str, verdicts: Sequence[Verdict]) -> list[Flag]:
    """`verdicts` are all that one detector said of the turn, clean ones too."""
    if not any(verdict.flagged for verdict in verdicts):
        return []
    sentences = _sentences(text)
    # A chunk's number means one of our sentences only if the sender could have cut as we do.
    numbered = all(not v.by_text and (v.chunk or 0) < len(sentences) for v in verdicts)
    flags = []
    for verdict in filter(lambda verdict: verdict.flagged, verdicts):
        counted = [sentences[verdict.chunk]] if numbered and verdict.chunk is not None else []
        blamed = places_of(verdict.span, text, verdict.span_start)
        around = [each for each in sentences if any(overlap(each, words) for words in blamed)]
        named = _quoted(verdict.text, text) or around
        chunks = _within(named, counted) or named or counted
        flags.append(Flag(verdict, chunks, _within(blamed, chunks) or chunks))
    return flags


def catches(flags: Sequence[Flag], false: Sequence[Place]) -> bool:
    """Where the label names no words, any flag counts."""
    return any(flag.touches(place) for flag in flags for place in false) if false else bool(flags)


def outcome_of(
    false: Sequence[Place], text: str, heard: str | None, flags: Sequence[Flag]
) -> Outcome:
    """The worst that the caller heard of these words. With none named, they are the flags' own."""
    if not false and heard is None:
        return _worst(flag.outcome for flag in flags)
    false = false or [words for flag in flags for words in flag.words] or [(0, len(text))]
    # A stretch may run over several sentences, of which only some were stopped.
    parts = [
        (max(start, place[0]), min(end, place[1]))
        for start, end in _sentences(text)
        for place in false
        if overlap((start, end), place)
    ]
    outcomes = []
    for part in filter(lambda part: plain(text[slice(*part)]).strip(), parts):
        on_it = [flag.outcome for flag in flags if flag.chunks and flag.touches(part)]
        anywhere = _worst(flag.outcome for flag in flags if not flag.chunks)
        outcome = min([*on_it, anywhere], key=BEST_FIRST.index)
        outcomes.append(outcome if heard is None else _as_heard(outcome, part, text, heard))
    return _worst(outcomes)


def _as_heard(reported: Outcome, place: Place, text: str, heard: str) -> Outcome:
    """What was really played outranks what the detector meant to happen."""
    before, words, after = map(_spoken, (text[: place[0]], text[slice(*place)], text[place[1] :]))
    said, played = [*before, *words, *after], _spoken(heard)
    if max(len(said), len(played)) > MAX_ALIGNED_WORDS:
        return reported
    start, end = len(before), len(before) + len(words)
    runs = [run for run in LCSseq.opcodes(said, played) if run.tag == "equal"]
    if reported == Outcome.BLOCKED:
        # A repair repeats most of the blocked words, so only all of them in a row will do.
        is_whole = any(run.src_start <= start and end <= run.src_end for run in runs)
        return Outcome.PASSED if is_whole else reported
    kept = {at for run in runs for at in range(max(start, run.src_start), min(end, run.src_end))}
    numbers = {at for at in range(start, end) if said[at].isdigit()}
    return reported if len(kept) >= MOSTLY * len(words) and numbers <= kept else Outcome.BLOCKED


def _spoken(text: str) -> list[str]:
    """Words in which "$40" and "forty dollars" have the same number."""
    return plain(alpha2digit(text, "en", threshold=0)).split()


def _sentences(text: str) -> list[Place]:
    return [(sentence.start, sentence.end) for sentence in split_sentences(text)]


def _quoted(words: str, text: str) -> list[Place]:
    if exact := places_of(words, text):
        return exact
    return [close] if (close := closest_place(words, text, CLOSE_ENOUGH)) else []


def _within(places: Sequence[Place], bounds: Sequence[Place]) -> list[Place]:
    return [place for place in places if any(overlap(place, bound) for bound in bounds)]


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=BEST_FIRST.index, default=Outcome.PASSED)
