"""One plain spelling of a text, and a quick way to pick rare words out of it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

MAX_REMEMBERED, MAX_REMEMBERED_LENGTH = 100_000, 60

NOT_ASCII = re.compile(r"[^\x00-\x7f]")
WORD = re.compile(r"[^\W\d_]+")
SAME_AS = {"’": "'", "…": ",", "。": ".", "？": "?", "•": "x", "●": "x", "−": "-"}
SAME_AS |= {digit: str(value) for value, digit in enumerate("零一二三四五六七八九")}
_ONLY_LETTERS = bytes(b if b > 127 or chr(b).isalpha() else ord(" ") for b in range(256))

Meaning = TypeVar("Meaning")


def fold(text: str) -> str:
    """In lower case, with ASCII digits and punctuation. Every character keeps its place."""
    if not text.isascii():
        text = NOT_ASCII.sub(lambda match: _folded(match[0]), text)
    return text.lower()


@lru_cache(maxsize=MAX_REMEMBERED)
def _folded(character: str) -> str:
    category = unicodedata.category(character)
    if character in SAME_AS:
        return SAME_AS[character]
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category[0] == "L":
        return character.lower()[0]
    return {"Pd": "-", "Sc": "$"}.get(category, " ")


def words_of(folded: str) -> list[str]:
    return folded.encode().translate(_ONLY_LETTERS).decode().split()


class Sieve(Generic[Meaning]):
    """Looks each word up once. A text of words that meant nothing before costs one set test."""

    def __init__(self, look_up: Callable[[list[str]], dict[str, Meaning]]) -> None:
        self._look_up = look_up
        self._plain: set[str] = set()
        self._meanings: dict[str, Meaning] = {}

    def __call__(self, words: Sequence[str]) -> dict[str, Meaning]:
        if self._plain.issuperset(words):
            return {}
        found, unseen = {}, []
        for word in set(words).difference(self._plain):
            if (meaning := self._meanings.get(word)) is not None:
                found[word] = meaning
            else:
                unseen.append(word)
        if unseen:
            if len(self._plain) + len(self._meanings) > MAX_REMEMBERED:
                self._plain, self._meanings = set(), {}
            found |= self._look_up(unseen)
            for word in unseen:
                if len(word) > MAX_REMEMBERED_LENGTH:
                    continue
                if word in found:
                    self._meanings[word] = found[word]
                else:
                    self._plain.add(word)
        return found
