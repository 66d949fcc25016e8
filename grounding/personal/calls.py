"""Masks a call: its turns as one conversation, and then whatever copies their words.

Turns, verdicts and labels are given as dicts with the field names of the call format.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from grounding.personal.dictation import SHORTEST_SECRET
from grounding.personal.fragments import mask_fragment
from grounding.personal.masks import (
    MASK,
    Passage,
    Patterns,
    as_passage,
    as_value,
    mask,
    mask_passages,
)
from grounding.personal.requests import WRITTEN

Fields = dict[str, Any]

QUOTES = ("text", "span", "quote")
REMARKS = ("reason", "note", "correction")
CALL_VALUES = ("metadata", "variables")
HOLDS_A_MASK = re.compile(r'(?<![\w*])\*{3,}(?![\w*])|(?<!\S)\*\*(?![^\s.,?!])|"\*+"')


class Change(NamedTuple):
    fields: Fields
    name: str
    value: Any


class MaskedCall:
    def __init__(self, turns: Sequence[Fields], patterns: Patterns = ()) -> None:
        """`turns` are in order. Until `mask_turns` is called, they are taken to be masked."""
        self._turns, self._patterns = turns, patterns
        self._masked: dict[int, str] = {}

    def mask_turns(self, call: Fields) -> list[Change]:
        places = [(turn, name) for turn in self._turns for name in _said_in(turn)]
        changes = self._changes(places)
        if changes and (values := [(call, name) for name in CALL_VALUES if call.get(name)]):
            changes = self._changes([*values, *places])  # They may repeat what a caller said.
        self._masked = {id(each.fields): each.value for each in changes if each.name == "text"}
        for turn in self._turns:
            if (heard := turn.get("heard")) and (masked := self._quote(heard, turn)) != heard:
                changes.append(Change(turn, "heard", masked))
        return changes

    def mask_copy(self, copy: Fields, turn: Fields | None) -> Iterator[Change]:
        """`copy` is a verdict or a label, about `turn` if that is known."""
        for name in QUOTES:
            if (text := copy.get(name)) and (masked := self._quote(text, turn)) != text:
                yield Change(copy, name, masked)
        for name in REMARKS:
            if (text := copy.get(name)) and (masked := self._remark(text, turn)) != text:
                yield Change(copy, name, masked)
        if spans := copy.get("spans"):
            masked_spans = [span | {"text": self._quote(span["text"], turn)} for span in spans]
            if masked_spans != spans:
                yield Change(copy, "spans", masked_spans)

    @cached_property
    def holds_a_mask(self) -> bool:
        return has_mask(self._shown)

    @cached_property
    def _shown(self) -> str:
        return "\n".join(map(self._text_of, self._turns))

    def _text_of(self, turn: Fields) -> str:
        return str(self._masked.get(id(turn), turn["text"]))

    def _changes(self, places: list[tuple[Fields, str]]) -> list[Change]:
        passages = [_passage(fields, name) for fields, name in places]
        masked = mask_passages(passages, self._patterns)
        return [
            Change(*place, as_value(text) if passage.is_value else text)
            for place, passage, text in zip(places, passages, masked, strict=True)
            if text is not passage.text
        ]

    def _quote(self, text: str, turn: Fields | None) -> str:
        """It may hold half a card number, which only the words around it give away."""
        if turn:
            masked = self._text_of(turn)
            if (start := turn["text"].find(text)) >= 0:
                return masked[start : start + len(text)]
            if MASK in masked:
                return mask_fragment(mask(text, self._patterns), shown=masked)
        return self._unless_shown(text, shortest=2)

    def _remark(self, text: str, turn: Fields | None) -> str:
        is_about_one = turn and has_mask(self._text_of(turn))
        return self._unless_shown(text, 2 if is_about_one else SHORTEST_SECRET)

    def _unless_shown(self, text: str, shortest: int) -> str:
        masked = mask(text, self._patterns)
        if not self.holds_a_mask:
            return masked
        return mask_fragment(masked, shown=self._shown, shortest=shortest)


def has_mask(text: str) -> bool:
    return MASK in text and bool(HOLDS_A_MASK.search(text))


def depends_on_its_call(copy: Fields) -> bool:
    """Whether a verdict or a label has a number that only the rest of its call can explain."""
    texts: Iterable[Any] = (
        *(copy.get(name) for name in (*QUOTES, *REMARKS)),
        *(span.text for span in copy.get("spans", ())),
    )
    return any(text and mask_fragment(text) != text for text in texts)


def _said_in(turn: Fields) -> tuple[str, ...]:
    return ("text",) if turn.get("arguments") is None else ("arguments", "text")


def _passage(fields: Fields, name: str) -> Passage:
    if name == "text":
        return Passage(fields[name], WRITTEN if fields["role"] == "tool" else fields["role"])
    return as_passage(fields[name], fields.get("name") or name)
