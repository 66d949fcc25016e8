"""Builds a call's turns from the speech, tool calls and tool results that every format has."""

import json
from collections import defaultdict, deque
from itertools import count
from typing import Any

from pydantic import TypeAdapter

from detection_logs.bodies import parse_json
from grounding.fields import Json
from grounding.schema import Role

Raw = dict[str, Any]
"""A call, a turn, a verdict or a label in our format, not yet validated."""

MAX_SECONDS = 2**31 // 1000
JSON: TypeAdapter[Any] = TypeAdapter(Json)


class Transcript:
    def __init__(self) -> None:
        self.prompt = ""
        self._turns: dict[int, Raw] = {}
        self._places = count()
        self._unanswered: dict[str, deque[int]] = defaultdict(deque)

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
        self._unanswered[id or name].append(self._add(turn, seconds))

    def answer_tool(self, id: str, name: str, result: Any, seconds: float | None = None) -> None:
        """The turn moves to where its result came, since the agent knew nothing until then."""
        asked = self._unanswered[id or name]
        turn = self._turns.pop(asked.popleft()) if asked else {"role": Role.TOOL, "name": name}
        self._add(turn | {"text": as_text(result)}, seconds)

    def turns(self, *, unanswered: bool = True) -> list[Raw]:
        open_places = {place for places in self._unanswered.values() for place in places}
        return [turn for at, turn in self._turns.items() if unanswered or at not in open_places]

    def _add(self, turn: Raw, seconds: float | None) -> int:
        if seconds is not None and abs(seconds) < MAX_SECONDS:
            turn["offset_ms"] = max(0, round(seconds * 1000))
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
