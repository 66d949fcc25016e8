"""Puts together the calls of a log that has one message on each line, in any order of calls."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import groupby

from detection_logs.importers.files.json_values import Value
from detection_logs.importers.files.message_logs import name_of, value_at
from detection_logs.importers.files.options import Options
from detection_logs.importers.messages.fields import Field, Fields
from detection_logs.importers.messages.vocabulary import CALL_ID
from detection_logs.importers.transcript import Raw
from grounding.limits import MAX_BODY_BYTES, MAX_ID_LENGTH

BROKEN_LINES_KEPT = 100


class LoneMessages:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.broken: list[Value] = []
        self.spool = sqlite3.connect("")  # A private file, which goes when it is closed.
        self.spool.execute("CREATE TABLE message (call TEXT, line INTEGER, json BLOB)")

    def call_of(self, message: Raw) -> str:
        if path := self.options.column.get("call"):
            found = value_at(message, path)
        else:
            found = Fields(Field(message)).peek(*CALL_ID)
        return str(found)[: MAX_ID_LENGTH + 1] if isinstance(found, str | int) else ""

    def add(self, message: Value) -> None:
        text = message.text.encode(errors="surrogatepass")
        row = json.dumps(self.call_of(message.value)), message.line, text
        self.spool.execute("INSERT INTO message VALUES (?, ?, ?)", row)

    def note_broken(self, line: Value) -> None:
        """A line that is no JSON may be a turn, without which its call must not be stored."""
        if line.problem and len(self.broken) < BROKEN_LINES_KEPT:
            self.broken.append(line._replace(text=line.text[:10_000]))

    def conversations(self) -> Iterator[Value]:
        rows = self.spool.execute("SELECT call, line, json FROM message ORDER BY call, rowid")
        for call, group in groupby(rows, lambda row: row[0]):
            texts, first_line, size = [], 0, 0
            for _, line, text in group:
                first_line, size = first_line or line, size + len(text)
                texts += [text.decode(errors="surrogatepass")] * (size <= MAX_BODY_BYTES)
            if size > MAX_BODY_BYTES:
                yield Value(first_line, "", problem="A call's messages may take at most 16 MiB.")
                continue
            record = self._record(json.loads(call), list(map(json.loads, texts)))
            lacks = [each.line for each in self.broken if call in each.text]
            problem = f"Line {lacks[0]} of this call cannot be read." if lacks else ""
            yield Value(first_line, json.dumps(record, ensure_ascii=False), record, problem)

    def _record(self, call: str, messages: list[Raw]) -> Raw:
        shared = (name_of(messages[0], ours, self.options) for ours in ("agent", "started_at"))
        record = {name: value_at(messages[0], name) for name in shared if name}
        return record | {self.options.column.get("call", "id"): call, "messages": messages}

    def close(self) -> None:
        self.spool.close()
