"""Reads one row of a table as a turn, or as a label or verdict on a turn sent earlier."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User

from detection_logs.importers.files import cells
from detection_logs.importers.files.headers import Header
from detection_logs.importers.files.multi_span_labels import Stretches
from detection_logs.importers.files.options import Options
from detection_logs.importers.files.timelines import Timeline
from detection_logs.importers.platforms.base import filled
from detection_logs.importers.transcript import Raw, decoded
from detection_logs.models import Detector, Label
from detection_logs.spellings import Spellings
from detection_logs.write_path import Refused

FREE_TEXT = ("call", "agent", "text", "quote", "note", "reason", "span", "correction", "prompt")
NOTHING_HEARD = "(nothing)"
"""An empty cell means that the caller heard the text."""


@dataclass(slots=True)
class Seen:
    """What a call's other rows say, since people fill it in on the first row only."""

    agent: str
    times: Timeline | None = None
    has_words: bool = False


class RowReader:
    def __init__(self, options: Options, date_order: str, header: Header) -> None:
        self.options, self.has_turns = options, header.has_turns
        self.numbered = "turn" in header.places
        self.calls: dict[str, Seen] = {}
        self.stretches = Stretches()
        self.reviewers = _reviewers() if "label" in header.places else Spellings([])
        self.readers: dict[str, Callable[[str], Any]] = {
            "call": cells.identifier,
            "role": lambda text: cells.role(text, options.value),
            "turn": lambda text: cells.whole(text) - options.first_turn,
            "heard": lambda text: "" if text.casefold() == NOTHING_HEARD else cells.words(text),
            "detector": Spellings(Detector.objects.values_list("name", flat=True)).of,
            "spans": cells.quotes,
            "arguments": decoded,
            "variables": decoded,
        }
        for names, reader in (
            (("started_at", "labelled_at"), lambda text: cells.moment(text, date_order)),
            (("hallucination", "label"), lambda text: cells.answer(text, options.value)),
            (("text", "quote", "span", "correction", "prompt"), cells.words),
            (("severity", "threshold"), cells.share),
            (("chunk", "latency_ms", "offset_ms"), cells.whole),
            (("type", "claim", "outcome", "harm"), cells.keyword),
        ):
            self.readers |= dict.fromkeys(names, reader)

    def note(self, texts: dict[str, str]) -> None:
        """Every row comes here before any is read, since a call's earliest may be its last."""
        if self.has_turns:
            seen = self._seen(texts["call"])
            seen.has_words |= bool(texts["text"])
            with suppress(ValueError):
                moment = self.readers["started_at"](texts.get("started_at", ""))
                seen.times = seen.times or Timeline(moment, moment)
                seen.times.add(moment)
        if texts["call"] and (texts.get("span") or texts.get("spans")):
            with suppress(Refused):
                if label := self._label(row := self._row(texts)):
                    self.stretches.note(row, label)

    def shared_cells(self, texts: dict[str, str], refused: Refused | None) -> dict[str, str]:
        """What a row takes from its call. Nothing, if its call or its time is in doubt."""
        if not texts["call"] or (refused and refused.field in ("call", "started_at")):
            return {}
        seen = self._seen(texts["call"])
        start = seen.times and str(seen.times.start)
        return filled(agent=texts.get("agent") or seen.agent, started_at=start)

    def read(self, texts: dict[str, str]) -> Raw | None:
        """None for a row of a QA sheet that nobody has filled in."""
        if not (key := texts.get("call")):
            raise Refused("call", "This cell is empty. Every row needs its call's id.")
        row = self._row(texts)
        verdict, label = _verdict(row), self._label(row)
        label = label and self.stretches.whole(row, label)
        if self.has_turns:
            seen = self._seen(key)
            seen.agent = row.get("agent", seen.agent)
            piece = _piece_of_call(
                row | {"agent": seen.agent} | self._times(row, seen), verdict, label
            )
            if not seen.has_words:
                raise Refused("text", "No row of this call has any text. Check --column text=NAME.")
            return piece
        where = _picked(row, "call", "turn")
        if label:
            return label | where | _picked(row, "quote")
        return verdict and verdict | where | filled(
            text=None if "turn" in row else row.get("quote")
        )

    def _row(self, texts: dict[str, str]) -> Raw:
        return {
            name: self._value(name, text)
            for name, text in texts.items()
            if text and (name in FREE_TEXT or not self._is_nothing(text))
        }

    def _seen(self, key: str) -> Seen:
        return self.calls.setdefault(key, Seen(self.options.agent))

    def _times(self, row: Raw, seen: Seen) -> Raw:
        if not seen.times:
            return {"started_at": self.options.started_at}
        seen.times.check(numbered=self.numbered)
        if "started_at" in row and "offset_ms" not in row:
            offset = filled(offset_ms=seen.times.offset_ms(row["started_at"]))
            return {"started_at": seen.times.start, **offset}
        return {"started_at": seen.times.start}

    def _is_nothing(self, text: str) -> bool:
        return text.casefold() in cells.NOTHING and cells.plain(text) not in self.options.value

    def _value(self, name: str, text: str) -> Any:
        try:
            return self.readers.get(name, str)(text)
        except ValueError as error:
            raise Refused(name, str(error)) from None

    def _label(self, row: Raw) -> Raw | None:
        if "label" not in row:
            if row.get("spans") and "hallucination" not in row:
                raise Refused("label", "This row marks false words, but has no yes or no.")
            return None
        if not (reviewer := row.get("reviewer") or self.options.reviewer):
            raise Refused("reviewer", "This label names nobody. Fill it in, or give --reviewer.")
        details = _picked(row, "note", "harm", "labelled_at", "type", "claim", "correction")
        if spans := self._value("spans", row.get("span", "")) + row.get("spans", []):
            details["spans"] = spans
        return {"reviewer": self.reviewers.of(reviewer), "hallucination": row["label"], **details}


def _reviewers() -> Spellings:
    named = Label.objects.order_by("reviewer").values_list("reviewer", flat=True).distinct()
    return Spellings([*User.objects.values_list("username", flat=True), *named])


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


def _piece_of_call(row: Raw, verdict: Raw | None, label: Raw | None) -> Raw:
    for name in ("agent", "started_at"):
        if not row[name]:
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
        **_picked(row, "role", "heard", "arguments", "offset_ms"),
    }
    call = _picked(row, "prompt", "prompt_version", "checked_by", "recording_url", "variables")
    call |= {"id": row["call"], **_picked(row, "agent", "started_at")}
    return call | {"turns": [turn]}


def _picked(row: Raw, *names: str) -> Raw:
    return {name: row[name] for name in names if name in row}
