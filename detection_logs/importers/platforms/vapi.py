"""Vapi's `end-of-call-report`, and the calls that its API lists."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.messages import ToolCall
from detection_logs.importers.platforms.base import Platform, filled, same
from detection_logs.importers.transcript import Raw, Transcript
from grounding.fields import Json, JsonObject, Name, OptionalName, OptionalText
from grounding.schema import Role

SPEAKERS = {"user": Role.CALLER, "bot": Role.AGENT, "assistant": Role.AGENT}
# Vapi adds these objects to the team's own variables, and they can hold providers' secrets.
BUILT_IN_VARIABLES = {"assistant", "call", "phoneNumber", "squad", "transport"}


class Camel(Foreign):
    model_config = ConfigDict(alias_generator=to_camel)


class Step(Camel):
    role: OptionalName = ""
    message: OptionalText = ""
    seconds_from_start: float | None = None
    tool_calls: list[ToolCall] = []
    tool_call_id: OptionalText = ""
    name: OptionalName = ""
    result: Json = None


class Artifact(Camel):
    messages: list[Step] = []
    recording_url: OptionalText = ""
    variable_values: JsonObject = {}


class Assistant(Camel):
    name: OptionalName = ""
    variable_values: JsonObject = {}


class Call(Camel):
    id: Name
    type: OptionalName = ""
    assistant_id: OptionalName = ""
    squad_id: OptionalName = ""
    workflow_id: OptionalName = ""
    assistant_version: OptionalName = ""
    assistant_overrides: Assistant = Assistant()
    created_at: datetime | None = None


class Report(Camel):
    call: Call
    assistant: Assistant = Assistant()
    assistant_version: OptionalName = ""
    artifact: Artifact = Artifact()
    messages: list[Step] = []
    started_at: datetime | None = None
    ended_reason: OptionalText = ""


class Event(Foreign):
    type: Name


class Envelope(Foreign):
    message: Event


def read(payload: Any) -> Raw | None:
    if dig(payload, "orgId"):
        if payload.get("status", "ended") != "ended":
            return None
        report = Report.read(payload | {"call": payload})
    elif Envelope.read(payload).message.type == "end-of-call-report":
        report = Report.read(payload["message"])
    else:
        return None
    call, artifact = report.call, report.artifact
    transcript = _transcript(artifact.messages or report.messages)
    if not (turns := transcript.turns()):
        return None
    variables = call.assistant_overrides.variable_values | artifact.variable_values
    return filled(
        id=call.id,
        agent=call.assistant_id or call.squad_id or call.workflow_id or report.assistant.name,
        started_at=report.started_at or call.created_at,
        prompt=transcript.prompt,
        prompt_version=report.assistant_version or call.assistant_version,
        recording_url=artifact.recording_url,
        metadata=filled(platform="vapi", type=call.type, ended_reason=report.ended_reason),
        variables={k: v for k, v in variables.items() if k not in BUILT_IN_VARIABLES},
        turns=turns,
    )


def _transcript(steps: list[Step]) -> Transcript:
    transcript = Transcript()
    for step in steps:
        seconds = step.seconds_from_start
        if step.role in SPEAKERS:
            transcript.say(SPEAKERS[step.role], step.message, seconds)
        elif step.role == "system":
            transcript.instruct(step.message, seconds)
        elif step.tool_call_id:
            transcript.answer_tool(step.tool_call_id, step.name, step.result, seconds)
        for call in step.tool_calls:
            transcript.ask_tool(call.id, call.function.name, call.function.arguments, seconds)
    return transcript


PLATFORM = Platform(
    "vapi",
    read,
    recognises=lambda sent: "orgId" in sent or bool(dig(sent, "message", "type")),
    id_pattern=r'"call"\s*:\s*\{[^{}]{0,2000}?"id"\s*:\s*"([^"]{1,200})"',
    header="X-Vapi-Secret",
    check=lambda token, body, secret: same(token, secret),
)
