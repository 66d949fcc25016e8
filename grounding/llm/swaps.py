"""Changes every text of a request or an answer, as stand-ins for personal data need."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from grounding.fields import storable
from grounding.llm.request import Request, T
from grounding.personal import StandIns

STRUCTURE = ("role", "id", "tool_call_id", "type", "name", "required", "$ref")
"""In messages and tools' definitions, the strings under these keys are not anybody's words."""


def outgoing(request: Request[T], *, swap: bool) -> tuple[Request[T], StandIns]:
    """The request as the server may see it."""
    texts: list[str] = []
    parts = _changed([request.messages, request.tools], storable, STRUCTURE)
    _changed(parts, texts.append, STRUCTURE)
    stand_ins = StandIns(texts if swap else [])
    messages, tools = _changed(parts, stand_ins.apply, STRUCTURE) if swap else parts
    return replace(request, messages=messages, tools=tools), stand_ins


def restored(answer: Any, stand_ins: StandIns) -> Any:
    """The answer with the real values back, and with nothing that a database would refuse."""
    return _changed(answer, lambda text: stand_ins.restore(storable(text)))


def _changed(value: Any, change: Callable[[str], Any], kept: tuple[str, ...] = ()) -> Any:
    if isinstance(value, dict):
        return {
            key: inner
            if key in kept and not isinstance(inner, dict)
            else _changed(inner, change, kept)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [_changed(inner, change, kept) for inner in value]
    return change(value) if value and isinstance(value, str) else value
