"""Tells card numbers, social security numbers and security codes from a call's other numbers."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grounding.personal import cues
from grounding.personal.cues import Cue, Topic
from grounding.personal.dictation import Dictation, Secret
from grounding.personal.digits import GAP, joined
from grounding.personal.pieces import DetailKind, Piece
from grounding.personal.plain_text import fold
from grounding.personal.requests import WRITTEN, Talk
from grounding.personal.screen import glance, worth_reading

KINDS = {
    Topic.CARD: DetailKind.CARD,
    Topic.SSN: DetailKind.SSN,
    Topic.CODE: DetailKind.SECURITY_CODE,
}
TURNS_LOOKED_BACK = 4
ECHO_DIGITS = 6
"""A number of this length that is also part of a secret is no coincidence."""
TOUCHING = re.compile(r"[^\w\"']{0,3}|_")


class Utterance(NamedTuple):
    text: str
    speaker: str = WRITTEN
    cue: Cue | None = None
    """What its place says that it is, as a JSON key does. It is then no part of the talk."""


def secret_numbers(*texts: Utterance) -> list[Piece]:
    """Those of the last text, in order. The others came before it."""
    return Conversation(texts).secrets().get(len(texts) - 1, [])


class Conversation:
    def __init__(
        self, texts: Sequence[Utterance], *, asked: Cue | None = None, sources: Sequence[str] = ()
    ) -> None:
        """`asked` was asked for as it began. `sources` are its texts whole, with their keys."""
        self._everything = sources or [each.text for each in texts]
        self._texts, self._asked = texts, asked
        self._folded: dict[int, str] = {}
        self._dictations: list[Dictation] = []
        self._mentions: dict[Topic, bool] = {}

    def secrets(self) -> dict[int, list[Piece]]:
        """By the place of each text that has any."""
        self._follow()
        found = [secret for each in self._dictations for secret in each.secrets(self._speaks_of)]
        spans = defaultdict(list)
        for topic, parts in [*found, *self._echoes(found)]:
            for part in parts:
                if part.groups:
                    spans[part.text].append((part.start, part.end, topic))
        return {place: list(self._pieces(place, each)) for place, each in spans.items()}

    def _follow(self) -> None:
        """Most texts are passed over. The last of them are read when one needs their context."""
        talk = Talk(self._dictations, self._asked)
        passed: deque[int] = deque(maxlen=TURNS_LOOKED_BACK)
        worth = worth_reading([glance(each.text, bool(each.speaker)) for each in self._texts])
        for place, (_, speaker, cue) in enumerate(self._texts):
            if cue:
                if cue.is_secret or worth[place]:
                    self._read(Talk(self._dictations, cue, is_key=True), place)
            elif worth[place] or talk.is_alert:
                while passed:
                    self._read(talk, passed.popleft())
                self._read(talk, place)
            elif speaker:
                if len(passed) == passed.maxlen:
                    talk.forget()
                passed.append(place)

    def _read(self, talk: Talk, place: int) -> None:
        text, speaker, cue = self._texts[place]
        self._folded[place] = fold(text)
        talk.read(place, self._folded[place], WRITTEN if cue else speaker)

    def _speaks_of(self, topic: Topic) -> bool:
        if topic not in self._mentions:
            words = cues.PAYING if topic == Topic.CARD else cues.SOCIAL
            self._mentions[topic] = any(
                words.search(fold(text).replace("_", " ")) for text in self._everything
            )
        return self._mentions[topic]

    def _echoes(self, found: list[Secret]) -> Iterator[Secret]:
        """The same digits are a secret anywhere else in the call, whatever they are called."""
        topics: dict[str, Topic] = {}
        for topic, parts in found:
            digits = "".join(joined(part.groups) for part in parts)
            topics |= dict.fromkeys(_stretches(digits), topic)
        if not topics:
            return
        for place in range(len(self._texts)):
            if place not in self._folded:
                self._read(Talk(self._dictations), place)
        for part in (part for dictation in self._dictations for part in dictation.parts):
            stretches = _stretches(joined(part.groups))
            if stretches and all(stretch in topics for stretch in stretches):
                yield Secret(topics[stretches[0]], [part])

    def _pieces(self, place: int, spans: list[tuple[int, int, Topic]]) -> Iterator[Piece]:
        """Parts with only a pause between them make one piece."""
        text, folded = self._texts[place].text, self._folded[place]
        (start, end, topic), *rest = sorted(spans, key=lambda span: span[0])
        for next_start, next_end, next_topic in rest:
            gap = folded[end:next_start]
            if not (TOUCHING.fullmatch(gap) or GAP.fullmatch(gap)):
                yield Piece(KINDS[topic], start, end, text[start:end])
                start, topic = next_start, next_topic
            end = max(end, next_end)
        yield Piece(KINDS[topic], start, end, text[start:end])


def _stretches(digits: str) -> list[str]:
    return [digits[at : at + ECHO_DIGITS] for at in range(len(digits) - ECHO_DIGITS + 1)]
