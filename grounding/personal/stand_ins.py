"""Swaps personal data for consistent stand-ins, and back."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from grounding.personal.details import find
from grounding.personal.pieces import DetailKind, Edit, Piece
from grounding.personal.stand_in_choice import Chooser
from grounding.personal.stand_in_table import edited

MAX_PLACES = 20
"""How many of a span's occurrences in one text are weighed."""


class Rewriting:
    """A text with its edits. It can tell what became of any part of the text."""

    def __init__(self, old: str, edits: Sequence[Edit]) -> None:
        self.old, self.edits = old, edits
        self.new = edited(old, edits)

    def versions_of(self, span: str) -> Iterator[str]:
        start = self.old.find(span)
        while start >= 0:
            yield self.new[self._moved(start, False) : self._moved(start + len(span), True)]
            start = self.old.find(span, start + 1)

    def reversed(self) -> "Rewriting":
        edits, shift = [], 0
        for start, end, new in self.edits:
            edits.append(Edit(start + shift, start + shift + len(new), self.old[start:end]))
            shift += len(new) - (end - start)
        return Rewriting(self.new, edits)

    def _moved(self, position: int, is_end: bool) -> int:
        shift = 0
        for start, end, new in self.edits:
            if position <= start:
                break
            if position < end and len(new) != end - start:
                return start + shift + (len(new) if is_end else 0)
            shift += len(new) - (end - start)
        return position + shift


class StandIns:
    """The stand-ins of one example or request. Build it from all of the whole texts.

    Equal values get equal stand-ins however they are spelled, unequal ones get unequal
    stand-ins, and none is a value that the texts hold. The same texts give the same stand-ins.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        found = {text: find(text) for text in texts}
        self._chooser = Chooser(list(found))
        self._chooser.add([piece for pieces in found.values() for piece in pieces])
        self._forward = {text: self._rewritten(text, pieces) for text, pieces in found.items()}

    def apply(self, text: str, within: str | None = None) -> str:
        """`text` with stand-ins: one of the texts, a span quoted from one, or new text.

        A short span can be part of a phone number in one text and of a price in another.
        `within` names the text that it was quoted from.
        """
        if within is not None and text in within:
            source = self._forward.get(within) or self._learnt(within)
            return _quoted(text, [source]) or text
        if text in self._forward:
            return self._forward[text].new
        return _quoted(text, self._forward.values()) or self._learnt(text).new

    def restore(self, text: str, within: str | None = None) -> str:
        """The reverse of `apply`, for what a model wrote. `within` is a text with stand-ins."""
        if within in self._backward and (span := _quoted(text, [self._backward[within]])):
            return span
        if text in self._backward:
            return self._backward[text].new
        span = _quoted(text, self._backward.values())
        return span or edited(text, self._chooser.table.inverse().edits(text))

    @cached_property
    def _backward(self) -> dict[str, Rewriting]:
        return {rewriting.new: rewriting.reversed() for rewriting in self._forward.values()}

    def _learnt(self, text: str) -> Rewriting:
        pieces = find(text)
        self._chooser.add(pieces)
        return self._rewritten(text, pieces)

    def _rewritten(self, text: str, pieces: Sequence[Piece]) -> Rewriting:
        stretches = [
            (piece.start, piece.end) for piece in pieces if piece.kind != DetailKind.BIRTH_DATE
        ]
        return Rewriting(text, self._chooser.table.edits(text, stretches))


def _quoted(span: str, rewritings: Iterable[Rewriting]) -> str:
    """What `span` became, in the form that still matches the most texts, or else the latest."""
    sources = [rewriting for rewriting in rewritings if span in rewriting.old]
    versions = dict.fromkeys(
        version
        for source in reversed(sources)
        for version in islice(source.versions_of(span), MAX_PLACES)
    )
    return max(versions, key=lambda new: sum(new in source.new for source in sources), default="")
