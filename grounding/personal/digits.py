"""Reads runs of digits, typed ("4111-1111") or spoken ("forty one, double one", "cuatro uno")."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from text_to_num import Token, find_numbers, text2num

from grounding.personal.plain_text import WORD, Sieve, fold, words_of

LANGUAGES = ("en", "es", "fr", "de", "pt", "it", "nl")
ONES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
ENGLISH = (
    *("oh", *ONES, "ten", "eleven", "twelve", "hundred", "thousand"),
    *(f"{stem}teen" for stem in ("thir", "four", "fif", "six", "seven", "eigh", "nine")),
    *(f"{stem}ty" for stem in ("twen", "thir", "for", "fif", "six", "seven", "eigh", "nine")),
)
"""For patterns, which cannot ask the library."""
REPEATS = {"double": 2, "triple": 3, "treble": 3, "doble": 2}
# What people say, and transcribers write, that the library knows by another spelling.
SPELLINGS = {
    "oh": "zero",
    "o": "zero",
    "meia": "seis",
    "fuenf": "fünf",
    "funf": "fünf",
    "één": "een",
    "veintidos": "veintidós",
    "veintitres": "veintitrés",
    "veintiseis": "veintiséis",
}
ANDS = frozenset({"and", "y", "et", "e", "und", "en"})
# The library also takes plurals, and the stems of ordinals.
NOT_SAID = frozenset({"hundreds", "thousands", "miles", "second", "non", "prim", "quart", "quint"})
# Numbers in one language and everyday words in another. Alone, they show no language.
FALSE_FRIENDS = frozenset(
    "once due um uma un una une ein een cent cents centos null seize sept elf mil otto meia".split()  # noqa: SIM905
)
MAX_WORD_LENGTH = 60
MILLION = 1_000_000
"""Whoever says it is giving an amount."""

TYPED = re.compile(r"(?=[0-9oli])(?:(?<![a-z0-9])(?=[oli]*+[0-9])[0-9oli]{3,}+(?![a-z])|[0-9]+)")
LOOKALIKES = str.maketrans("oli", "011")
_PAUSE = r"[\s,.()-]"
GAP = re.compile(rf"{_PAUSE}{{1,6}}(?:(?:uh|um|er|dash|hyphen){_PAUSE}{{1,6}}){{0,2}}")
SHAPES = bytes(ord("0") if chr(byte) in "0123456789" else byte for byte in range(256))
SEPARATORS = b" \t\r\n,.()-/_|;"

Values = dict[str, str]
"""A word's digits in each language that has it."""


class Group(NamedTuple):
    """Digits written or said as one: "4111", "four", "forty one" or "double one"."""

    start: int
    end: int
    digits: str
    spoken: bool


@dataclass
class _Word(Token):
    word: str
    start: int
    end: int

    def text(self) -> str:
        return SPELLINGS.get(self.word, self.word)


def _look_up(words: list[str]) -> dict[str, Values]:
    found: dict[str, Values] = {}
    for word in words:
        for language in LANGUAGES if len(word) <= MAX_WORD_LENGTH and word not in NOT_SAID else ():
            with suppress(ValueError):
                if (value := text2num(SPELLINGS.get(word, word), language)) < MILLION:
                    found.setdefault(word, {})[language] = str(value)
    return found


number_words = Sieve(_look_up)


def runs(text: str) -> Iterator[list[Group]]:
    """Each stretch of groups with nothing but pauses between them."""
    folded = fold(text)
    run: list[Group] = []
    for group in groups(folded):
        if run and not GAP.fullmatch(folded, run[-1].end, group.start):
            yield run
            run = []
        run.append(group)
    if run:
        yield run


def groups(folded: str) -> list[Group]:
    found = [Group(*m.span(), m[0].translate(LOOKALIKES), False) for m in TYPED.finditer(folded)]
    if values := number_words(words_of(folded)):
        found = list(_without_interjections(folded, sorted([*found, *_spoken(folded, values)])))
    return found


