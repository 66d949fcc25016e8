"""Reads OpenAI-style messages: Chat Completions, and the items of Responses and LiveKit."""

from collections.abc import Iterable
from typing import Any

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.transcript import Transcript, as_text
from detection_logs.writing import Refused
from detection_logs.writing.checking import shown
from grounding.fields import Json, OptionalName, OptionalText
from grounding.schema import Role

SPEAKERS = {"user": Role.CALLER, "assistant": Role.AGENT}
TEXT_PARTS = ("text", "refusal", "transcript")


class Function(Foreign):
    name: OptionalName = ""
    arguments: Json = None


class ToolCall(Foreign):
    id: OptionalText = ""
    function: Function = Function()


class Message(Function):
    type: OptionalName = ""
    role: OptionalName = ""
    content: Json = None
    refusal: OptionalText = ""
    tool_calls: list[ToolCall] = []
    function_call: Function | None = None
    tool_call_id: OptionalText = ""
    call_id: OptionalText = ""
    output: Json = None
    instructions: Json = None


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and (
        "role" in value or value.get("type") in ("function_call", "agent_config_update")
    )


def read_messages(messages: Iterable[tuple[Message, float | None]]) -> Transcript:
    """Each message comes with its seconds from the start, if they are known."""
    transcript = Transcript()
    for message, seconds in messages:
        if message.type == "function_call":
            transcript.ask_tool(message.call_id, message.name, message.arguments, seconds)
        elif message.type == "function_call_output":
            transcript.answer_tool(message.call_id, message.name, _text(message.output), seconds)
        elif message.type == "agent_config_update":
            transcript.instruct(_text(message.instructions), seconds, "instructions")
        elif message.type in ("", "message") or message.role:
            _add_message(transcript, message, seconds)
    return transcript


def _add_message(transcript: Transcript, message: Message, seconds: float | None) -> None:
    role = message.role.strip().lower()
    if role in ("system", "developer"):
        transcript.instruct(_text(message.content), seconds)
    elif role in ("tool", "function"):
        transcript.answer_tool(message.tool_call_id, message.name, _text(message.content), seconds)
    elif role in SPEAKERS:
        transcript.say(SPEAKERS[role], _text(message.content) or message.refusal, seconds)
        old_style = [ToolCall(function=message.function_call)] if message.function_call else []
        for call in message.tool_calls + old_style:
            transcript.ask_tool(call.id, call.function.name, call.function.arguments, seconds)
    else:
        known = "system, developer, user, assistant or tool"
        raise Refused("role", f"A message's role should be {known}, not {shown(message.role)}.")


def _text(content: Any) -> str:
    """The text of a string or of a list of parts. A tool's plain JSON stays JSON."""
    if not isinstance(content, list) or not all(
        isinstance(part, str) or dig(part, "type") for part in content
    ):
        return as_text(content)
    return "\n".join(filter(None, map(_part, content)))


def _part(part: Any) -> str:
    if isinstance(part, str):
        return part
    if words := [part[name] for name in TEXT_PARTS if isinstance(part.get(name), str)]:
        return words[0]
    kind = str(part["type"])
    if kind == "cache_breakpoint":
        return ""
    return f"[{kind}]" if any(k in kind for k in ("image", "audio", "file")) else as_text(part)
