"""LiveKit's session report, which the team's own agent posts under our key."""

from typing import Any

from detection_logs.importers.foreign import Foreign
from detection_logs.importers.messages.fields import Field
from detection_logs.importers.messages.reader import MessageReader
from detection_logs.importers.platforms.base import Platform, filled
from detection_logs.importers.transcript import Raw, Transcript
from grounding.fields import JsonObject, Name, OptionalName, OptionalText


class Item(Foreign):
    created_at: float | None = None


class History(Foreign):
    items: list[Item]


class Report(Foreign):
    job_id: Name
    chat_history: History
    agent_name: OptionalName = ""
    room: OptionalText = ""
    timestamp: float | None = None
    # LiveKit has none of these. A team may add them to the report before posting it.
    prompt_version: OptionalName = ""
    recording_url: OptionalText = ""
    variables: JsonObject = {}


def read(payload: Any) -> list[Raw]:
    report = Report.read(payload)
    items = report.chat_history.items
    start = min((item.created_at for item in items if item.created_at), default=None)
    transcript, reader = Transcript(), MessageReader()
    for at, (item, sent) in enumerate(zip(items, payload["chat_history"]["items"], strict=True)):
        seconds = item.created_at - start if item.created_at and start else None
        transcript.extend(reader.read(Field(sent, ("chat_history", "items", at))), seconds)
    if not (turns := transcript.turns()):
        return []
    call = filled(
        id=report.job_id,
        agent=report.agent_name,
        started_at=start or report.timestamp,
        prompt=transcript.prompt,
        prompt_version=report.prompt_version,
        recording_url=report.recording_url,
        metadata=filled(platform="livekit", room=report.room),
        variables=report.variables,
        turns=turns,
    )
    return [call]


PLATFORM = Platform(
    "livekit",
    read,
    recognises=lambda sent: sent.keys() >= {"job_id", "chat_history"},
    id_pattern=r'"job_id"\s*:\s*"([^"]{1,200})"',
)