def joined(groups: Sequence[Group]) -> str:
    return "".join([group.digits for group in groups])


def spoken_digits(words: Sequence[str]) -> int:
    """At least as many digits as these words can say."""
    values = number_words(words)
    said = (max(map(len, values[word].values())) for word in words if word in values)
    return (sum(said) if values else 0) + sum(REPEATS.get(word, 1) - 1 for word in words)


def may_hold(text: str, length: int) -> bool:
    """False when no run can have `length` digits. This spares most texts the cost of `runs`."""
    folded = fold(text)
    shape = folded.encode().translate(SHAPES, SEPARATORS)
    if b"0" * length in shape:
        return True
    words = words_of(folded)
    return bool(number_words(words)) and spoken_digits(words) + shape.count(b"0") >= length


def _spoken(folded: str, values: dict[str, Values]) -> Iterator[Group]:
    phrases: list[list[_Word]] = []
    for match in WORD.finditer(folded):
        if match[0] in values or match[0] in REPEATS or match[0] in ANDS:
            start, end = match.span()
            if folded[start - 1 : start].isdigit() or folded[end : end + 1].isdigit():
                continue  # Such as the "o" of "4o12".
            if not phrases or folded[phrases[-1][-1].end : start] not in (" ", "-"):
                phrases.append([])
            phrases[-1].append(_Word(match[0], start, end))
    language = _language(folded, phrases, values)
    for phrase in phrases:
        yield from _in_phrase(phrase, values, language)


def _language(folded: str, phrases: list[list[_Word]], values: dict[str, Values]) -> str:
    """The language, besides English, in which the text says its numbers."""
    foreign = {word for word, by_language in values.items() if "en" not in by_language}
    shown = list(foreign - FALSE_FRIENDS)
    for phrase in phrases if not shown else ():
        said = [each.word for each in phrase if each.word in foreign]
        alone = len(folded) <= phrase[-1].end - phrase[0].start + 1
        if len(said) + alone >= (3 if "um" in said else 2):
            shown += said
    votes = Counter(language for word in shown for language in values[word])
    return max(LANGUAGES, key=votes.__getitem__)


def _in_phrase(phrase: list[_Word], values: dict[str, Values], language: str) -> Iterator[Group]:
    """The library reads compounds. A zero or a repeat is never part of one."""

    def digits(word: _Word) -> str:
        known = values.get(word.word, {})
        return known.get(language) or known.get("en", "")

    compound: list[_Word] = []
    for word in phrase:
        repeat = compound.pop() if compound and compound[-1].word in REPEATS else None
        if digits(word) == "0" or (repeat and digits(word)):
            yield from _compounds(compound, values, language)
            times = REPEATS[repeat.word] if repeat else 1
            yield Group((repeat or word).start, word.end, digits(word) * times, True)
            compound = []
        else:
            compound.append(word)
    yield from _compounds(compound, values, language)


def _compounds(words: list[_Word], values: dict[str, Values], language: str) -> Iterator[Group]:
    def spoken_in(word: _Word) -> str:
        is_foreign = language in values.get(word.word, ()) or word.word in ANDS - {"and"}
        return language if is_foreign else "en"

    for tongue, same in groupby(words, spoken_in):
        said = list(same)
        for number in find_numbers(said, tongue, 0):
            if number.text.isdecimal():
                yield Group(said[number.start].start, said[number.end - 1].end, number.text, True)


def _without_interjections(folded: str, found: list[Group]) -> Iterator[Group]:
    """An "oh" is a zero only after a digit, or straight before one."""
    gaps = [None, *(folded[left.end : right.start] for left, right in pairwise(found)), None]
    for group, before, after in zip(found, gaps, gaps[1:], strict=False):
        is_oh = folded[group.start : group.end] in ("oh", "o")
        if not is_oh or after in (" ", "-") or (before and GAP.fullmatch(before)):
            yield group
