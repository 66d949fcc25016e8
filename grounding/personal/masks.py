"""Replaces what must never be stored, character for character."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from grounding.personal.cards import SSN_LENGTH
from grounding.personal.cues import UNKNOWN, Cue, Topic, cue_of_keys, secret_words
from grounding.personal.digits import may_hold
from grounding.personal.json_text import Scalar, is_json, scalars
from grounding.personal.plain_text import fold, words_of
from grounding.personal.requests import SOMEONE, WRITTEN
from grounding.personal.screen import glance, worth_reading
from grounding.personal.secret_numbers import Conversation, Utterance

MASK = "*"
MAX_PASSES = 5
"""Each mask can show a number beside it for what it is. The second pass nearly always ends it."""
LABEL_KEYS = re.compile(r"name|key|field|type|label|slot|entity|id|kind", re.IGNORECASE)
MAX_LABEL_FIELDS = 8
RECORD = re.compile(r'\s*[\[{][\[{\s]*"')
MAY_BE_SPEECH = re.compile(r" |^[0-9][0-9.,/-]{2,}[0-9]$")

Patterns = Sequence[re.Pattern[str]]
Span = tuple[int, int]


class Passage(NamedTuple):
    """A text of a call, plain or JSON."""

    text: str
    speaker: str = WRITTEN
    keys: tuple[str, ...] = ()
    """What it stands under, such as the name of the tool whose arguments it is."""
    is_value: bool = False
    """It is JSON that will be parsed again, so its length may change."""


def mask(text: str, patterns: Patterns = ()) -> str:
    """Put `*` over the secret numbers of a written text, and over whatever `patterns` match.

    The length never changes, masking twice is masking once, and JSON stays JSON.
    """
    return mask_passages([Passage(text)], patterns)[0]


def mask_json(value: Any, patterns: Patterns = ()) -> Any:
    """Mask the keys, strings and numbers of a JSON value. A masked number becomes a string."""
    passage = as_passage(value)
    masked = mask_passages([passage], patterns)[0]
    return value if masked == passage.text else as_value(masked)


def as_passage(value: Any, *keys: str) -> Passage:
    return Passage(json.dumps(value, ensure_ascii=False), WRITTEN, keys, is_value=True)


def as_value(masked: str) -> Any:
    return json.loads(masked, object_pairs_hook=_with_every_entry)


def mask_passages(
    passages: Sequence[Passage], patterns: Patterns = (), *, asked: Cue | None = None
) -> list[str]:
    """The texts of one conversation, each masked in the light of the others."""
    current = list(passages)
    for _ in range(MAX_PASSES):
        if not (changed := _mask_once(current, patterns, asked)):
            break
        for place, text in changed.items():
            current[place] = current[place]._replace(text=text)
    return [passage.text for passage in current]


class _Source(NamedTuple):
    """Where a text of the conversation came from."""

    passage: int
    scalar: Scalar | None


def _mask_once(passages: list[Passage], patterns: Patterns, asked: Cue | None) -> dict[int, str]:
    glances = [glance(passage.text, bool(passage.speaker)) for passage in passages]
    if not patterns and not any(each.longest for each in glances):
        return {}
    worth = worth_reading(glances)
    read_all = bool(patterns or asked) or any(each.names_secret for each in glances)
    if not (read_all or any(worth)):
        return {}
    texts: list[Utterance] = []
    sources: list[_Source] = []
    for place, passage in enumerate(passages):
        if not (read_all or worth[place]) and passage.text.startswith(("{", "[")):
            continue
        for text, scalar in _texts(passage, everything=bool(patterns)):
            texts.append(text)
            sources.append(_Source(place, scalar))
    secrets = Conversation(texts, asked=asked, sources=[each.text for each in passages]).secrets()
    edits: dict[int, list[tuple[int, int, str]]] = {}
    for at in range(len(texts)) if patterns else sorted(secrets):
        spans = [(piece.start, piece.end) for piece in secrets.get(at, ())]
        spans += [
            match.span() for pattern in patterns for match in pattern.finditer(texts[at].text)
        ]
        place, scalar = sources[at]
        if spans and (edit := _edit(passages[place], scalar, spans)):
            edits.setdefault(place, []).append(edit)
    return {place: _edited(passages[place].text, each) for place, each in edits.items()}


def _texts(passage: Passage, *, everything: bool) -> Iterator[tuple[Utterance, Scalar | None]]:
    text, speaker = passage.text, passage.speaker
    is_record = speaker == SOMEONE and RECORD.match(text)
    if not (passage.is_value or is_record or is_json(text)):
        yield Utterance(text, speaker), None
        return
    for scalar in list(scalars(text, passage.keys)):
        cue = UNKNOWN if scalar.keys is None else cue_of_keys(scalar.keys) or _label_of(scalar)
        if is_record and cue == UNKNOWN and scalar.keys and MAY_BE_SPEECH.search(scalar.written):
            cue = None if scalar.quoted else cue
        if cue == Cue(Topic.CODE, False) and scalar.quoted and scalar.written.isdigit():
            cue = Cue(Topic.CODE, True)  # A count of attempts would be a number.
        if everything or not cue or cue.is_secret or _may_hold_a_secret(scalar.written):
            yield Utterance(scalar.text, speaker, cue), scalar


def _label_of(scalar: Scalar) -> Cue | None:
    """As in `{"name": "ssn", "value": ...}`."""
    for other in scalar.fields[:MAX_LABEL_FIELDS]:
        is_label = other.keys and other.quoted and LABEL_KEYS.fullmatch(other.keys[-1])
        if is_label and (cue := cue_of_keys((other.written,))) and cue != UNKNOWN:
            return cue
    return None


def _may_hold_a_secret(written: str) -> bool:
    if len(written) < 6:
        return False
    if " " in written and secret_words(words_of(fold(written))):
        return True
    return "\\" in written or may_hold(written, 6 if written.isdigit() else SSN_LENGTH)


def _edit(
    passage: Passage, scalar: Scalar | None, spans: list[Span]
) -> tuple[int, int, str] | None:
    start, old = (scalar.start, scalar.written) if scalar else (0, passage.text)
    places = scalar.places if scalar else range(len(old) + 1)
    characters = list(old)
    for first, last in spans:
        characters[places[first] : places[last]] = MASK * (places[last] - places[first])
    if (new := "".join(characters)) == old:
        return None
    if scalar and not scalar.quoted:
        room = len(old) if passage.is_value else len(old) - 2
        new = f'"{MASK * room}"' if room >= 0 else "0"
    return None if new == old else (start, start + len(old), new)


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def _with_every_entry(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Two keys may be alike once they are masked."""
    entries: dict[str, Any] = {}
    for key, value in pairs:
        entries[f"{key} ({len(entries) + 1})" if key in entries else key] = value
    return entries
