"""Builds a call's turns from the speech, tool calls and tool results that every format has."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable
from enum import StrEnum
from itertools import count
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from detection_logs.bodies import parse_json
from grounding.fields import Json
from grounding.schema import Role

Raw = dict[str, Any]
"""A call, a turn, a verdict or a label in our format, not yet validated."""

MAX_SECONDS = 2**31 // 1000
SPEAKER = "speaker"
"""A turn's key for the agent who was on the line, until `calls_by_agent` takes it out."""
JSON: TypeAdapter[Any] = TypeAdapter(Json)


class StepKind(StrEnum):
    CALLER = "caller"
    AGENT = "agent"
    INSTRUCTION = "instruction"
    EVIDENCE = "evidence"
    TOOL_CALL = "tool call"
    TOOL_RESULT = "tool result"


SPEECH = (StepKind.CALLER, StepKind.AGENT)


class Step(NamedTuple):
    """One thing that happened in a call. A message may hold several."""

    kind: StepKind
    text: str = ""
    name: str = ""
    id: str = ""
    arguments: Any = None


class Transcript:
    def __init__(self) -> None:
        self.prompt = ""
        self.speaker = ""
        self._turns: dict[int, Raw] = {}
        self._places = count()
        self._unanswered: set[int] = set()
        self._asked: dict[tuple[str, str], deque[int]] = defaultdict(deque)

    def extend(self, steps: Iterable[Step], seconds: float | None = None) -> None:
        for step in steps:
            match step.kind:
                case StepKind.INSTRUCTION:
                    self.instruct(step.text, seconds, step.name or "system")
                case StepKind.EVIDENCE:
                    self.show(step.name, step.text, seconds)
                case StepKind.TOOL_CALL:
                    self.ask_tool(step.id, step.name, step.arguments, seconds)
                case StepKind.TOOL_RESULT:
                    self.answer_tool(step.id, step.name, step.text, seconds)
                case _:
                    self.say(Role(step.kind), step.text, seconds)

    def say(self, role: Role, text: str, seconds: float | None = None) -> None:
        if text.strip():
            self._add({"role": role, "text": text}, seconds)

    def instruct(self, text: str, seconds: float | None = None, name: str = "system") -> None:
        """Before anyone speaks this is the prompt. Later it is evidence from that moment on."""
        if self._turns:
            self.show(name, text, seconds)
        else:
            self.prompt = "\n\n".join(filter(None, [self.prompt, text]))

    def show(self, name: str, text: str, seconds: float | None = None) -> None:
        """Something that the agent saw without asking for it."""
        if text.strip():
            self._add({"role": Role.TOOL, "name": name, "text": text}, seconds)

    def ask_tool(self, id: str, name: str, arguments: Any, seconds: float | None = None) -> None:
        turn = {"role": Role.TOOL, "name": name, "arguments": decoded(arguments), "text": ""}
        self._unanswered.add(place := self._add(turn, seconds))
        for key in {(id, ""), ("", name), ("", "")}:
            self._asked[key].append(place)

    def answer_tool(self, id: str, name: str, result: Any, seconds: float | None = None) -> None:
        """The turn moves to where its result came, since the agent knew nothing until then."""
        asked = self._asked[(id, "") if id else ("", name)]
        while asked and asked[0] not in self._unanswered:
            asked.popleft()
        turn = {"role": Role.TOOL, "name": name}
        if asked:
            self._unanswered.remove(asked[0])
            turn = self._turns.pop(asked[0])
        self._add(turn | {"text": as_text(result)}, seconds)

    def turns(self, *, unanswered: bool = True) -> list[Raw]:
        return [t for at, t in self._turns.items() if unanswered or at not in self._unanswered]

    def _add(self, turn: Raw, seconds: float | None) -> int:
        if seconds is not None and abs(seconds) < MAX_SECONDS:
            turn["offset_ms"] = max(0, round(seconds * 1000))
        if self.speaker:
            turn[SPEAKER] = self.speaker
        self._turns[place := next(self._places)] = turn
        return place


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def decoded(value: Any) -> Any:
    """The value that a string of JSON holds. Models also write broken JSON, which stays text."""
    try:
        return JSON.validate_python(parse_json(value)) if isinstance(value, str) else value
    except ValueError:
        return value or None
