"""Refuses a record if a field that no reader took may hold speech."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum

from detection_logs.importers.messages.fields import Field
from detection_logs.importers.messages.vocabulary import (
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


def _possible_speech(field: Field, doubt: Doubt, *, by_name: bool = False) -> Iterator[Field]:
    """With `by_name` we are inside metadata, where only a field named as speech is suspect."""
    if is_no_speech(field.name):
        if doubt < Doubt.ANY_TEXT or key_of(field.name) not in ("metadata", "meta", "extra"):
            return
        by_name = True
    if not isinstance(text := field.value, str):
        for child in field.children():
            yield from _possible_speech(child, doubt, by_name=by_name)
    elif not SPEECH.isdisjoint(words_of(field.name)[-1:]) or (not by_name and _speaks(text, doubt)):
        yield field


def _speaks(text: str, doubt: Doubt) -> bool:
    if doubt == Doubt.ANY_TEXT:
        return True
    return bool(SENTENCE.search(text) or (doubt == Doubt.PHRASES and PHRASE.search(text)))


def _lines(text: str) -> Iterator[str]:
    return filter(None, (SPEAKER_PREFIX.sub("", line).strip() for line in text.splitlines()))
