"""Reads one request to the model, with its answer, as a piece of a call."""

from dataclasses import dataclass
from typing import Annotated, Any, cast

from pydantic import BeforeValidator, Field

from detection_logs.importers.foreign import Foreign
from detection_logs.importers.otlp.records import Record
from detection_logs.importers.transcript import Transcript, as_text, decoded
from detection_logs.writing.checking import parse
from grounding import schema
from grounding.fields import Json, OptionalName, OptionalText
from grounding.schema import Role

DETAILS = "gen_ai.client.inference.operation.details"
SPEAKERS = {"user": Role.CALLER, "assistant": Role.AGENT}


class Part(Foreign):
    type: OptionalName = ""
    content: Json = None
    id: OptionalText = ""
    name: OptionalName = ""
    arguments: Json = None
    response: Json = None
    result: Json = None


class Message(Foreign):
    role: OptionalName = ""
    parts: list[Part]


def _instructions(value: Any) -> Any:
    parts = decoded(value)
    return parts if isinstance(parts, list) else [{"type": "text", "content": value}]


Messages = Annotated[list[Message], BeforeValidator(decoded)]


class Attributes(Foreign):
    conversation: OptionalName = Field("", alias="gen_ai.conversation.id")
    session: OptionalName = Field("", alias="session.id")
    agent: OptionalName = Field("", alias="gen_ai.agent.name")
    service: OptionalName = Field("", alias="service.name")
    version: OptionalName = Field("", alias="gen_ai.agent.version")
    response: OptionalName = Field("", alias="gen_ai.response.id")
    instructions: Annotated[list[Part], BeforeValidator(_instructions)] = Field(
        [], alias="gen_ai.system_instructions"
    )
    input: Messages = Field([], alias="gen_ai.input.messages")
    output: Messages = Field([], alias="gen_ai.output.messages")


@dataclass
class Inference:
    record: Record
    response: str
    call: schema.Call
    answer: int | None
    """Which of the call's turns the model has just said."""


def is_inference(record: Record) -> bool:
    has_content = record.attributes.keys() & {"gen_ai.input.messages", "gen_ai.output.messages"}
    return record.event in ("", DETAILS) and bool(has_content)


def read_inference(record: Record) -> Inference:
    sent = Attributes.read(record.attributes)
    transcript = Transcript()
    _add(transcript, Message(role="system", parts=sent.instructions))
    for message in sent.input:
        _add(transcript, message)
    # A tool call waits for the request that brings its result, so that no turn ever moves.
    history = len(transcript.turns(unanswered=False))
    for message in sent.output:
        _add(transcript, message)
    turns = transcript.turns(unanswered=False)
    spoken = [at for at in range(history, len(turns)) if turns[at]["role"] == Role.AGENT]
    call = {
        "id": sent.conversation or sent.session or record.trace_id,
        "agent": sent.agent or sent.service,
        "started_at": record.start,
        "prompt": transcript.prompt,
        "prompt_version": sent.version,
        "turns": turns,
    }
    parsed = cast(schema.Call, parse(call, schema.Call))
    return Inference(record, sent.response, parsed, spoken[-1] if spoken else None)


def _add(transcript: Transcript, message: Message) -> None:
    for part in message.parts:
        if part.type == "tool_call_response":
            result = part.result if part.response is None else part.response
            transcript.answer_tool(part.id, part.name, result)
    text = "\n".join(as_text(part.content) for part in message.parts if part.type == "text")
    if message.role in SPEAKERS:
        transcript.say(SPEAKERS[message.role], text)
    elif message.role in ("system", "developer"):
        transcript.instruct(text)
    else:
        transcript.show(message.role, text)
    for part in message.parts:
        if part.type == "tool_call":
            transcript.ask_tool(part.id, part.name, part.arguments)
