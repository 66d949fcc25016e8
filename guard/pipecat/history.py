"""Pipecat's context, as the turns that detectors and the service read."""

import json
from collections.abc import Sequence
from typing import Any

from grounding.schema import Role, Turn

ROLES = {"user": Role.CALLER, "assistant": Role.AGENT}
PENDING = "IN_PROGRESS"


def turns_of(messages: Sequence[Any]) -> list[Turn]:
    """A system or developer message is something that the agent was shown, so it is evidence."""
    turns = []
    functions: dict[str | None, dict[str, str]] = {}
    for message in (each for each in messages if isinstance(each, dict)):
        functions |= {call["id"]: call["function"] for call in message.get("tool_calls") or ()}
        if not (text := _text(message.get("content"))) or text == PENDING:
            continue
        if (role := message.get("role", "")) in ROLES:
            turns.append(Turn(role=ROLES[role], text=text))
        else:
            function = functions.get(message.get("tool_call_id"), {"name": role})
            arguments = _decoded(function.get("arguments"))
            turns.append(
                Turn(role=Role.TOOL, name=function["name"], arguments=arguments, text=text)
            )
    return turns


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


def _decoded(arguments: str | None) -> Any:
    try:
        return json.loads(arguments or "null")
    except ValueError:
        return None
