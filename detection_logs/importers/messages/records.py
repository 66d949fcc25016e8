"""Finds the conversation in a logged record: its messages, or a request and the reply beside it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import Any

from pydantic import TypeAdapter, ValidationError

from detection_logs.importers.foreign import dig
from detection_logs.importers.messages import vocabulary as names
from detection_logs.importers.messages.fields import Field, Fields
from detection_logs.importers.messages.leftovers import is_no_speech
from detection_logs.importers.messages.reader import MessageReader
from detection_logs.importers.messages.vocabulary import key_of
from detection_logs.importers.transcript import SPEECH, Step, StepKind
from grounding.fields import Moment

MOMENT: TypeAdapter[datetime] = TypeAdapter(Moment)
SEVERAL = (
    "This is a second conversation in one record. Give --column messages=FIELD for the one "
    "that took place, and --ignore FIELD for the other."
)


@dataclass
class RecordReader:
    messages: MessageReader
    left: list[Field] = field(default_factory=list)
    """The fields outside the messages that nothing took."""
    lists: list[Field] = field(default_factory=list)
    """The lists of messages that were read."""

    def read(self, fields: Fields, side: StepKind | None = None) -> list[Step]:
        """`side` is who speaks in this object, if it is a request or a reply."""
        told = [s for each in fields.take_all(*names.INSTRUCTIONS) for s in self._told(each)]
        history = self._conversation(fields.take_all(*names.HISTORY))
        listed = self._conversation(fields.take_all(*names.CONVERSATION))
        replies = fields.take_all(*names.REPLY, *(names.TEXT if side == StepKind.AGENT else ()))
        replies += fields.take_all("assistant", "bot", "ai")
        requests = fields.take_all(*names.REQUEST, *(names.TEXT if side == StepKind.CALLER else ()))
        named = [each for each in fields if self.holds_messages(each)]
        listed = self._conversation(fields.take_these(named), listed)
        earlier = _continued(history, listed)
        if replies and not (requests or listed or _awaits_reply(earlier)):
            requests = fields.take_all("prompt") or fields.take_all(*names.CALLERS)
        told += [s for each in fields.take_all("prompt") for s in self._told(each)]
        steps = self._exchange(earlier, requests, replies, alone=bool(side))
        self.left += fields
        said = {step.text for step in steps}
        return [step for step in dict.fromkeys(told) if step.text not in said] + steps

    def holds_messages(self, found: Field) -> bool:
        """Whether, at any depth, it has a list of messages with words in them."""
        if not isinstance(found.value, dict | list) or is_no_speech(found.name):
            return False
        if isinstance(found.value, list) and any(map(self._has_words, found.value[:3])):
            return True
        return any(map(self.holds_messages, found.children()))

    def is_conversation(self, record: dict[str, Any]) -> bool:
        """Whether it has a list of messages, as against being one."""
        for each in filter(self.holds_messages, Field(record).children()):
            is_content = key_of(each.name) in (*names.TEXT, *names.TOOL_CALLS)
            if not is_content or any(Fields(item).peek(*names.SPEAKER) for item in each.children()):
                return True
        return False

    def is_item(self, value: Any) -> bool:
        """Whether it is one message. A whole call may also have a field such as `from`."""
        return self.messages.is_message(value) and not self.is_conversation(value)

    def _has_words(self, value: Any) -> bool:
        wordy = (self.messages.text_key, *names.TEXT, *names.WRAPPERS)
        return self.messages.is_message(value) and bool(Fields(Field(value)).peek(*wordy))

    def _told(self, found: Field) -> list[Step]:
        if isinstance(found.value, dict) and not Fields(found).peek(*names.TEXT):
            self.left.append(found)  # Such as the id of a stored prompt.
            return []
        steps = self.messages.read(found, StepKind.INSTRUCTION)
        return [
            step._replace(kind=StepKind.INSTRUCTION) for step in steps
        ]  # Gemini calls it a user's.

    def _conversation(self, found: Sequence[Field], steps: list[Step] | None = None) -> list[Step]:
        """Several lists are one conversation only if the longest holds the others."""
        steps = steps or []
        for each in found:
            # In Gemini's `contents`, one message with no role is the caller's.
            new = self._steps(each, StepKind.CALLER if key_of(each.name) == "contents" else None)
            if _spoken(steps) and _spoken(new) and not (_holds(new, steps) or _holds(steps, new)):
                raise each.refusal(SEVERAL)
            steps = steps if _spoken(new) and _holds(steps, new) else _continued(steps, new)
        return steps

    def _exchange(
        self, earlier: list[Step], requests: list[Field], replies: list[Field], *, alone: bool
    ) -> list[Step]:
        """Bare text is a turn only where one is missing: `answer` may be an answer key."""
        if _awaits_reply(earlier):  # Then a `message` that names no speaker may be the reply.
            unsure = [each for each in requests if self._is_unsigned(each)]
            self.left += unsure
            requests = [each for each in requests if each not in unsure]
        asked = self._first(requests, StepKind.CALLER, bare=bool(replies) or alone or not earlier)
        awaited = _awaits_reply(_continued(earlier, asked)) or (alone and not earlier)
        answered = self._first(replies, StepKind.AGENT, bare=awaited)
        return _continued(earlier, _continued(asked, answered))

    def _is_unsigned(self, found: Field) -> bool:
        return key_of(found.name) == "message" and not self.messages.is_message(found.value)

    def _first(self, found: list[Field], side: StepKind, *, bare: bool) -> list[Step]:
        """The first that holds any turns. The others must repeat it."""
        steps: list[Step] = []
        for each in sorted(map(self._decoded, found), key=lambda one: isinstance(one.value, str)):
            if not steps and (bare or not isinstance(each.value, str)):
                steps = self._steps(each, side)
            else:
                self.left.append(each)
        return steps

    def _decoded(self, found: Field) -> Field:
        """Databases and tracing tools keep a request or a reply as a string of JSON."""
        inner = found.decoded()
        wrapped = Field([inner.value], inner.path)
        holds = isinstance(inner.value, dict) and Fields(inner).peek("choices", "candidates")
        return inner if holds or self.holds_messages(wrapped) else found

    def _steps(self, found: Field, side: StepKind | None) -> list[Step]:
        found = self._decoded(found)
        if isinstance(found.value, list):
            return list(self._of_list(found, side))
        if self.messages.is_message(found.value) or (side and isinstance(found.value, str)):
            return self.messages.read(found, side)
        if isinstance(found.value, dict):
            return self.read(Fields(found), side)
        self.left.append(found)
        return []

    def _of_list(self, found: Field, side: StepKind | None) -> Iterator[Step]:
        items = list(found.children())
        if side == StepKind.AGENT and key_of(found.name) in (
            "choices",
            "candidates",
            "generations",
        ):
            if len(items) > 1:
                path = ".".join(map(str, items[1].path))
                raise items[1].refusal(
                    f"There are several replies. If the first was said, give --ignore {path}."
                )
            yield from (step for item in items for step in self._steps(item, side))
        elif side and not any(map(self._is_no_block, items)):
            yield from self.messages.read(found, side)
        else:
            self.lists.append(found)
            times = [time.timestamp() for time in times_of(found)]
            if len(times) == len(items) and times == sorted(times, reverse=True) != sorted(times):
                items.reverse()  # Many APIs list the newest first.
            for item in items:
                yield from self._of_item(item, side if len(items) == 1 else None)

    def _is_no_block(self, item: Field) -> bool:
        """Whether it is a whole message, as against a part of one message's content."""
        if key_of(dig(item.value, "type")) in ("text", "tooluse", "thinking"):
            return bool(Fields(item).peek(*names.SPEAKER))
        return self.messages.is_message(item.value) or isinstance(item.value, list)

    def _of_item(self, item: Field, side: StepKind | None) -> list[Step]:
        if isinstance(item.value, list):
            if len(item.value) == 2 and isinstance(item.value[0], str):
                pair = dict(zip(("role", "content"), item.value, strict=True))
                return self.messages.read(Field(pair, item.path))
            return list(self._of_list(item, side))
        if isinstance(item.value, dict) and self.is_conversation(item.value):
            raise item.refusal(SEVERAL)
        if self.messages.is_message(item.value) or not isinstance(item.value, dict):
            return self.messages.read(item, side)
        fields = Fields(item)
        if fields.peek(*names.REPLY, *names.AGENTS, *names.CALLERS, "question"):
            return self._of_pair(fields)
        return self.messages.read(item, side)

    def _of_pair(self, fields: Fields) -> list[Step]:
        """As {"user": ..., "bot": ...}."""
        asked = self._first(
            fields.take_all(*names.REQUEST, *names.CALLERS, "prompt"), StepKind.CALLER, bare=True
        )
        answered = self._first(
            fields.take_all(*names.REPLY, *names.AGENTS), StepKind.AGENT, bare=True
        )
        self.left += fields
        return asked + answered


