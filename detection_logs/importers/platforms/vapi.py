"""Vapi's `end-of-call-report`, and the calls that its API lists."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict
from pydantic import Field as Declared
from pydantic.alias_generators import to_camel

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.messages.fields import Field
from detection_logs.importers.messages.reader import MessageReader
from detection_logs.importers.platforms.base import Platform, filled, require_silence, same
from detection_logs.importers.transcript import Raw, Transcript
from grounding.fields import Json, JsonObject, Name, OptionalName, OptionalText

# Vapi adds these objects to the team's own variables, and they can hold providers' secrets.
BUILT_IN_VARIABLES = {"assistant", "call", "phoneNumber", "squad", "transport"}


class Camel(Foreign):
    model_config = ConfigDict(alias_generator=to_camel)


class Step(Camel):
    model_config = ConfigDict(extra="allow")

    seconds_from_start: float | None = None


class Artifact(Camel):
    messages: list[Step] = []
    messages_open_ai: list[Step] = Declared([], alias="messagesOpenAIFormatted")
    transcript: Json = None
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
    transcript: Json = None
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
    transcript = _transcript(artifact.messages or report.messages or artifact.messages_open_ai)
    if not (turns := transcript.turns()):
        require_silence("transcript", artifact.transcript or report.transcript)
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
    transcript, reader = Transcript(), MessageReader(lenient=True)
    for at, step in enumerate(steps):
        message = Field(step.model_extra, ("messages", at))
        transcript.extend(reader.read(message), step.seconds_from_start)
    return transcript


def recognises(sent: Raw) -> bool:
    """Strictly, since a record that is taken for another event is skipped."""
    is_event = dig(sent, "message", "call") or "-" in str(dig(sent, "message", "type"))
    is_call = "orgId" in sent and sent.keys() & {"artifact", "assistantId", "squadId", "workflowId"}
    return bool(is_call or (is_event and dig(sent, "message", "type")))


PLATFORM = Platform(
    "vapi",
    read,
    recognises=recognises,
    id_pattern=r'"call"\s*:\s*\{[^{}]{0,2000}?"id"\s*:\s*"([^"]{1,200})"',
    header="X-Vapi-Secret",
    check=lambda token, body, secret: same(token, secret),
)
