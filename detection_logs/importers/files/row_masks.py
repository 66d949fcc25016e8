"""Masks a refused row or line. The rest of its call may be in the file, stored, or yet to come."""

from collections import deque
from functools import cached_property, partial

from detection_logs.importers.failed_payloads import without_hidden_values
from detection_logs.importers.files.entries import Entry
from detection_logs.write_path.normal_form import mask_patterns
from detection_logs.write_path.validation import WORDS
from grounding.personal import mask, mask_fragment
from grounding.personal.dictation import SHORTEST_SECRET
from grounding.personal.masks import Patterns
from grounding.personal.screen import glance

KEYS = frozenset({"call", "turn", "agent", "started_at"})
ENTRIES_LOOKED_BACK = 40


class RowMasks:
    """It masks the entry that was noted last."""

    def __init__(self) -> None:
        self._recent: deque[Entry] = deque(maxlen=2)
        self._unread: deque[Entry] = deque(maxlen=ENTRIES_LOOKED_BACK)
        self._wary = False

    def note(self, entry: Entry) -> None:
        self._recent.append(entry)
        self._unread.append(entry)

    def line(self, text: str) -> str:
        return mask_fragment(without_hidden_values(text), self._patterns, shortest=self._shortest())

    def cells(self, entry: Entry) -> list[str]:
        in_doubt = partial(mask_fragment, after=self._turn_before(entry), shortest=self._shortest())
        fields = list(entry.fields)
        if len(entry.source) > len(fields):  # Its words have slipped into the next columns.
            first = next((at for at, name in enumerate(fields) if name in WORDS), 0)
            fields[first:] = [""] * (len(entry.source) - first)
        masked = []
        for cell, name in zip(entry.source, fields, strict=False):
            if name in WORDS or not name:
                masked.append(in_doubt(cell, self._patterns))
            else:
                masked.append(cell if name in KEYS else mask(cell, self._patterns))
        return masked

    @cached_property
    def _patterns(self) -> Patterns:
        return mask_patterns()

    def _shortest(self) -> int:
        """A digit or two are far more often an answer than part of a card, until one is named."""
        while self._unread and not self._wary:
            source = self._unread.pop().source
            seen = glance(source if isinstance(source, str) else " ".join(source))
            self._wary = seen.names_secret or seen.mentions
        return 1 if self._wary else SHORTEST_SECRET

    def _turn_before(self, entry: Entry) -> str:
        """Its text, if that is the row above."""
        if len(self._recent) < 2:
            return ""
        this, above = (
            dict(zip(e.fields, e.source, strict=False)) for e in (entry, self._recent[-2])
        )
        try:
            follows = int(above["turn"]) + 1 == int(this["turn"]) and above["call"] == this["call"]
        except (KeyError, ValueError):
            return ""
        return above.get("text", "") if follows else ""
