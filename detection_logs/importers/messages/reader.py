"""Reads one message: who speaks, and its text, tools and attachments in their order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from detection_logs.importers.messages import tools
from detection_logs.importers.messages import vocabulary as names
from detection_logs.importers.messages.fields import Field, Fields
from detection_logs.importers.messages.leftovers import Doubt, require_no_speech
from detection_logs.importers.messages.parts import Parts
from detection_logs.importers.messages.vocabulary import key_of
from detection_logs.importers.transcript import SPEECH, Step, StepKind, as_text
from detection_logs.write_path.validation import shown

KINDS = {
    "caller": StepKind.CALLER,
    "agent": StepKind.AGENT,
    "system": StepKind.INSTRUCTION,
    **dict.fromkeys(["tool", "toolresult", "toolcallresult"], StepKind.TOOL_RESULT),
    **dict.fromkeys(["functioncall", "toolcall", "toolcalls"], StepKind.TOOL_CALL),
}


@dataclass(frozen=True)
class MessageReader:
    """Raises `Refused`. The attributes are what a user has said about the file."""

    roles: Mapping[str, str] = field(default_factory=dict)
    """Our word, by `key_of` theirs."""
    role_key: str = ""
    text_key: str = ""
    lenient: bool = False
    """A platform may add a field any day, which must not stop the calls whose words we read."""

    def is_message(self, value: Any) -> bool:
        """It names a speaker, or is one of the items that some APIs list between messages."""
        if not isinstance(value, dict):
            return False
        fields = _unwrapped(Field(value))
        kind = key_of(fields.peek(*names.TYPE))
        return bool(
            fields.peek(self.role_key, *names.SPEAKER)
            or any(self._kind(fields.peek(key)) for key in names.SPEAKER_AT_TIMES)
            or self._langchain_class(fields)
            or kind in (*names.UNSPOKEN_TYPES, "agentconfigupdate")
            or (names.CALL_TYPE.fullmatch(kind) and fields.peek(*names.ARGUMENTS))
            or names.RESULT_TYPE.fullmatch(kind)
        )

    def read(self, message: Field, speaker: StepKind | None = None) -> list[Step]:
        """`speaker` is whose it is, if it does not say."""
        if isinstance(message.value, dict):
            fields = _unwrapped(message)
            parts = Parts(self._speaker(fields) or speaker, self.text_key)
            steps = list(_steps(fields, parts))
        elif speaker:
            parts = Parts(speaker, self.text_key)
            steps = list(parts.of_content(message))
        else:
            raise message.refusal("This should be a message: an object with a role and its text.")
        if parts.unheard and not any(step.kind == StepKind.AGENT for step in steps):
            raise parts.unheard[0].refusal("The agent spoke here, but its words were not logged.")
        placed = [step.text for step in steps]
        steps = _joined(steps)
        placed += [step.text for step in steps]
        if not (steps and self.lenient):
            require_no_speech(parts.left, Doubt.SENTENCES if steps else Doubt.EMPTY_MESSAGE, placed)
        return steps

    def _speaker(self, fields: Fields) -> StepKind | None:
        named = fields.take_all(self.role_key) or fields.take_all("role")
        named = named or fields.take_all(*names.SPEAKER)
        for word in [each.value for each in named]:
            if kind := self._kind(word):
                return kind
        for key in () if self.role_key else names.SPEAKER_AT_TIMES:
            kind = self._kind(fields.peek(key))
            if (
                kind
                and kind != StepKind.TOOL_CALL
                and not (named and key_of(named[0].name) == "role")
            ):
                return kind
        if named:
            raise named[0].refusal(
                f"{shown(named[0].value)} is not caller, agent or tool. "
                "Say which with --value agent=WORD."
            )
        return self._langchain_class(fields)

    def _langchain_class(self, fields: Fields) -> StepKind | None:
        path = fields.peek("id") if fields.peek("lc") else None
        return self._kind(path[-1]) if isinstance(path, list) else None

    def _kind(self, word: Any) -> StepKind | None:
        if isinstance(word, dict):
            word = word.get("role", word.get("type"))
        if not isinstance(word, str | int):
            return None
        key = key_of(str(word))
        key = self.roles.get(key) or names.AFTER_ROLE.sub("", key)
        return KINDS.get(names.ROLES.get(key, key))


def _unwrapped(message: Field) -> Fields:
    fields = Fields(message)
    fields.unwrap(*names.WRAPPERS)
    return fields


def _steps(fields: Fields, parts: Parts) -> Iterator[Step]:
    if key_of(fields.peek(*names.TYPE)) == "agentconfigupdate":
        told = fields.take("instructions")
        yield Step(StepKind.INSTRUCTION, as_text(told and told.value), "instructions")
        return
    if parts.speaker == StepKind.TOOL_RESULT and not tools.holds_results(fields):
        is_block = bool(names.RESULT_TYPE.fullmatch(key_of(fields.peek(*names.TYPE))))
        yield tools.read_result(fields, by_own_id=is_block)
        parts.left += fields
        return
    listed = [item for each in fields.take_all(*names.TOOL_CALLS) for item in each.items()]
    results = [item for each in fields.take_all(*names.TOOL_RESULTS) for item in each.items()]
    if parts.speaker == StepKind.TOOL_CALL and not listed:
        if not (text := fields.take(*names.TEXT)):
            yield from tools.read_call(fields)
        listed = list(text.decoded().items()) if text else []
    calls = [parts.of_tool_call(item) for item in listed]
    own = list(parts.of_message(fields))
    # LangChain repeats a call in up to three places.
    seen = {step.id for step in own if step.kind == StepKind.TOOL_CALL}
    new = []
    for call in calls:
        if not call[0].id or call[0].id not in seen:
            seen.add(call[0].id)
            new.append(call)
    # A result that is logged with the message was known before it was said.
    answered = [call for call in new if len(call) > 1 or results]
    yield from (step for call in answered for step in call)
    yield from map(parts.of_tool_result, results)
    yield from own
    yield from (call[0] for call in new if len(call) == 1 and not results)


def _joined(steps: list[Step]) -> list[Step]:
    joined = []
    for kind, run in groupby(steps, lambda step: step.kind):
        if kind in (*SPEECH, StepKind.INSTRUCTION):
            first, *rest = run
            joined.append(first._replace(text=_text([first, *rest])))
        else:
            joined += run
    return joined


def _text(steps: list[Step]) -> str:
    """A citation cuts a sentence into parts, which must not become sentences of their own."""
    pieces: list[str] = []
    for text in filter(None, (step.text for step in steps)):
        runs_on = not pieces or pieces[-1][-1].isspace() or text[0] in " \n.,;:!?)"
        pieces.append(text if runs_on else f"\n{text}")
    return "".join(pieces)
