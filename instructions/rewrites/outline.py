"""A prompt's lines, sections and rules, and how a new line is made to look like its neighbours."""

import re
from functools import cached_property
from itertools import accumulate

from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.rewrites.edits import Edit, Line

MAX_RULES = 1_000
HEADING = re.compile(
    r"\s*(?:#+ .*|\*\*[^*]+\*\*:?|[A-Z][A-Z /&-]{3,}:?|</?[\w -]+>|\[[\w -]+\])\s*"
)
LABEL = re.compile(r"\s*(?:\S+ ){0,9}\S+:\s*")
"""It leads a list, as in "Refundable fares:"."""
ROLE = re.compile(r"[\w ]{0,20}:? ?You(?:'re| are| answer| take| give| help| handle| work)\b")
GENERAL = re.compile(r"principle|guideline|guardrail|general|behaviou?r|^\W*rules\W*$", re.I)
MARKER = re.compile(r"([ \t]*)(?:([-*•] )|(\d{1,3})([.)] ))?")


class Outline:
    """Lines are numbered from 1."""

    def __init__(self, prompt: str) -> None:
        self.prompt, self.lines = prompt, prompt.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    @cached_property
    def rules(self) -> list[Line]:
        """The sentences that an agent could break or follow. A heading is none."""
        found = (x for x in split_sentences(self.prompt) if len(stem_set(x.text)) > 1)
        kept = (x for x in found if not any(y.fullmatch(x.text) for y in (HEADING, LABEL)))
        return [Line(x.start, x.end) for x in kept if not ROLE.match(x.text)][:MAX_RULES]

    def line(self, number: int) -> Line:
        """Its words, without its indent and its bullet."""
        text, start = self.lines[number - 1].rstrip(), self._starts[number - 1]
        return Line(start + min(len(text), self._marker(number).end()), start + len(text))

    def has_words(self, number: int) -> bool:
        return 0 < number <= len(self.lines) and bool(self.lines[number - 1].strip())

    def is_heading(self, number: int) -> bool:
        return any(each.fullmatch(self.lines[number - 1]) for each in (HEADING, LABEL))

    def section_of(self, number: int) -> str:
        headings = filter(HEADING.fullmatch, reversed(self.lines[:number]))
        return next(headings, "").strip(" \t\r#*:<>[]/")

    def end_of_section(self, number: int) -> int:
        """The last line with words, before the next heading."""
        last = number
        for at in range(number + 1, len(self.lines) + 1):
            if HEADING.fullmatch(self.lines[at - 1]):
                break
            last = at if self.has_words(at) else last
        return last

    @cached_property
    def end_of_general_rules(self) -> int:
        """Of a section such as "Guidelines", or else of the first."""
        numbers = [at for at in range(1, len(self.lines) + 1) if self.has_words(at)]
        headings = [at for at in numbers if HEADING.fullmatch(self.lines[at - 1])]
        named = [at for at in headings if GENERAL.search(self.lines[at - 1])]
        filled = [at for at in named if self.end_of_section(at) > at]
        return self.end_of_section([*filled, *(at for at in numbers if at not in headings), 1][0])

    def adding(self, words: str, after: int) -> Edit:
        """As a line of its own, with the indent, the bullet and the spacing of line `after`."""
        after, last = self._place(after)
        indent, bullet, count, stop = self._marker(after).groups()
        prefix = indent + (f"{int(count) + 1}{stop}" if count else bullet or "")
        is_spaced = after > 1 and not self.has_words(after - 1) and not self.has_words(last + 1)
        newline = "\r\n" if "\r\n" in self.prompt else "\n"
        end = self.line(last).end
        return Edit(end, end, f"{newline * (1 + is_spaced)}{prefix}{words}")

    def _place(self, after: int) -> tuple[int, int]:
        """An item and its last line. A numbered list grows at its end, so no number changes."""
        depth, last = len(self._marker(after)[1]), after
        for at in range(after + 1, self.end_of_section(after) + 1):
            if not self.has_words(at):
                continue
            marker = self._marker(at)
            is_wrapped = at == last + 1 and self.lines[at - 1].lstrip()[0].islower()
            if len(marker[1]) > depth or is_wrapped:
                last = at
            elif len(marker[1]) == depth and marker[3] and self._marker(after)[3]:
                after = last = at
            else:
                break
        return after, last

    def _marker(self, number: int) -> re.Match[str]:
        marker = MARKER.match(self.lines[number - 1])
        assert marker
        return marker
