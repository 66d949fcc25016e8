"""Reads a record of an OpenAI-style message log as a call."""

import json
from hashlib import sha256
from typing import Any

from detection_logs.importers.files import cells
from detection_logs.importers.files.options import Options
from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.messages import Message, is_message, read_messages
from detection_logs.importers.platforms.base import filled
from detection_logs.importers.transcript import Raw
from detection_logs.writing import Refused
from grounding.personal import mask

USUAL_NAMES = {
    "call": ("id", "call", "call_id", "conversation_id", "session_id"),
    "agent": ("agent",),
    "started_at": ("started_at", "created_at", "created", "timestamp"),
    "prompt": ("prompt", "system", "instructions"),
    "prompt_version": ("prompt_version",),
    "checked_by": ("checked_by",),
    "recording_url": ("recording_url",),
    "variables": ("variables",),
}


class Log(Foreign):
    messages: list[Message]


def find_messages(record: Raw, options: Options) -> Any:
    """The mapped field, or `messages`, or else the one field that holds messages."""
    if path := options.column.get("messages"):
        if (found := _at(record, path)) is None:
            raise Refused("messages", f"This record has no field {path!r}. Check --column.")
        return found
    if "messages" in record:
        return record["messages"]
    lists = [k for k, v in record.items() if isinstance(v, list) and v and is_message(v[0])]
    if len(lists) > 1:
        raise Refused("messages", "Several fields hold messages. Give --column messages=FIELD.")
    return record[lists[0]] if lists else None


def read_log(record: Raw, messages: Any, options: Options) -> Raw:
    log = Log.read({"messages": messages}).messages
    if isinstance(choices := record.get("choices"), list) and choices:
        log += Log.read({"messages": [dig(choices[0], "message")]}).messages
    transcript = read_messages((message, None) for message in log)
    names = {ours: _name(record, ours, options) for ours in USUAL_NAMES}
    found = {ours: _at(record, name) for ours, name in names.items() if name}
    if "call" in options.column and found["call"] is None:
        raise Refused("call", f"This record has no field {names['call']!r}. Check --column.")
    if not (agent := found.get("agent") or options.agent):
        raise Refused("agent", "Give --agent NAME, or --column agent=FIELD.")
    rest = {k: v for k, v in record.items() if k not in names.values() and _is_short(v)}
    metadata = record.get("metadata")
    return filled(
        id=_hash(record) if found.get("call") is None else found["call"],
        agent=agent,
        started_at=_start(found.get("started_at"), options),
        prompt=transcript.prompt or found.get("prompt"),
        metadata=rest | (metadata if isinstance(metadata, dict) else {}),
        turns=transcript.turns(),
        **{k: found.get(k) for k in ("prompt_version", "checked_by", "recording_url", "variables")},
    )


def _name(record: Raw, ours: str, options: Options) -> str:
    return options.column.get(ours) or next((n for n in USUAL_NAMES[ours] if n in record), "")


def _at(record: Raw, path: str) -> Any:
    """`a.b` is a field inside another, and `a+b` joins two fields."""
    if path in record:
        return record[path]
    values = [dig(record, *part.split(".")) for part in path.split("+")]
    if len(values) == 1 or None in values:
        return None if None in values else values[0]
    return "-".join(map(str, values))


def _start(sent: Any, options: Options) -> Any:
    if sent in (None, ""):
        if not options.started_at:
            raise Refused("started_at", "Give --started-at DATE, or --column started_at=FIELD.")
        return options.started_at
    try:
        return cells.moment(str(sent).strip(), options.date_order)
    except ValueError as error:
        raise Refused("started_at", str(error)) from None


def _is_short(value: Any) -> bool:
    # `value == value` leaves out NaN, which pandas writes for a missing value.
    return isinstance(value, str | int | float) and value == value and len(str(value)) <= 200


def _hash(record: Raw) -> str:
    """The same record gets the same id, so importing it twice changes nothing."""
    try:
        text = mask(json.dumps(record, sort_keys=True))
    except RecursionError:
        raise Refused("", "This record is nested too deep.") from None
    return f"log-{sha256(text.encode()).hexdigest()[:20]}"
