"""Merges a sender's items into a draft. An item goes in whole or not at all."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db.models import Model

from detection_logs.models import Label, Source, Turn, Verdict
from detection_logs.revisions import revisions
from detection_logs.signals import Served
from detection_logs.write_path.draft import Draft, new_row, place_of
from detection_logs.write_path.names import Names
from detection_logs.write_path.turn_index import TurnIndex
from detection_logs.write_path.turn_matching import turns_quoted
from detection_logs.write_path.validation import TOO_MANY_TURNS, Item, Refused, shown
from grounding import schema
from grounding.limits import MAX_REVISIONS
from grounding.personal import MASK, agree
from grounding.personal.masks import Patterns
from grounding.text.spans import plain

TURN_FIELDS = ("role", "text", "name", "arguments", "offset_ms")
VERDICT_FIELDS = (
    *("hallucination", "span", "span_start", "type", "claim", "correction"),
    *("chunk", "text", "severity", "threshold", "shadow", "reason", "outcome", "latency_ms"),
)
LABEL_FIELDS = ("hallucination", "spans", "type", "claim", "correction", "harm", "note")
BLANK_AS_TEXT = {"type", "claim", "outcome", "harm"}


def _values(item: schema.Item, names: Sequence[str]) -> dict[str, Any]:
    sent = item.__dict__
    return {n: (sent[n] or "") if n in BLANK_AS_TEXT else sent[n] for n in names}


def _is_blank(value: Any) -> bool:
    return value is None or value in ("", [])


def _threshold(verdict: Verdict | schema.Verdict) -> float | None:
    """0 is the default, so it is blank, but only until a severity has been judged by it."""
    return verdict.threshold if verdict.threshold or verdict.severity is not None else None


def _conflict(field: str, value: Any) -> Refused:
    received = shown(value, field)
    message = (
        f"Conflict: something else is already stored under this key (received {received}). "
        "Send the stored value, or give this item its own id, index or chunk."
    )
    return Refused(field, message)


class Merger:
    def __init__(
        self,
        draft: Draft,
        names: Names,
        source: Source,
        patterns: Patterns,
        served: Sequence[Served],
    ) -> None:
        self.awaited = {(each.reviewer, each.turn): each for each in served if each.source}
        self.draft, self.names, self.source = draft, names, source
        self.agree = partial(agree, patterns=patterns)
        self.undo: list[Callable[[], Any]] = []
        self.quotable: TurnIndex | None = None
        self.revisions: dict[tuple[str, int | str], list[Label]] = defaultdict(list)
        for label in draft.labels:
            where = label.quote if label.turn_index is None else label.turn_index
            self.revisions[label.reviewer, where].append(label)
        # A verdict that came by its text is also known by the place where `dump` shows it.
        self.aliases = {
            (v.detector_id, place_of(v.turn_index, None, v.text, None)): v
            for v in draft.verdicts.values()
            if v.by_text and v.turn_index is not None
        }
        # Words that are part of a key are sent again as they were before they were masked.
        self.masked: dict[int, set[str]] = defaultdict(set)
        quotes = [label.quote for label in draft.labels]
        for words in [*quotes, *(verdict.text for verdict in draft.verdicts.values())]:
            if MASK in words:
                self.masked[len(words)].add(words)

    def _stored_forms(self, words: str) -> list[str]:
        return sorted(each for each in self.masked.get(len(words), ()) if self.agree(each, words))

    def merge(self, item: Item) -> bool:
        """Whether the item brought anything new."""
        self.undo = []
        try:
            if isinstance(item, schema.Call):
                self._call(item)
            elif isinstance(item, schema.LoneVerdict):
                self._verdict(item, self._judged_index(item.turn), "")
            else:
                self._lone_label(item)
        except Refused:
            for step in reversed(self.undo):
                step()
            raise
        return bool(self.undo)

    def _set(self, row: Model, name: str, value: Any) -> None:
        if (old := getattr(row, name)) != value:
            self.undo.append(partial(setattr, row, name, old))
            setattr(row, name, value)
            self.draft.changed[id(row)] = row

    def _fill(self, row: Model, values: dict[str, Any], path: str) -> None:
        for name, value in values.items():
            if not _is_blank(value) and (old := getattr(row, name)) != value:
                if _is_blank(old):
                    self._set(row, name, value)
                elif not self.agree(old, value):
                    raise _conflict(path + name, value)

    def _call(self, sent: schema.Call) -> None:
        call, self.quotable = self.draft.call, None
        for field, ids in (("agent", self.names.agents), ("checked_by", self.names.detectors)):
            if name := getattr(sent, field):
                if getattr(call, f"{field}_id") not in (None, ids[name]):
                    raise _conflict(field, name)
                self._set(call, f"{field}_id", ids[name])
        self._fill(call, _values(sent, ("started_at", "recording_url")), "")
        self._prompt(sent)
        if (toolset := self.names.toolset(sent)) not in (None, call.toolset_id):
            if not call.toolset:
                self._set(call, "toolset_id", toolset)
            elif not self.agree(call.toolset.definitions, sent.tools):
                raise _conflict("tools", sent.tools)
        for field in ("metadata", "variables"):
            merged = dict(getattr(call, field))
            for key, value in getattr(sent, field).items():
                if merged.get(key) is None:
                    merged[key] = value
                elif value is not None and not self.agree(merged[key], value):
                    raise _conflict(f"{field}.{key}"[:200], value)
            self._set(call, field, merged)
        for position, turn in enumerate(sent.turns):
            self._turn(turn, f"turns.{position}.")

    def _prompt(self, sent: schema.Call) -> None:
        call = self.draft.call
        if not (prompt := self.names.prompt(sent)):
            return
        stored = prompt if call.prompt_id == prompt.pk else call.prompt
        text = (call.own_prompt or stored.text) if stored and call.prompt_sent else ""
        if text and sent.prompt and not self.agree(text, sent.prompt):
            raise _conflict("prompt", sent.prompt)
        if stored and text and not prompt.named:
            prompt = stored  # Its hash is of the text as it was first masked.
        if stored and stored.named:
            if prompt.named and prompt != stored:
                raise _conflict("prompt_version", sent.prompt_version)
            prompt = stored
        if prompt == stored and prompt.registered and not text and sent.prompt == prompt.text:
            return  # The call already reads back with this text.
        text = text or sent.prompt
        self._set(call, "prompt_id", prompt.pk)
        self._set(call, "prompt_sent", bool(text))
        self._set(call, "own_prompt", "" if text == prompt.text else text)

    def _turn(self, sent: schema.Turn, path: str) -> None:
        assert sent.index is not None
        values = _values(sent, TURN_FIELDS)
        if turn := self.draft.turns.get(sent.index):
            self._fill(turn, values, path)
            if sent.heard is not None:  # An empty text is not blank here: nothing was heard.
                if turn.heard is None:
                    self._set(turn, "heard", sent.heard)
                elif not self.agree(turn.heard, sent.heard):
                    raise _conflict(f"{path}heard", sent.heard)
        elif self.draft.is_full:
            raise Refused(f"{path}index", TOO_MANY_TURNS)
        else:
            values |= {"index": sent.index, "heard": sent.heard}
            turn = new_row(Turn, call_id=self.draft.call.pk, **values)
            self.draft.turns[sent.index] = turn
            self.undo.append(partial(self.draft.turns.pop, sent.index))
        for position, verdict in enumerate(sent.verdicts):
            self._verdict(verdict, sent.index, f"{path}verdicts.{position}.")
        for position, label in enumerate(sent.labels):
            self._label(label, sent.index, f"{path}labels.{position}.")

    def _judged_index(self, index: int | None) -> int | None:
        if index is not None and (turn := self.draft.turns.get(index)) and turn.role != "agent":
            raise Refused("turn", f"Turn {index} is a {turn.role} turn. Only the agent is judged.")
        return index

    def _lone_label(self, sent: schema.LoneLabel) -> None:
        forms = self._stored_forms(sent.quote)
        for label in self.draft.labels if forms else ():
            is_same = label.reviewer == sent.reviewer and label.quote in forms
            if is_same and sent.turn in (None, label.turn_index):
                self._label(sent.model_copy(update={"quote": label.quote}), label.turn_index, "")
                return
        self._label(sent, self._labelled_index(sent), "")

    def _labelled_index(self, sent: schema.LoneLabel) -> int | None:
        if sent.turn is not None:
            return self._judged_index(sent.turn)
        self.quotable = self.quotable or TurnIndex(self.draft.turns.values())
        found = [turn.index for turn in turns_quoted(self.quotable, sent.quote)]
        if len(found) > 1:
            message = "The quote fits 2 turns or more. Quote more of the words, or give `turn`."
            raise Refused("quote", message)
        return found[0] if found else None

    def _verdict(self, sent: schema.Verdict, index: int | None, path: str) -> None:
        said_at = sent.said_at if isinstance(sent, schema.LoneVerdict) else None
        key = self.names.detectors[sent.detector], place_of(index, sent.chunk, sent.text, said_at)
        values = _values(sent, VERDICT_FIELDS)
        verdict = self.draft.verdicts.get(key) or self.aliases.get(key)
        for text in self._stored_forms(sent.text) if self.masked and not verdict else ():
            masked_key = key[0], place_of(index, sent.chunk, text, said_at)
            verdict = verdict or self.draft.verdicts.get(masked_key) or self.aliases.get(masked_key)
        if verdict:
            stored, given = _threshold(verdict), _threshold(sent)
            self._fill(verdict, values | {"threshold": None}, path)
            if given is not None:
                if stored not in (None, given):
                    raise _conflict(f"{path}threshold", given)
                self._set(verdict, "threshold", given)
            return
        self.draft.verdicts[key] = new_row(
            Verdict,
            call_id=self.draft.call.pk,
            turn_index=index,
            detector_id=key[0],
            place=key[1],
            by_text=index is None,
            said_at=said_at,
            **values,
        )
        self.undo.append(partial(self.draft.verdicts.pop, key))

    def _label(self, sent: schema.Label, index: int | None, path: str) -> None:
        quote = sent.quote if isinstance(sent, schema.LoneLabel) else ""
        values = _values(sent, LABEL_FIELDS)
        values["spans"] = [span.model_dump(exclude_none=True) for span in sent.spans]
        earlier = self.revisions[sent.reviewer, quote if index is None else index]
        served = self.awaited.get((sent.reviewer, -1 if index is None else index))
        # A second look may well say again what the first said. Inside a call, that is a re-send.
        answers = served and isinstance(sent, schema.LoneLabel)
        if not answers and self._is_repeat(sent, quote, values, earlier, path):
            return
        if len(earlier) >= MAX_REVISIONS:  # Each new one is compared with them all.
            message = f"One reviewer may label one turn at most {MAX_REVISIONS} times."
            raise Refused(f"{path}reviewer", message)
        label = Label(
            call_id=self.draft.call.pk,
            turn_index=index,
            quote=quote,
            reviewer=sent.reviewer,
            source=self.source,
            labelled_at=sent.labelled_at,
            **values,
        )
        if served and served.source:
            label.source = served.source
            label.seconds = (label.received_at - served.at).total_seconds()
            del self.awaited[served.reviewer, served.turn]
            self.undo.append(partial(self.awaited.update, {(served.reviewer, served.turn): served}))
        for labels in (earlier, self.draft.labels):
            labels.append(label)
            self.undo.append(labels.pop)

    def _is_repeat(
        self,
        sent: schema.Label,
        quote: str,
        values: dict[str, Any],
        earlier: list[Label],
        path: str,
    ) -> bool:
        """Withdrawn labels count here, or sending a sheet again would undo a void."""
        # A label with no quote may be what `dump` made of several that had one.
        for label in reversed(earlier if quote else revisions(earlier)):
            if quote and label.quote and plain(quote) != plain(label.quote):
                continue
            if sent.labelled_at is None:
                if all(self.agree(getattr(label, name), value) for name, value in values.items()):
                    return True
            elif sent.labelled_at == label.at:
                if (label.hallucination is None) != (sent.hallucination is None):
                    raise _conflict(f"{path}hallucination", sent.hallucination)
                self._fill(label, values, path)
                return True
        return False
