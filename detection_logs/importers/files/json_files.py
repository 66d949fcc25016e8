"""Reads JSON and JSON Lines: our own format, platforms' payloads and message logs, in any mix."""

from collections.abc import Iterator
from typing import IO, Any

from detection_logs.importers.files import json_values
from detection_logs.importers.files.entries import Entry, as_text, require_decoded
from detection_logs.importers.files.message_logs import find_messages, read_log
from detection_logs.importers.files.options import Options
from detection_logs.importers.messages import is_message
from detection_logs.importers.platforms import PLATFORMS
from detection_logs.importers.receiving import call_of
from detection_logs.writing import Refused


def read_json(file: IO[bytes], options: Options, *, by_line: bool) -> Iterator[Entry]:
    split = json_values.lines if by_line else json_values.document
    with as_text(file, options.encoding) as text:
        for line, source, value, problem in split(text):
            entry = Entry(line, source)
            try:
                require_decoded(source, options.encoding)
                if problem:
                    raise Refused("", problem)
                _read(entry, value, options)
            except Refused as refused:
                entry.refused = refused
            yield entry


def _read(entry: Entry, value: Any, options: Options) -> None:
    if isinstance(value, list) and value and is_message(value[0]):
        value = {"messages": value}
    if not isinstance(value, dict):
        raise Refused("", "This should be a JSON object, or a list of messages.")
    if "turns" in value:
        defaults = {"agent": options.agent, "started_at": options.started_at}
        entry.item = {name: given for name, given in defaults.items() if given} | value
    elif platform := next((p for p in PLATFORMS.values() if p.recognises(value)), None):
        entry.item, entry.from_platform = call_of(platform, value, options.agent), True
    elif (messages := find_messages(value, options)) is not None:
        entry.item = read_log(value, messages, options)
    else:
        entry.item = value
