"""Reads a record of a message log as a call."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from hashlib import sha256
from itertools import pairwise
from typing import Any

from detection_logs.importers.files import cells
from detection_logs.importers.files.options import Options
from detection_logs.importers.foreign import dig
from detection_logs.importers.messages import vocabulary
from detection_logs.importers.messages.fields import Field, Fields
from detection_logs.importers.messages.leftovers import Doubt, require_no_speech
from detection_logs.importers.messages.reader import MessageReader
from detection_logs.importers.messages.records import RecordReader, times_of
from detection_logs.importers.messages.vocabulary import key_of, words_of
from detection_logs.importers.platforms.base import filled
from detection_logs.importers.transcript import Raw, Step, StepKind, Transcript
from detection_logs.write_path import Refused
from detection_logs.write_path.validation import shown
from grounding.personal import mask
from grounding.tool_definitions import functions_in

USUAL_NAMES = {
    "call": ("id", "call", "callid", "conversationid", "sessionid"),
    "agent": ("agent",),
    "started_at": ("startedat", "createdat", "created", "timestamp"),
    "prompt_version": ("promptversion",),
    "checked_by": ("checkedby",),
    "recording_url": ("recordingurl",),
    "variables": ("variables",),
}
MAX_METADATA_LENGTH = 200
TOOLS = ("tools", "functions", "toolconfig")


def message_reader(options: Options) -> MessageReader:
    roles = {key_of(theirs): ours for theirs, ours in options.value.items()}
    mapped = options.column
    return MessageReader(roles, key_of(mapped.get("role")), key_of(mapped.get("text")))


def read_log(record: Raw, options: Options) -> Raw:
    names = {ours: name_of(record, ours, options) for ours in USUAL_NAMES}
    found = {ours: value_at(record, name) for ours, name in names.items() if name}
    if "call" in options.column and found["call"] is None:
        raise Refused("call", f"This record has no field {names['call']!r}. Check --column.")
    fields = Fields(Field(_prepared(record, names.values(), options)))
    evidence = {each.name: each.value for each in fields.take_all(*vocabulary.EVIDENCE)}
    reader = RecordReader(message_reader(options))
    transcript = Transcript()
    transcript.extend(steps := reader.read(fields))
    _require_whole(reader, steps, record)
    if not (agent := found.get("agent") or options.agent):
        raise Refused("agent", "Give --agent NAME, or --column agent=FIELD.")
    placed = {step.text for step in steps}
    rest = {k: v for k, v in record.items() if k not in names.values() and _is_short(v)}
    metadata, variables = record.get("metadata"), found.get("variables") or {}
    return filled(
        id=_hash(record) if found.get("call") is None else found["call"],
        agent=agent,
        started_at=_start(found.get("started_at"), reader.lists, options),
        prompt=transcript.prompt,
        metadata={k: v for k, v in rest.items() if v not in placed}
        | (metadata if isinstance(metadata, dict) else {}),
        variables=evidence | variables if isinstance(variables, dict) else variables,
        tools=functions_in(_tools_of(record, options)),
        turns=transcript.turns(),
        **{name: found.get(name) for name in ("prompt_version", "checked_by", "recording_url")},
    )


def name_of(record: Raw, ours: str, options: Options) -> str:
    if ours in options.column:
        return options.column[ours]
    kind = dict if ours == "variables" else str | int | float
    plain = {key_of(f.name): f.name for f in Field(record).children() if isinstance(f.value, kind)}
    return next((plain[key] for key in USUAL_NAMES[ours] if key in plain), "")


def value_at(record: Raw, path: str) -> Any:
    """`a.b` is a field inside another, and `a+b` joins two fields."""
    if path in record:
        return record[path]
    values = [dig(record, *part.split(".")) for part in path.split("+")]
    if len(values) == 1 or None in values:
        return None if None in values else values[0]
    return "-".join(map(str, values))


def _tools_of(record: Raw, options: Options) -> list[Any]:
    """They stand beside the messages, in the record or in the request that it wraps."""
    for path in options.ignore:
        record = _without(record, path.split("."))
    level = [Field(record)]
    for _ in range(3):
        level = [each.decoded() for parent in level for each in parent.children()]
        if found := [each.value for each in level if key_of(each.name) in TOOLS]:
            return found[:1]
        level = [each for each in level if isinstance(each.value, dict)]
    return []


def _prepared(record: Raw, read: Iterable[str], options: Options) -> Raw:
    """With the mapped fields under our names, and without those that are read or ignored."""
    mapped = {k: options.column[k] for k in ("messages", "reply", "prompt") if k in options.column}
    if "messages" in mapped and value_at(record, mapped["messages"]) is None:
        raise Refused("messages", f"This record has no field {mapped['messages']!r}.")
    kept: Raw = record
    for path in options.ignore:
        kept = _without(kept, path.split("."))
    ours = {"system" if k == "prompt" else k: value_at(kept, path) for k, path in mapped.items()}
    for path in (*read, *mapped.values()):
        for part in path.split("+"):
            kept = _without(kept, part.split("."))
    if "messages" in mapped:  # The other conversations did not take place.
        reader = RecordReader(message_reader(options))
        others = [each for each in Field(kept).children() if isinstance(each.value, list)]
        for other in filter(reader.holds_messages, others):
            if key_of(other.name) not in vocabulary.REPLY:
                kept = _without(kept, [other.name])
    return kept | ours


def _without(value: Any, path: list[str]) -> Any:
    """A path leaves out the positions in a list, unless it means one item."""
    if isinstance(value, list):
        if len(path) == 1 and path[0].isdecimal():
            return [None if str(at) == path[0] else item for at, item in enumerate(value)]
        return [_without(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {name: inner for name, inner in value.items() if name != ".".join(path)}
    if path[1:] and path[0] in kept:
        kept[path[0]] = _without(kept[path[0]], path[1:])
    return kept


def _require_whole(reader: RecordReader, steps: list[Step], record: Raw) -> None:
    kinds = [step.kind for step in steps if step.text.strip() or step.kind == StepKind.TOOL_CALL]
    placed = [step.text for step in steps]
    if not {StepKind.AGENT, StepKind.TOOL_CALL} & {*kinds}:
        require_no_speech(reader.left, Doubt.ANY_TEXT, placed)
    elif kinds[-1] != StepKind.AGENT:
        require_no_speech(reader.left, Doubt.PHRASES, placed)
    else:
        require_no_speech(filter(_is_no_metadata, reader.left), Doubt.SENTENCES, placed)
    if not set(kinds) - {StepKind.INSTRUCTION}:
        names = ", ".join(map(shown, list(record)[:20]))
        raise Refused("messages", f"No turns were found in this record. Its fields are {names}.")
    if StepKind.AGENT not in kinds and (StepKind.CALLER, StepKind.INSTRUCTION) in pairwise(kinds):
        raise Refused("role", "Only the system answers the caller. Give --value agent=system.")
    for message in (item for each in reader.lists for item in each.children()):
        for opinions in (each for each in message.children() if isinstance(each.value, list)):
            if dig(opinions.value[0], "hallucination") is not None:
                raise opinions.refusal("Verdicts and labels need a call in Misspoke's own format.")


def _is_no_metadata(field: Field) -> bool:
    is_metadata = len(field.path) == 1 and _is_short(field.value)
    return not is_metadata or not vocabulary.SPEECH.isdisjoint(words_of(field.name))


def _start(sent: Any, lists: Collection[Field], options: Options) -> Any:
    if sent in (None, ""):
        times = [time for each in lists for time in times_of(each)]
        if not (options.started_at or times):
            raise Refused("started_at", "Give --started-at DATE, or --column started_at=FIELD.")
        return options.started_at or min(times, key=datetime.timestamp)
    try:
        return cells.moment(str(sent).strip(), options.date_order)
    except ValueError as error:
        raise Refused("started_at", str(error)) from None


def _is_short(value: Any) -> bool:
    # `value == value` leaves out NaN, which pandas writes for a missing value.
    is_plain = isinstance(value, str | int | float) and value == value
    return is_plain and len(str(value)) <= MAX_METADATA_LENGTH


def _hash(record: Raw) -> str:
    """The same record gets the same id, so importing it twice changes nothing."""
    try:
        text = mask(json.dumps(record, sort_keys=True))
    except RecursionError:
        raise Refused("", "This record is nested too deep.") from None
    return f"log-{sha256(text.encode()).hexdigest()[:20]}"
