"""ElevenLabs' `post_call_transcription` in both forms, and the conversations of its API."""

import re
from datetime import datetime
from typing import Any

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.platforms.base import (
    NotSigned,
    Platform,
    filled,
    require_recent,
    require_silence,
    same,
    sign,
)
from detection_logs.importers.platforms.elevenlabs_trace import as_conversation
from detection_logs.importers.platforms.transfers import calls_by_agent
from detection_logs.importers.transcript import Raw, Transcript
from grounding.fields import Json, JsonObject, Name, OptionalName, OptionalText
from grounding.schema import Role

SPEAKERS = {"user": Role.CALLER, "agent": Role.AGENT}
# The model never sees a secret variable, and the history would give away later turns.
UNSEEN_VARIABLES = ("secret__", "system__conversation_history")


class ToolStep(Foreign):
    request_id: OptionalText = ""
    tool_name: OptionalName = ""
    params_as_json: Json = None
    result_value: Json = None


class Speaker(Foreign):
    agent_id: OptionalName = ""
    version_id: OptionalName = ""


class Step(Foreign):
    role: OptionalName = ""
    agent_metadata: Speaker = Speaker()
    message: OptionalText = ""
    time_in_call_secs: float | None = None
    tool_calls: list[ToolStep] = []
    tool_results: list[ToolStep] = []


class Metadata(Foreign):
    start_time_unix_secs: datetime | None = None
    termination_reason: OptionalText = ""
    main_language: OptionalName = ""


class ClientData(Foreign):
    dynamic_variables: JsonObject = {}
    conversation_config_override: JsonObject = {}


class Conversation(Foreign):
    conversation_id: Name
    agent_id: OptionalName = ""
    version_id: OptionalName = ""
    status: OptionalName = ""
    metadata: Metadata = Metadata()
    conversation_initiation_client_data: ClientData = ClientData()
    transcript: list[Step] = []


class Event(Foreign):
    type: Name


class Transcription(Foreign):
    data: Conversation


def read(payload: Any) -> list[Raw]:
    if dig(payload, "conversation_id"):
        call = Conversation.read(payload)
    elif Event.read(payload).type in ("post_call_transcription", "post_call_transcription_otel"):
        if dig(payload, "data", "otlp_traces") and not dig(payload, "data", "transcript"):
            payload = {"data": as_conversation(payload["data"])}
        call = Transcription.read(payload).data
    else:
        return []
    if not (turns := _transcript(call.transcript).turns()) or call.status == "in-progress":
        return []
    client, metadata = call.conversation_initiation_client_data, call.metadata
    override = dig(client.conversation_config_override, "agent", "prompt", "prompt")
    variables = client.dynamic_variables
    whole = filled(
        id=call.conversation_id,
        agent=call.agent_id,
        started_at=metadata.start_time_unix_secs,
        prompt=override,
        prompt_version="" if override else call.version_id,  # An override is not the version's.
        metadata=filled(
            platform="elevenlabs",
            language=metadata.main_language,
            ended_reason=metadata.termination_reason,
        ),
        variables={k: v for k, v in variables.items() if not k.startswith(UNSEEN_VARIABLES)},
        turns=turns,
    )
    later = {
        speaker.agent_id: {"prompt": "", "prompt_version": speaker.version_id}
        for speaker in (step.agent_metadata for step in call.transcript)
        if speaker.agent_id not in ("", call.agent_id)
    }
    return calls_by_agent(whole, later)


def _transcript(steps: list[Step]) -> Transcript:
    transcript = Transcript()
    for step in steps:
        seconds = step.time_in_call_secs
        transcript.speaker = step.agent_metadata.agent_id or transcript.speaker
        if step.role in SPEAKERS:
            transcript.say(SPEAKERS[step.role], step.message, seconds)
        else:
            require_silence("transcript.message", step.message)
        for tool in step.tool_calls:
            transcript.ask_tool(tool.request_id, tool.tool_name, tool.params_as_json, seconds)
        for tool in step.tool_results:
            transcript.answer_tool(tool.request_id, tool.tool_name, tool.result_value, seconds)
    return transcript


def check(signature: str, body: bytes, secret: str) -> bool:
    parts = dict(part.strip().partition("=")[::2] for part in signature.split(","))
    if not re.fullmatch("[0-9]{1,13}", parts.get("t", "")) or "v0" not in parts:
        raise NotSigned("ElevenLabs-Signature should read t=SECONDS,v0=HEX.")
    require_recent(int(parts["t"]), minutes=30)
    return same(parts["v0"], sign(secret, f"{parts['t']}.".encode() + body))


def recognises(sent: Raw) -> bool:
    """Strictly, since a record that is taken for another event is skipped."""
    is_event = str(sent.get("type")).startswith(("post_call_", "call_initiation_"))
    is_call = sent.keys() >= {"conversation_id", "agent_id", "transcript"}
    return is_event or (is_call and bool(dig(sent, "metadata", "start_time_unix_secs")))


PLATFORM = Platform(
    "elevenlabs",
    read,
    recognises=recognises,
    id_pattern=r'"conversation_id"\s*:\s*"([^"]{1,200})"',
    header="ElevenLabs-Signature",
    check=check,
)
