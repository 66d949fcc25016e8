"""LiveKit's chat items, as the turns that detectors and the service read."""

import json
from dataclasses import replace

from livekit.agents import llm

from grounding.detector import Context
from grounding.schema import Role, Turn

INSERTED = "added by the application"


def insertions(chat: llm.ChatContext, session: llm.ChatContext) -> dict[str, Turn]:
    """By id, the assistant's messages that nobody said. LiveKit's recipe adds passages so.

    What was said is in the session's history or, if restored from an earlier one, has its timings.
    """
    said = {item.id for item in session.items}
    return {
        item.id: Turn(role=Role.TOOL, name=INSERTED, text=item.text_content)
        for item in chat.messages()
        if item.role == "assistant" and item.text_content
        if not (item.id in said or item.metrics or item.extra.get("is_summary"))
    }


def context_of(chat: llm.ChatContext, call: Context, inserted: dict[str, Turn]) -> Context:
    """Read from the request itself, so that passages added for this one answer are evidence."""
    instructions, turns = [], []
    requests = {item.call_id: item for item in chat.items if item.type == "function_call"}
    for item in chat.items:
        if item.type == "function_call_output":
            turns.append(tool_turn(requests.get(item.call_id), item))
        elif item.id in inserted:
            turns.append(inserted[item.id])
        elif item.type == "message" and (text := item.text_content):
            if item.role in ("system", "developer"):
                instructions.append(text)
            else:
                turns.append(
                    Turn(role=Role.CALLER if item.role == "user" else Role.AGENT, text=text)
                )
    return replace(call, prompt="\n\n".join(instructions), turns=turns)


def tool_turn(request: llm.FunctionCall | None, result: llm.FunctionCallOutput) -> Turn:
    try:
        arguments = json.loads(request.arguments) if request else None
    except ValueError:
        arguments = None
    return Turn(role=Role.TOOL, name=result.name, arguments=arguments, text=result.output)
