"""An edit to a prompt: one stretch of its text, replaced."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import NamedTuple

PIECES = re.compile(r"(?<=[.!?])(?= )|(?=\r\n)|(?<!\r)(?=\n)")
"""Each sentence takes the space before it, so adding one changes neither of its neighbours."""


class Line(NamedTuple):
    """One sentence of a prompt, by its place, so that storing it copies no text."""

    start: int
    end: int

    def text(self, prompt: str) -> str:
        return prompt[self.start : self.end]

    def number(self, prompt: str) -> int:
        return prompt.count("\n", 0, self.start) + 1


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    words: str

    @classmethod
    def adding(cls, prompt: str, rule: str, after: Line | None = None) -> "Edit":
        """The rule as a new last line, or as the sentence that follows `after`."""
        if after:
            has_stop = after.text(prompt).rstrip("\"”')").endswith((".", "!", "?"))
            return cls(after.end, after.end, f" {rule}" if has_stop else f"\n{rule}")
        end = len(prompt.rstrip())
        return cls(end, end, f"\n{rule}" if end else rule)

    @classmethod
    def between(cls, old: str, new: str) -> "Edit":
        """The whole lines from the first that differs to the last."""
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
        if new.startswith(old):
            return cls(len(old), len(old), new[len(old) :])
        head = _shared(before, after)
        tail = _shared(before[len(head) :][::-1], after[len(head) :][::-1])
        start, kept = sum(map(len, head)), sum(map(len, tail))
        return cls(start, len(old) - kept, new[start : len(new) - kept])

    def apply(self, prompt: str) -> str:
        return prompt[: self.start] + self.words + prompt[self.end :]

    def changes(self, prompt: str) -> bool:
        """Whether it changes more than spacing."""
        return self.apply(prompt).split() != prompt.split()

    def overlaps(self, other: "Edit") -> bool:
        return self.start < other.end and other.start < self.end

    def diff(self, prompt: str, version: str) -> list[str]:
        old, new = prompt.splitlines(), self.apply(prompt).splitlines()
        return list(unified_diff(old, new, version, "rewrite", n=2, lineterm=""))


class Merge(NamedTuple):
    text: str
    clashed: bool
    """Both changed one sentence, in different ways. The text has our wording of it."""


def merged(base: str, ours: str, theirs: str) -> Merge:
    """`base` with the changes that each of two later texts made to it."""
    # With a break before it, the first line is a piece like any other.
    base, ours, theirs = (f"\n{text}" for text in (base, ours, theirs))
    mine, others = _edits(base, ours), _edits(base, theirs)
    others = tuple(edit for edit in others if edit not in mine)
    apart = [edit for edit in others if not any(edit.overlaps(each) for each in mine)]
    for edit in sorted([*apart, *mine], key=lambda each: (each.start, each.end))[::-1]:
        base = edit.apply(base)
    return Merge(base[1:], len(apart) < len(others))


@lru_cache(maxsize=16)
def _edits(old: str, new: str) -> tuple[Edit, ...]:
    before, after = PIECES.split(old), PIECES.split(new)
    places, edits = list(accumulate(map(len, before), initial=0)), []
    for change, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if change == "replace" and end - start == last - first:  # Neighbours, each reworded.
            pairs = zip(range(start, end), after[first:last], strict=True)
            edits += [Edit(places[at], places[at + 1], words) for at, words in pairs]
        elif change != "equal":
            edits.append(Edit(places[start], places[end], "".join(after[first:last])))
    return tuple(edits)


def _shared(ours: list[str], theirs: list[str]) -> list[str]:
    pairs = zip(ours, theirs, strict=False)
    return [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
