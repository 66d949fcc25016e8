"""Reads one row of a table as a turn, or as a label or verdict on a turn sent earlier."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from detection_logs.importers.files import cells
from detection_logs.importers.files.options import Options
from detection_logs.importers.platforms.base import filled
from detection_logs.importers.transcript import Raw, decoded
from detection_logs.writing import Refused

FREE_TEXT = ("call", "agent", "text", "quote", "note", "reason", "span", "correction", "prompt")


@dataclass(slots=True)
class Seen:
    """What a call's earlier rows said, since people fill it in on the first row only."""

    agent: str
    started_at: Any


class RowReader:
    def __init__(self, options: Options, date_order: str, *, has_turns: bool) -> None:
        self.options, self.has_turns = options, has_turns
        self.calls: dict[str, Seen] = {}
        self.readers: dict[str, Callable[[str], Any]] = {
            "call": cells.identifier,
            "role": lambda text: cells.role(text, options.value),
            "turn": lambda text: cells.whole(text) - options.first_turn,
            "arguments": decoded,
            "variables": decoded,
        }
        for names, reader in (
            (("started_at", "labelled_at"), lambda text: cells.moment(text, date_order)),
            (("hallucination", "label"), lambda text: cells.answer(text, options.value)),
            (("agent", "reviewer", "detector"), partial(unicodedata.normalize, "NFC")),
            (("severity", "threshold"), cells.share),
            (("chunk", "latency_ms", "offset_ms"), cells.whole),
            (("type", "claim", "outcome", "harm"), cells.plain),
        ):
            self.readers |= dict.fromkeys(names, reader)

    def read(self, texts: dict[str, str]) -> Raw | None:
        """None for a row of a QA sheet that nobody has filled in."""
        if not (key := texts.get("call")):
            raise Refused("call", "This cell is empty. Every row needs its call's id.")
        row = {
            name: self._value(name, text)
            for name, text in texts.items()
            if text and (name in FREE_TEXT or not self._is_nothing(text))
        }
        verdict, label = _verdict(row), self._label(row)
        if self.has_turns:
            seen = self.calls.setdefault(key, Seen(self.options.agent, self.options.started_at))
            return _piece_of_call(row, seen, verdict, label)
        where = _picked(row, "call", "turn")
        if label:
            return label | where | _picked(row, "quote")
        return verdict and verdict | where | filled(
            text=None if "turn" in row else row.get("quote")
        )

    def _is_nothing(self, text: str) -> bool:
        return text.casefold() in cells.NOTHING and cells.plain(text) not in self.options.value

    def _value(self, name: str, text: str) -> Any:
        try:
            return self.readers.get(name, str)(text)
        except ValueError as error:
            raise Refused(name, str(error)) from None

    def _label(self, row: Raw) -> Raw | None:
        if "label" not in row:
            return None
        if not (reviewer := row.get("reviewer") or self.options.reviewer):
            raise Refused("reviewer", "This label names nobody. Fill it in, or give --reviewer.")
        details = _picked(row, "note", "harm", "labelled_at", "span", "type", "claim", "correction")
        return {"reviewer": reviewer, "hallucination": row["label"], **details}


def _verdict(row: Raw) -> Raw | None:
    if "hallucination" not in row:
        if "severity" in row and "detector" in row:
            raise Refused("hallucination", "This verdict has a severity, but no yes or no.")
        return None
    if "detector" not in row:
        raise Refused("detector", "This verdict names no detector.")
    own = ("severity", "threshold", "chunk", "latency_ms", "outcome", "reason")
    shared = () if "label" in row else ("span", "type", "claim", "correction")
    return _picked(row, "detector", "hallucination", *own, *shared)


def _piece_of_call(row: Raw, seen: Seen, verdict: Raw | None, label: Raw | None) -> Raw:
    seen.agent = row.get("agent", seen.agent)
    seen.started_at = row.get("started_at", seen.started_at)
    for name in ("agent", "started_at"):
        if not getattr(seen, name):
            raise Refused(name, "This cell is empty, and no earlier row of the call gave it.")
    if "role" not in row:
        raise Refused("role", "This cell is empty. It should be caller, agent or tool.")
    if "turn" not in row:
        raise Refused("turn", "This cell is empty. Number every turn, or none.")
    turn = {
        "index": row["turn"],
        "text": row.get("text", ""),
        "name": row.get("tool", ""),
        "verdicts": [verdict] if verdict else [],
        "labels": [label] if label else [],
        **_picked(row, "role", "arguments", "offset_ms"),
    }
    call = _picked(row, "prompt", "prompt_version", "checked_by", "recording_url", "variables")
    call |= {"id": row["call"], "agent": seen.agent, "started_at": seen.started_at}
    return call | {"turns": [turn]}


def _picked(row: Raw, *names: str) -> Raw:
    return {name: row[name] for name in names if name in row}
