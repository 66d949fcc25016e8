"""Refuses a record if a field that no reader took may hold speech."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum

from detection_logs.importers.messages.fields import Field
from detection_logs.importers.messages.vocabulary import (
    NEVER_SAID,
    NO_SPEECH,
    NO_SPEECH_NAMES,
    SPEECH,
    key_of,
    words_of,
)

UNSPACED_SCRIPT = "[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]"
SENTENCE = re.compile(rf"\w[.?!…。？！؟।][\"'”)]?\s*\Z|(?:\s\S++){{3}}|{UNSPACED_SCRIPT}{{8}}")
PHRASE = re.compile(rf"[^\W\d]\S?\s\S|\s[^\W\d]|{UNSPACED_SCRIPT}{{3}}")
SPEAKER_PREFIX = re.compile(r"\A[\w ]{1,20}:")


class Doubt(IntEnum):
    """The less a reader found where it expected words, the less text it lets pass."""

    SENTENCES = 0
    PHRASES = 1
    ANY_TEXT = 2
    EMPTY_MESSAGE = 3
    """Even a field that is usually no speech may then hold the words."""


def require_no_speech(fields: Iterable[Field], doubt: Doubt, placed: Collection[str]) -> None:
    """`placed` is what the turns hold. Many logs have a second copy of it."""
    suspects = [(field, text) for field in fields for text in _possible_speech(field, doubt)]
    lines = {line for each in placed for line in _lines(each)} if suspects else set()
    if lost := [each for each in suspects if not lines.issuperset(_lines(each[1].value))]:
        field, text = max(lost, key=lambda each: len(each[1].value))
        raise text.refusal(
            "This field holds text that fits no turn. If it was said, map it with --column "
            "text=FIELD in a message, or reply=FIELD beside the messages. If not, give "
            f"--ignore {field.general_path}."
        )


def is_no_speech(name: str) -> bool:
    return key_of(name) in NO_SPEECH_NAMES or not NO_SPEECH.isdisjoint(words_of(name)[-1:])


def _possible_speech(field: Field, doubt: Doubt) -> Iterator[Field]:
    if is_no_speech(field.name):
        if doubt == Doubt.EMPTY_MESSAGE:
            yield from _plain_speech(field)
        return
    if not isinstance(text := field.value, str):
        for child in field.children():
            yield from _possible_speech(child, doubt)
    elif doubt >= Doubt.ANY_TEXT or _is_speech(field) or (doubt and PHRASE.search(text)):
        yield field


def _plain_speech(field: Field) -> Iterator[Field]:
    if NEVER_SAID.isdisjoint(words_of(field.name)):
        yield from [field] * _is_speech(field)
        yield from (found for child in field.children() for found in _plain_speech(child))


def _is_speech(field: Field) -> bool:
    """By its name or by its look."""
    if not isinstance(field.value, str):
        return False
    return not SPEECH.isdisjoint(words_of(field.name)[-1:]) or bool(SENTENCE.search(field.value))


def _lines(text: str) -> Iterator[str]:
    return filter(None, (SPEAKER_PREFIX.sub("", line).strip() for line in text.splitlines()))
