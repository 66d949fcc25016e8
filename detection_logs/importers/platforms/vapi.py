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
from detection_logs.importers.platforms.transfers import calls_by_agent
from detection_logs.importers.transcript import Raw, StepKind, Transcript
from grounding.fields import Json, JsonObject, Name, OptionalName, OptionalText

# Vapi adds these objects to the team's own variables, and they can hold providers' secrets.
BUILT_IN_VARIABLES = {"assistant", "call", "phoneNumber", "squad", "transport"}


class Camel(Foreign):
    model_config = ConfigDict(alias_generator=to_camel)


class Speaker(Camel):
    """A squad's member. One that is defined inside the squad has a name and no id."""

    assistant_id: OptionalName = ""
    assistant_name: OptionalName = ""
    assistant_version: OptionalName = ""

    @property
    def agent(self) -> str:
        return self.assistant_id or self.assistant_name


class Step(Speaker):
    model_config = ConfigDict(extra="allow")

    seconds_from_start: float | None = None


class Artifact(Camel):
    messages: list[Step] = []
    messages_open_ai: list[Step] = Declared([], alias="messagesOpenAIFormatted")
    assistant_activations: list[Speaker] = []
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


def read(payload: Any) -> list[Raw]:
    if dig(payload, "orgId"):
        if payload.get("status", "ended") != "ended":
            return []
        report = Report.read(payload | {"call": payload})
    elif Envelope.read(payload).message.type == "end-of-call-report":
        report = Report.read(payload["message"])
    else:
        return []
    call, artifact = report.call, report.artifact
    steps = artifact.messages or report.messages or artifact.messages_open_ai
    members = _members(steps, artifact.assistant_activations, bool(call.squad_id))
    transcript = _transcript(steps, members)
    if not (turns := transcript.turns()):
        require_silence("transcript", artifact.transcript or report.transcript)
        return []
    variables = call.assistant_overrides.variable_values | artifact.variable_values
    whole = filled(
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
    return calls_by_agent(whole, members)


def _members(steps: list[Step], activations: list[Speaker], is_squad: bool) -> dict[str, Raw]:
    """Each agent's header, or none where one assistant had the call to itself."""
    ids = {each.assistant_name: each.assistant_id for each in activations if each.assistant_name}
    for step in steps:
        step.assistant_id = step.assistant_id or ids.get(step.assistant_name, "")
    versions = {each.agent: each.assistant_version for each in activations}
    agents = dict.fromkeys(step.agent for step in steps if step.agent)
    if len(agents) < 2 and not is_squad:
        return {}
    return {agent: {"prompt": "", "prompt_version": versions.get(agent, "")} for agent in agents}


def _transcript(steps: list[Step], members: dict[str, Raw]) -> Transcript:
    """A system message just before a member's first words is that member's prompt."""
    transcript, reader = Transcript(), MessageReader(lenient=True)
    transcript.speaker = next(iter(members), "")
    told: dict[int, Raw] = {}
    first_words = {step.agent: at for at, step in reversed(list(enumerate(steps)))}
    begun = 0
    for agent, header in members.items():
        spoke = [at + 1 for at in range(begun, first_words[agent]) if steps[at].agent]
        told |= dict.fromkeys(range(max(spoke, default=begun), first_words[agent]), header)
        begun = first_words[agent]
    for at, step in enumerate(steps):
        if step.agent in members:
            transcript.speaker = step.agent
        for each in reader.read(Field(step.model_extra, ("messages", at))):
            if each.kind == StepKind.INSTRUCTION and at in told:
                told[at]["prompt"] = "\n\n".join(filter(None, [told[at]["prompt"], each.text]))
            else:
                transcript.extend([each], step.seconds_from_start)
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
