"""An edit to a prompt: one stretch of its text, replaced."""

from dataclasses import dataclass
from difflib import unified_diff
from itertools import takewhile
from typing import NamedTuple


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

    def carry(self, prompt: str, filled: str) -> str:
        """Make the same edit in one caller's filled-in copy of the prompt."""
        if filled == prompt:
            return self.apply(prompt)
        removed, anchor = prompt[self.start : self.end], prompt[: self.start].rpartition("\n")[2]
        if removed and removed in filled:
            return filled.replace(removed, self.words, 1)
        if not removed and anchor and anchor in filled:
            return filled.replace(anchor, anchor + self.words, 1)
        return f"{filled.rstrip()}\n{self.words.strip()}"

    def diff(self, prompt: str, version: str) -> list[str]:
        old, new = prompt.splitlines(), self.apply(prompt).splitlines()
        return list(unified_diff(old, new, version, "rewrite", n=2, lineterm=""))


def _shared(ours: list[str], theirs: list[str]) -> list[str]:
    pairs = zip(ours, theirs, strict=False)
    return [line for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
