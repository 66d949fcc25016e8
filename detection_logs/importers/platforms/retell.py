"""Retell's `call_ended` and `call_analyzed`, and the calls that its API lists."""

import re
from datetime import datetime
from itertools import groupby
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
from detection_logs.importers.transcript import Raw, Transcript, as_text
from grounding.fields import Json, JsonObject, Name, OptionalName, OptionalText
from grounding.schema import Role

SPEAKERS = {"user": Role.CALLER, "agent": Role.AGENT}
SIGNATURE = re.compile(r"v=([0-9]{1,16}),d=([0-9a-f]{64})")


class Word(Foreign):
    start: float | None = None


class Step(Foreign):
    role: OptionalName = ""
    content: Json = None
    words: list[Word] = []
    time_sec: float | None = None
    tool_call_id: OptionalText = ""
    name: OptionalName = ""
    arguments: Json = None
    digit: OptionalName = ""


class Call(Foreign):
    call_id: Name
    agent_id: OptionalName = ""
    agent_version: OptionalName = ""
    call_status: OptionalName = ""
    start_timestamp: datetime | None = None
    direction: OptionalName = ""
    disconnection_reason: OptionalText = ""
    recording_url: OptionalText = ""
    metadata: JsonObject = {}
    retell_llm_dynamic_variables: JsonObject = {}
    collected_dynamic_variables: JsonObject = {}
    transcript_with_tool_calls: list[Step] = []
    transcript_object: list[Step] = []
    scrubbed_transcript_with_tool_calls: list[Step] = []
    pre_session_transcript_with_tool_calls: list[Step] = []
    scrubbed_pre_session_transcript_with_tool_calls: list[Step] = []
    scrubbed_recording_url: OptionalText = ""
    transcript: Json = None


class Event(Foreign):
    event: Name


class Ended(Foreign):
    call: Call


def read(payload: Any) -> list[Raw]:
    if dig(payload, "call_id"):
        call = Call.read(payload)
    elif Event.read(payload).event in ("call_ended", "call_analyzed"):
        call = Ended.read(payload).call
    else:
        return []
    if call.call_status == "ongoing":
        return []
    # With some privacy settings the scrubbed transcripts are the only ones.
    steps = call.transcript_with_tool_calls or call.transcript_object
    steps = steps or call.scrubbed_transcript_with_tool_calls
    if not _transcript(steps).turns():
        require_silence("transcript", call.transcript)
        return []
    before = call.pre_session_transcript_with_tool_calls
    before = before or call.scrubbed_pre_session_transcript_with_tool_calls
    ours = filled(
        platform="retell",
        direction=call.direction,
        ended_reason=call.disconnection_reason,
        # These are as they stood when the call ended, so they are evidence for no turn.
        collected_variables=call.collected_dynamic_variables or None,
    )
    whole = filled(
        id=call.call_id,
        agent=call.agent_id,
        started_at=call.start_timestamp,
        prompt_version=call.agent_version,
        recording_url=call.recording_url or call.scrubbed_recording_url,
        metadata=ours | call.metadata,
        variables=call.retell_llm_dynamic_variables,
        turns=_transcript(before + steps).turns(),
    )
    return [whole]


def _transcript(steps: list[Step]) -> Transcript:
    transcript = Transcript()
    for role, run in groupby(steps, lambda step: step.role):
        if role == "dtmf":  # Keys come one by one, and only together can a card be masked.
            transcript.say(Role.CALLER, "".join(step.digit for step in run))
            continue
        for step in run:
            seconds = step.words[0].start if step.words else step.time_sec
            if role in SPEAKERS:
                transcript.say(SPEAKERS[role], as_text(step.content), seconds)
            elif role == "tool_call_invocation":
                transcript.ask_tool(step.tool_call_id, step.name, step.arguments, seconds)
            elif role == "tool_call_result":
                transcript.answer_tool(step.tool_call_id, step.name, step.content, seconds)
            else:
                transcript.show(role, as_text(step.content), seconds)
    return transcript


def check(signature: str, body: bytes, secret: str) -> bool:
    if not (parts := SIGNATURE.fullmatch(signature)):
        raise NotSigned("X-Retell-Signature should read v=MILLISECONDS,d=HEX.")
    require_recent(int(parts[1]) / 1000, minutes=5)
    return same(parts[2], sign(secret, body + parts[1].encode()))


PLATFORM = Platform(
    "retell",
    read,
    recognises=lambda sent: (
        bool("event" in sent and dig(sent, "call", "call_id"))
        or sent.keys() >= {"call_id", "call_status", "agent_id"}
    ),
    id_pattern=r'"call_id"\s*:\s*"([^"]{1,200})"',
    header="X-Retell-Signature",
    check=check,
)
