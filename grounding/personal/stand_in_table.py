"""Which word, number and day stands in for which, and where in a text that applies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import ahocorasick

from grounding.personal.dates import Day, dates
from grounding.personal.digits import ONES, Group, joined, may_hold, runs
from grounding.personal.json_text import without_escapes
from grounding.personal.pieces import Edit, cased_like
from grounding.personal.words import ALSO_WORDS

# A shorter number that recurs is more likely a coincidence than the same value.
MIN_RECURRING_DIGITS = 4
YEAR = re.compile(r"19\d\d|20[0-3]\d")
AMOUNT_BEFORE = re.compile(r"(?:[$€£]|\d\.|(?:amount|price|total|balance|cost|fee)\w*\W{1,4})$")
AMOUNT_AFTER = re.compile(r"\.\d| dollars")
MAX_DIGITS = 20
WORD = re.compile(r"(?:\\u[0-9a-fA-F]{4}|[^\W\d_])+")
ESCAPED_LETTER = re.compile(r"\\u([0-9a-fA-F]{4})")


@dataclass
class StandInTable:
    words: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, str] = field(default_factory=dict)
    days: dict[tuple[Day, str], Day] = field(default_factory=dict)
    """By the day and its year. The year is kept, so that an age stays about the same."""
    phrases: frozenset[str] = frozenset()
    """In lower case. Wherever one recurs, the words and numbers inside it are replaced."""

    def edits(self, text: str, stretches: Iterable[tuple[int, int]] = ()) -> list[Edit]:
        """What to change in `text`, in order. `stretches` are known to be personal."""
        plain = without_escapes(text)
        proposed = [*self._day_edits(plain), *self._recurring_numbers(plain)]
        for start, end in {*stretches, *self._phrases_in(text, plain)}:
            proposed += self._inside(text[start:end], start)
        edits: list[Edit] = []
        for edit in sorted(proposed, key=lambda edit: (edit.start, -edit.end)):
            if not edits or edit.start >= edits[-1].end:
                edits.append(edit)
        return edits

    def inverse(self) -> "StandInTable":
        return StandInTable(
            words={new: old for old, new in self.words.items()},
            numbers={new: old for old, new in self.numbers.items()},
            days={(new, year): old for (old, year), new in self.days.items()},
            phrases=frozenset(edited(old, sorted(self._inside(old, 0))) for old in self.phrases),
        )

    def set_phrases(self, phrases: Iterable[str]) -> None:
        self.phrases = frozenset(phrases)
        self.__dict__.pop("_automaton", None)

    @cached_property
    def _automaton(self) -> ahocorasick.Automaton:
        automaton = ahocorasick.Automaton()
        for phrase in self.phrases:
            automaton.add_word(phrase, len(phrase))
        automaton.make_automaton()
        return automaton

    def _phrases_in(self, text: str, plain: str) -> Iterator[tuple[int, int]]:
        for last, length in self._automaton.iter(lowered(text)) if self.phrases else ():
            start, end = last + 1 - length, last + 1
            if _is_whole(plain, start, end) and not _is_everyday_word(plain, start, end):
                yield start, end

    def _inside(self, value: str, offset: int) -> Iterator[Edit]:
        plain = without_escapes(value)
        edits = [edit for run in runs(plain) for edit in self._number_edits(plain, run, 1)]
        for word in WORD.finditer(value):
            if new := self.words.get(word_key(word[0])):
                edits.append(Edit(*word.span(), cased_like(word[0], new)))
        for start, end, new in edits:
            yield Edit(start + offset, end + offset, new)

    def _recurring_numbers(self, text: str) -> Iterator[Edit]:
        if self.numbers and may_hold(text, MIN_RECURRING_DIGITS):
            for run in runs(text):
                yield from self._number_edits(text, run, MIN_RECURRING_DIGITS)

    def _number_edits(self, text: str, run: list[Group], shortest: int) -> Iterator[Edit]:
        position = 0
        while position < len(run):
            groups = run[position : position + MAX_DIGITS]
            if position == 0 and joined(run) in self.numbers:
                groups = run
            while groups and joined(groups) not in self.numbers:
                groups.pop()
            digits = joined(groups)
            if len(digits) >= shortest and (shortest == 1 or not _is_quantity(text, groups)):
                yield from _respelled(text, groups, self.numbers[digits])
                position += len(groups) - 1
            position += 1

    def _day_edits(self, text: str) -> Iterator[Edit]:
        for date in dates(text) if self.days else ():
            if day := self.days.get((date.day, date.year)):
                yield from date.moved_to(day)


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]


def lowered(text: str) -> str:
    return text.replace("İ", "I").lower()  # The one letter whose lower case is longer.


def word_key(word: str) -> str:
    r"""One key for "José", "JOSÉ" and JSON's "Jos\u00e9"."""
    return lowered(ESCAPED_LETTER.sub(lambda match: chr(int(match[1], 16)), word))


def _respelled(text: str, groups: list[Group], digits: str) -> Iterator[Edit]:
    for group in groups:
        size = len(digits) if group is groups[-1] else len(group.digits)
        new, digits = digits[:size], digits[size:]
        if group.spoken:
            words = " ".join(ONES[int(digit)] for digit in new)
            new = cased_like(text[group.start : group.end], words)
        yield Edit(group.start, group.end, new)


def _is_quantity(text: str, groups: list[Group]) -> bool:
    """A price or a year that happens to equal a card's last four must still add up."""
    start, end = groups[0].start, groups[-1].end
    return bool(
        YEAR.fullmatch(text, start, end)
        or AMOUNT_BEFORE.search(text, max(0, start - 30), start)
        or AMOUNT_AFTER.match(text, end)
    )


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether neither end cuts through a word or a number."""
    for inner, outer in (
        (text[start], text[start - 1 : start]),
        (text[end - 1], text[end : end + 1]),
    ):
        if (inner.isalpha() and outer.isalpha()) or (inner.isdigit() and outer.isdigit()):
            return False
    return True


def _is_everyday_word(text: str, start: int, end: int) -> bool:
    """True of "I will", "Will you" and "May 5", and false of "Thank you, Will"."""
    word = text[start:end]
    if word.lower() not in ALSO_WORDS:
        return False
    opens_sentence = text[max(0, start - 3) : start].rstrip()[-1:] in ("", ".", "!", "?")
    if opens_sentence and text[end : end + 1] == " ":
        return True
    return word.islower() or text[end : end + 2].strip().isdigit()
