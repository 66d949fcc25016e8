"""The transcript in ElevenLabs' OpenTelemetry form, put back into its usual one."""

from typing import Any

from pydantic import Field

from detection_logs.importers.foreign import Foreign
from detection_logs.importers.transcript import Raw
from detection_logs.write_path import Refused
from grounding.fields import Json, OptionalText

SPEAKERS = {"elevenlabs.recv.user_transcript": "user", "elevenlabs.recv.agent_response": "agent"}
TOOL = "elevenlabs.tool."
NANOSECONDS = 10**9


class Attribute(Foreign):
    key: OptionalText = ""
    value: dict[str, Json] = {}


class Span(Foreign):
    name: OptionalText = ""
    id: OptionalText = Field("", alias="spanId")
    parent: OptionalText = Field("", alias="parentSpanId")
    start: int = Field(0, alias="startTimeUnixNano", ge=0, lt=2**63)
    attributes: list[Attribute] = []

    def get(self, *names: str) -> Any:
        keys = [f"elevenlabs.{name}" for name in names]
        return next((v for a in self.attributes if a.key in keys for v in a.value.values()), None)


class Scope(Foreign):
    spans: list[Span] = []


class Resource(Foreign):
    scopes: list[Scope] = Field([], alias="scopeSpans")


class Trace(Foreign):
    resources: list[Resource] = Field(alias="resourceSpans")


def as_conversation(data: Raw) -> Raw:
    trace = Trace.read(data["otlp_traces"])
    spans = [span for each in trace.resources for scope in each.scopes for span in scope.spans]
    start = min((span.start for span in spans if span.start), default=0)
    # Times are whole seconds, so the turn's number decides. A tool follows the turn that ran it.
    numbers = {s.id: int(n) for s in spans if (n := str(s.get("turn.index"))[:9]).isdecimal()}
    spans.sort(
        key=lambda s: (numbers.get(s.id, numbers.get(s.parent, 0)), s.start, s.name not in SPEAKERS)
    )
    steps = []
    for span in spans:
        step: Raw = {"time_in_call_secs": (span.start - start) / NANOSECONDS}
        if role := SPEAKERS.get(span.name):
            steps.append(step | {"role": role, "message": span.get(f"{role}.text")})
        elif span.name.startswith(TOOL):
            tool = {"request_id": span.id, "tool_name": span.name.removeprefix(TOOL)}
            asked = tool | {"params_as_json": span.get("tool.params", "tool.arguments")}
            answered = tool | {"result_value": span.get("tool.result")}
            steps.append(step | {"tool_calls": [asked], "tool_results": [answered]})
    if steps and not any(step.get("message") for step in steps):
        raise Refused("otlp_traces", "Its turns hold no words. Check the agent's privacy settings.")
    version = next(filter(None, (span.get("version_id") for span in spans)), None)
    header = {"version_id": version, "metadata": {"start_time_unix_secs": start / 1e9 or None}}
    return header | data | {"transcript": steps}
