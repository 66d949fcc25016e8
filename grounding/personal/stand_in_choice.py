"""Chooses a stand-in for each piece: never one that is in use, or that the texts hold."""

import hashlib
import random
import string
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

from grounding.personal.dates import dates
from grounding.personal.digits import ENGLISH, REPEATS, Group, joined, runs
from grounding.personal.json_text import without_escapes
from grounding.personal.pieces import DetailKind, Piece
from grounding.personal.stand_in_table import WORD, StandInTable, lowered, word_key
from grounding.personal.words import IMPERSONAL, STAND_IN_NAMES, TITLES

TRIES = 30
"""After this many clashes a stand-in may be one character longer than its original."""
SHARED_ENDING = 4
NUMBER_KINDS = (DetailKind.CARD, DetailKind.SSN, DetailKind.SECURITY_CODE, DetailKind.PHONE)
NAMES_BY_LENGTH = {
    length: [name for name in STAND_IN_NAMES if len(name) == length] for length in range(2, 10)
}


class Chooser:
    def __init__(self, texts: Sequence[str]) -> None:
        self.table = StandInTable()
        self._texts = texts
        self._taken: set[str] = set()

    def add(self, pieces: Sequence[Piece]) -> None:
        numbers = {
            joined(run)
            for piece in pieces
            if piece.kind != DetailKind.BIRTH_DATE
            for run in _runs(piece)
        }
        words = {word for piece in pieces for word in _personal_words(piece)}
        self._taken |= numbers | words
        # Short before long, so that a card can end in the stand-in of its "last four".
        for number in sorted(numbers - self.table.numbers.keys(), key=lambda n: (len(n), n)):
            self.table.numbers[number] = self._first_free(self._numbers_like(number))
        for word in sorted(words - self.table.words.keys()):
            self.table.words[word] = self._first_free(self._words_like(word))
        self._add_days([piece for piece in pieces if piece.kind == DetailKind.BIRTH_DATE])
        phrases = {phrase for piece in pieces for phrase in _phrases(piece)}
        if not phrases <= self.table.phrases:
            self.table.set_phrases(self.table.phrases | phrases)

    @cached_property
    def _everything(self) -> str:
        return "\n".join(self._texts).lower()

    @cached_property
    def _random(self) -> random.Random:
        # Seeded by all the texts, so that no one can recompute a stand-in from a guess alone.
        return random.Random(hashlib.sha256(self._everything.encode(errors="replace")).digest())

    def _first_free(self, candidates: Iterator[str]) -> str:
        for candidate in candidates:
            in_texts = len(candidate) > 2 and candidate in self._everything
            if candidate not in self._taken and not in_texts:
                break
        self._taken.add(candidate)
        return candidate

    def _numbers_like(self, number: str) -> Iterator[str]:
        known = self.table.numbers
        endings = (number[cut:] for cut in range(1, min(len(number) - SHARED_ENDING, 20) + 1))
        ending = next((ending for ending in endings if ending in known), "")
        if len(number) == 11 and number[0] == "1" and ending == number[1:]:
            yield "1" + known[ending]  # The same phone, with its country code.
        for attempt in count():
            length = len(number) - len(ending) + attempt // TRIES
            # No leading zero: the number may stand bare in JSON.
            digits = self._random.choices("23456789") + self._random.choices(
                string.digits, k=length
            )
            yield "".join(digits[:length]) + known.get(ending, "")

    def _words_like(self, word: str) -> Iterator[str]:
        names = NAMES_BY_LENGTH.get(len(word), [])
        yield from self._random.sample(names, min(len(names), 5))
        for attempt in count():
            places = range(len(word) + attempt // TRIES)
            made_up = "".join(
                self._random.choice("aeiou" if n % 2 else "bdfgklmrvz") for n in places
            )
            if made_up not in IMPERSONAL:
                yield made_up

    def _add_days(self, pieces: Sequence[Piece]) -> None:
        days = self.table.days
        found = sorted({(date.day, date.year) for piece in pieces for date in dates(piece.text)})
        if all(birth in days for birth in found):
            return
        taken = {date.day for date in dates(self._everything)} | {day for day, _ in found}
        every = [(month, day) for month in range(1, 13) for day in range(1, 29)]
        for old, year in found:
            same_day = next((new for (day, _), new in days.items() if day == old), None)
            used = taken | set(days.values())
            free = [day for day in every if day not in used] or [d for d in every if d != old]
            # Past the 12th, a day cannot be read as a month.
            free = [day for day in free if day[1] > 12] or free
            days.setdefault((old, year), same_day or self._random.choice(free))


def _runs(piece: Piece) -> Iterator[list[Group]]:
    return runs(without_escapes(piece.text))


def _personal_words(piece: Piece) -> Iterator[str]:
    if piece.kind in NUMBER_KINDS or piece.kind == DetailKind.BIRTH_DATE:
        return
    for word in map(word_key, WORD.findall(piece.text)):
        is_number = word in ENGLISH or word in REPEATS
        if not is_number and word not in (TITLES if piece.kind == DetailKind.NAME else IMPERSONAL):
            yield word


def _phrases(piece: Piece) -> Iterator[str]:
    """What to look for in other places: the whole value, and each word of a name."""
    if piece.kind in NUMBER_KINDS or piece.kind == DetailKind.BIRTH_DATE:
        return
    if not piece.text.isdigit():
        yield lowered(piece.text)
    if piece.kind == DetailKind.NAME:
        for word in WORD.findall(piece.text):
            if len(word) > 1:
                yield from (lowered(word), word_key(word))
