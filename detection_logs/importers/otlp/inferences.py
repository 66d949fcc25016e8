"""Reads one request to the model, with its answer, as a piece of a call."""

from dataclasses import dataclass
from typing import Annotated, Any, cast

from pydantic import AliasChoices, BeforeValidator, Field

from detection_logs.importers.foreign import Foreign
from detection_logs.importers.messages import fields as messages
from detection_logs.importers.messages.reader import MessageReader
from detection_logs.importers.otlp.records import Record
from detection_logs.importers.transcript import StepKind, Transcript, decoded
from detection_logs.write_path.validation import parse
from grounding import schema
from grounding.fields import OptionalName
from grounding.schema import Role
from grounding.tool_definitions import functions_in

DETAILS = "gen_ai.client.inference.operation.details"
READER = MessageReader(lenient=True)
Messages = Annotated[list[Any], BeforeValidator(decoded)]


class Attributes(Foreign):
    conversation: OptionalName = Field("", alias="gen_ai.conversation.id")
    session: OptionalName = Field(
        "", validation_alias=AliasChoices("session.id", "conversation.id")
    )
    tools: Any = Field(None, alias="gen_ai.tool.definitions")
    agent: OptionalName = Field("", alias="gen_ai.agent.name")
    service: OptionalName = Field("", alias="service.name")
    version: OptionalName = Field("", alias="gen_ai.agent.version")
    response: OptionalName = Field("", alias="gen_ai.response.id")
    instructions: Any = Field(None, alias="gen_ai.system_instructions")
    input: Messages = Field([], alias="gen_ai.input.messages")
    output: Messages = Field([], alias="gen_ai.output.messages")


@dataclass
class Inference:
    record: Record
    response: str
    call: schema.Call
    answer: int | None
    """Which of the call's turns the model has just said."""
    is_named: bool
    """Whether the sender named the conversation."""


def is_inference(record: Record) -> bool:
    has_content = record.attributes.keys() & {"gen_ai.input.messages", "gen_ai.output.messages"}
    return record.event in ("", DETAILS) and bool(has_content)


def read_inference(record: Record) -> Inference:
    sent = Attributes.read(record.attributes)
    transcript = Transcript()
    if sent.instructions:
        told = messages.Field(sent.instructions, ("gen_ai.system_instructions",))
        told = told.decoded() if isinstance(told.decoded().value, list) else told
        transcript.extend(READER.read(told, StepKind.INSTRUCTION))
    _add(transcript, sent.input, "gen_ai.input.messages")
    # A tool call waits for the request that brings its result, so that no turn ever moves.
    history = len(transcript.turns(unanswered=False))
    _add(transcript, sent.output, "gen_ai.output.messages")
    turns = transcript.turns(unanswered=False)
    spoken = [at for at in range(history, len(turns)) if turns[at]["role"] == Role.AGENT]
    call = {
        "id": sent.conversation or sent.session or record.trace_id,
        "agent": sent.agent or sent.service,
        "started_at": record.start,
        "prompt": transcript.prompt,
        "prompt_version": sent.version,
        "tools": functions_in([decoded(sent.tools)]),
        "turns": turns,
    }
    parsed = cast(schema.Call, parse(call, schema.Call))
    is_named = bool(sent.conversation or sent.session)
    return Inference(record, sent.response, parsed, spoken[-1] if spoken else None, is_named)


def _add(transcript: Transcript, sent: list[Any], attribute: str) -> None:
    for message in messages.Field(sent, (attribute,)).children():
        transcript.extend(READER.read(message))
