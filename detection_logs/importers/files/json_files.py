"""Reads JSON and JSON Lines: our own format, platforms' payloads and message logs, in any mix."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import IO, Any

from detection_logs.importers import langfuse
from detection_logs.importers.files import json_values
from detection_logs.importers.files.entries import Entry, as_text, require_decoded
from detection_logs.importers.files.json_values import Value
from detection_logs.importers.files.lone_messages import LoneMessages
from detection_logs.importers.files.message_logs import message_reader, name_of, read_log
from detection_logs.importers.files.options import Options
from detection_logs.importers.foreign import dig
from detection_logs.importers.messages.records import RecordReader
from detection_logs.importers.platforms import PLATFORMS, Platform
from detection_logs.importers.transcript import Raw
from detection_logs.importers.webhooks import calls_of
from detection_logs.write_path import Refused
from grounding import schema

OUR_TURN_FIELDS = {"index", "offset_ms", "arguments", "verdicts", "labels"}


def read_json(file: IO[bytes], options: Options, *, by_line: bool) -> Iterator[Entry]:
    reader = RecordReader(message_reader(options))
    with (
        as_text(file, options.encoding) as text,
        closing(LoneMessages(options)) as lone,
        closing(langfuse.Traces(options.agent)) as traces,
    ):
        values = json_values.lines(text) if by_line else json_values.document(text, reader.is_item)
        for value in values:
            for each in _unpacked(value, reader, lone):
                if isinstance(each.value, dict) and langfuse.recognises(each.value):
                    try:
                        require_decoded(each.text, options.encoding)
                        traces.add(each.value, each.line)
                    except Refused as refused:
                        yield Entry(each.line, each.text, refused=refused)
                elif _is_lone(each.value, reader) and lone.call_of(each.value):
                    lone.add(each)
                else:
                    lone.note_broken(each)
                    yield from _entries(each, reader, options)
        for value in lone.conversations():
            yield from _entries(value, reader, options)
        for line, record in traces.records():
            yield Entry(line, "", record=record)


def _unpacked(whole: Value, reader: RecordReader, lone: LoneMessages) -> Iterator[Value]:
    """The records of an export such as {"calls": [...]}, or the messages of several calls."""
    inner = whole.value
    if isinstance(inner, dict) and not (_is_ours(inner) or _is_foreign(inner)):
        lists = [each for each in inner.values() if isinstance(each, list) and each]
        if len(lists) == 1 and not name_of(inner, "call", lone.options):
            inner = lists[0]
    if isinstance(inner, list) and inner and all(isinstance(each, dict) for each in inner):
        calls = {lone.call_of(each) if _is_lone(each, reader) else "" for each in inner}
        are_records = all(_is_record(each, reader) for each in inner)
        if are_records or (len(calls) > 1 and all(calls)):
            yield from (Value(whole.line, json.dumps(e, ensure_ascii=False), e) for e in inner)
            return
    yield whole


def _entries(value: Value, reader: RecordReader, options: Options) -> list[Entry]:
    entry, record = Entry(value.line, value.text), value.value
    try:
        require_decoded(value.text, options.encoding)
        if value.problem:
            raise Refused("", value.problem)
        if isinstance(record, list):
            record = {"messages": record}
        if not isinstance(record, dict):
            raise Refused("", "This should be a JSON object, or a list of messages.")
        if _is_ours(record):
            defaults = {"agent": options.agent, "started_at": options.started_at}
            given = {name: each for name, each in defaults.items() if each and "turns" in record}
            entry.item = given | record
        elif platform := _platform(record):
            if calls := calls_of(platform, record, options.agent):
                return [replace(entry, item=call, from_platform=True) for call in calls]
        elif _is_lone(record, reader):
            raise Refused("call", "This message names no call. Give --column call=FIELD.")
        else:
            entry.item = read_log(record, options)
    except Refused as refused:
        entry.refused = refused
    return [entry]


def _is_ours(record: Raw) -> bool:
    """A fault in our own format is then named by the schema, and not read around."""
    if "call" in record and record.keys() & {"reviewer", "detector", "hallucination"}:
        return True
    if "turns" not in record:
        return record.keys() <= schema.Call.model_fields.keys()
    turns = record["turns"]
    if not (isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)):
        return True
    if any(turn.keys() & OUR_TURN_FIELDS and "role" in turn for turn in turns):
        return True
    has_our_id = "id" in record or record.keys() <= schema.Call.model_fields.keys()
    return has_our_id and all(
        turn.get("role") in list(schema.Role) and ("text" in turn or len(turn) == 1)
        for turn in turns
    )


def _platform(record: Raw) -> Platform | None:
    return next((each for each in PLATFORMS.values() if each.recognises(record)), None)


def _is_foreign(record: Raw) -> bool:
    return bool(_platform(record)) or langfuse.recognises(record)


def _is_record(value: Raw, reader: RecordReader) -> bool:
    is_opinion = dig(value, "hallucination") is not None
    return is_opinion or _is_foreign(value) or reader.is_conversation(value)


def _is_lone(value: Any, reader: RecordReader) -> bool:
    return reader.is_item(value) and not (_is_ours(value) or _is_foreign(value))