def times_of(messages: Field) -> Iterator[datetime]:
    """Of those that give one as an ISO time, or as seconds or milliseconds since 1970."""
    for message in messages.children():
        if (time := Fields(message).peek(*names.TIME)) is not None:
            with suppress(ValidationError):
                if (moment := MOMENT.validate_python(time)).year >= 2000:
                    yield moment


def _spoken(steps: Sequence[Step]) -> list[tuple[StepKind, str]]:
    return [(step.kind, step.text.strip()) for step in steps if step.kind in SPEECH]


def _awaits_reply(steps: Sequence[Step]) -> bool:
    turns = [step for step in steps if step.kind != StepKind.INSTRUCTION]
    return bool(turns) and turns[-1].kind != StepKind.AGENT


def _holds(whole: Sequence[Step], part: Sequence[Step]) -> bool:
    rest = iter(_spoken(whole))
    return all(turn in rest for turn in _spoken(part))


def _continued(earlier: list[Step], later: list[Step]) -> list[Step]:
    """`later` may repeat all of `earlier`, or its last words, or be what it already ends with."""
    told = list(takewhile(_is_instruction, later))
    known = list(takewhile(_is_instruction, earlier))
    earlier, later = earlier[len(known) :], later[len(told) :]
    old, new = _spoken(earlier), _spoken(later)
    if old and new:
        if old[-len(new) :] == new:
            later = []
        elif len(new) > 1 and len(later) >= len(earlier) and _holds(later, earlier):
            earlier = []
        elif old[-1] == new[0] == (later[0].kind, later[0].text.strip()):
            later = later[1:]
    return known + [step for step in told if step not in known] + earlier + later


def _is_instruction(step: Step) -> bool:
    return step.kind == StepKind.INSTRUCTION
