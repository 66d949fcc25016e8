"""Labels are per turn and verdicts per sentence. This finds what each sentence can teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from detection_logs.flags import Flag
from detection_logs.models import Label
from grounding.detector import Judgement
from grounding.schema import Claim, Type
from grounding.text.assertions import QUESTION, asserted
from grounding.text.sentences import Sentence
from grounding.text.spans import Place, overlap, places_of

CLEAN = Judgement(False, 0.0)


@dataclass(frozen=True)
class Marks:
    """What reviewers said of a turn's false words."""

    places: Sequence[Place] = ()
    doubtful: Sequence[Sequence[Place]] = ()
    """For each quote that fits several places or none, the places that it fits."""
    type: str = ""
    claim: str = ""
    note: str = ""
    quoted: Sequence[Place] = ()
    """With no spans, where the quote lies by which an imported label named its turn."""

    @classmethod
    def of(cls, places: Sequence[Place], label: Label, text: str) -> "Marks":
        found = [places_of(span["text"], text, span.get("start")) for span in label.spans]
        if not (places or found) and label.quote:
            return cls((), (), label.type, label.claim, label.note, places_of(label.quote, text))
        doubtful = [each for each in found if len(each) != 1]
        return cls(places, doubtful, label.type, label.claim, label.note)


@dataclass(frozen=True, slots=True)
class Lesson:
    chunk: int
    target: Judgement
    """Its span runs from the sentence's first false word to its last, if any were marked."""
    mistake: Judgement | None
    """What the live detector said, where it is known to have said the opposite."""
    spans: tuple[str, ...] = ()


def lessons_of(
    text: str, sentences: Sequence[Sentence], label: Marks | None, flags: Sequence[Flag] | None
) -> list[Lesson]:
    """`label` is None for a clean turn, and `flags` for an unchecked one.

    There are no lessons if the label cannot be placed.
    """
    false, unsure = _false_sentences(text, sentences, label) if label else ({}, set())
    if label and not false:
        return []
    flagged, all_placed = _flagged_sentences(text, sentences, flags or ())
    # Beside a catch, no second look has said whether the detector's other flags are wrong.
    unsure |= flagged.keys() if flagged.keys() & false.keys() else set()
    lessons = []
    for chunk in range(len(sentences)):
        if label and chunk in false:
            missed = flags is not None and all_placed and chunk not in flagged
            target = _accusation(label.type, label.claim, text, false[chunk])
            # With several false sentences, the note may be about another.
            target = replace(target, reason=label.note) if len(false) == 1 else target
            spans = tuple(text[start:end] for start, end in false[chunk])
            lessons.append(Lesson(chunk, target, CLEAN if missed else None, spans))
        elif chunk not in unsure:
            lessons.append(Lesson(chunk, CLEAN, flagged.get(chunk)))
    return lessons


def lessons_from_flags(
    text: str, sentences: Sequence[Sentence], flags: Sequence[Flag]
) -> list[Lesson]:
    """For a turn that nobody reviewed, the detector's own view."""
    flagged, all_placed = _flagged_sentences(text, sentences, flags)
    said = [flagged.get(chunk, CLEAN) for chunk in range(len(sentences) if all_placed else 0)]
    return [Lesson(n, each, None, (each.span,) if each.span else ()) for n, each in enumerate(said)]


def _false_sentences(
    text: str, sentences: Sequence[Sentence], label: Marks
) -> tuple[dict[int, list[Place]], set[int]]:
    """The false words of each false sentence, and the sentences that may be false too."""
    sure, unsure = list(label.places), set[int]()
    for places in label.doubtful:
        chunks = _by_sentence(text, sentences, places).keys()
        if len(chunks) != 1:
            sure = [place for place in sure if tuple(place) not in places]
            unsure |= chunks or set(range(len(sentences)))
    if false := _by_sentence(text, sentences, sure):
        # A reviewer may not mark the same words twice.
        again = [place for start, end in sure for place in places_of(text[start:end], text)]
        return false, unsure | _by_sentence(text, sentences, again).keys()
    suspects = [
        chunk
        for chunk, sentence in enumerate(sentences)
        if len(sentences) == 1 or asserted(sentence.text) or QUESTION.search(sentence.text)
    ]
    if len(named := _by_sentence(text, sentences, label.quoted).keys() & suspects) == 1:
        # The quote names a sentence, but says nothing of the others or of its own false words.
        return {min(named): []}, set(suspects) - named
    return {suspects[0]: []} if len(suspects) == 1 else {}, set()


def _flagged_sentences(
    text: str, sentences: Sequence[Sentence], flags: Sequence[Flag]
) -> tuple[dict[int, Judgement], bool]:
    """What the detector said of each, and whether every flag could be put on its sentence."""
    flagged, all_placed = {}, True
    for flag in flags:
        verdict = flag.verdict
        has_span = bool(places_of(verdict.span, text))
        parts = _by_sentence(text, sentences, flag.words) or ({0: []} if not sentences[1:] else {})
        # One quote may run over two sentences. A chunk that does could mean either.
        if not parts or (len(parts) > 1 and not (has_span and len(flag.words) == 1)):
            all_placed = False
            continue
        for chunk, places in parts.items():
            quoted = places[:1] if has_span else []
            flagged[chunk] = _accusation(verdict.type, verdict.claim, text, quoted)
    return flagged, all_placed


def _by_sentence(
    text: str, sentences: Sequence[Sentence], places: Sequence[Place]
) -> dict[int, list[Place]]:
    """Each sentence that the places touch, with its parts of them."""
    found: dict[int, list[Place]] = {}
    for chunk, sentence in enumerate(sentences):
        for start, end in places:
            if overlap((start, end), (sentence.start, sentence.end)):
                part = max(start, sentence.start), min(end, sentence.end)
                if any(map(str.isalnum, text[slice(*part)])):
                    found.setdefault(chunk, []).append(part)
    return found


def _accusation(kind: str, claim: str, text: str, places: Sequence[Place]) -> Judgement:
    span = text[places[0][0] : places[-1][1]].strip() if places else ""
    return Judgement(True, 1.0, span, Type(kind) if kind else None, Claim(claim) if claim else None)
