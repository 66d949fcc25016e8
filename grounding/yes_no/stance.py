"""Whether a sentence affirms a thing or denies it, where its wording leaves no doubt.

Naming a thing does not affirm it: "Pets must stay at home". So each word is given a letter for
its part, and only a few known shapes of those letters count. Any other wording is "can't tell".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from grounding.text.assertions import put_forward
from grounding.text.words import FUNCTION_WORDS, stem, words

_PARTS = {
    "N": "no not non never without cannot neither nor unable against except",
    "Y": "has have with offer offers offered feature features provide provides provided serves "
    "allow allows allowed permit permits permitted accept accepts accepted welcome welcomes "
    "available enabled able friendly fine ok okay enjoy bring take use get booked",
    "G": "include includes included including free complimentary",  # Yes, and at no charge.
    "D": "prohibit prohibits prohibited forbid forbids forbidden ban bans banned barred "
    "prohibiting forbidding banning disallowed unavailable lack lacks",
    "B": "is are am be been was were",
    "m": "must can may should shall will",
    "h": "would could might wish only once when another other",  # True of something else.
    "d": "a an the your our its any some",
    "a": "also always all still both very indeed more than",
    "t": "to",
    "o": "or",
    ",": ", and",
    "i": "in",
    "f": "regarding concerning near along",
}
PARTS = {word: letter for letter, listed in _PARTS.items() for word in listed.split()}
"""T is a word of the thing itself, f another function word, and w any other word."""

_THING = "T(?:[fidtBNa]{0,3}T)*"
_OTHER = "d?[wa]{1,3}"
_ALONE = "(?![wBmhN])"  # Not "a pet policy", and not "a gym, and pets must stay outside".
SHAPES = [
    re.compile(shape)
    for shape in (
        # "No pets are allowed", "Pets and children won't be welcome", "pet-friendly"
        rf"N?{_THING}(?:[,o]+{_OTHER}){{0,3}}(?:[mN]{{0,2}}B[Na]{{0,2}})?[YGD](?![dwT])",
        # "It doesn't have a gym or a pool", "Feel free to bring your pets"
        rf"(?<!t)(?:[Na]{{0,2}}B?a?[YGD]t)?[Na]{{0,2}}[YGD]N?(?:{_OTHER}[,o]+){{0,6}}"
        rf"d?[wa]{{0,2}}G?{_THING}{_ALONE}",
        # "It is fully refundable", "There is a heated pool", "no pets", "your free breakfast"
        rf"(?:B[Na]{{0,2}}(?:(?:d|(?<=N))(?:{_OTHER}[,o]+){{0,6}}d?w?|i)?|N|G){_THING}{_ALONE}",
        # "A deposit is not required"
        rf"N?T+B[Na]{{0,2}}T+{_ALONE}",
    )
]
CONTRACTIONS = [
    (re.compile(contraction, re.IGNORECASE), full)
    for contraction, full in {
        r"\b(?:can't|won't)": "will not",
        "n't": " not",
        r"(?<=\w)'(?:re|m)\b|(?:(?<=\bit)|(?<=that)|(?<=here))'s": " is",
        "'ve": " have",
        r"\bha(?:ve|s) to\b": "must",
    }.items()
]
MAX_WORDS = 200
"""Of one statement. The shapes take quadratic time, and none is this long."""
THOUGHT = re.compile(r"[;:]| ?[—–] ?| - |\b(?:but|though|although|while|however|so)\b", re.I)
SUPPOSED = re.compile(r"\b(?:if|whether|unless)\b[^,;]*", re.IGNORECASE)


@dataclass(frozen=True)
class Thing:
    """What a yes-or-no field is about. Of `pets_allowed`, an answer need only name pets."""

    stems: frozenset[str]
    at_no_charge: bool
    """As `breakfast_included`, which breakfast on sale does not contradict."""

    @classmethod
    def of(cls, key: str) -> tuple[Self, bool]:
        """And whether the field's name denies it, as `non_refundable` does."""
        named = words(key)
        letters = [_letter(word) for word in named]
        if named[1:] and named[-1] == "free":  # As "gluten_free".
            letters[-1] = "w"
        stems = (stem(word) for word, part in zip(named, letters, strict=True) if part in "wa")
        return cls(frozenset(stems), "G" in letters), _denies("".join(letters))


def statements(sentence: str) -> Iterator[list[str]]:
    """The words of each part that is put forward as true, which a condition is not."""
    text = sentence.replace("’", "'")
    for contraction, full in CONTRACTIONS:
        text = contraction.sub(full, text)
    for part in THOUGHT.split(text):
        if part.rstrip().endswith("?"):
            part = put_forward(part.strip())
        pieces = re.split("(,)", SUPPOSED.sub("", part))
        said = [word for piece in pieces for word in ([","] if piece == "," else words(piece))]
        yield from (said[start : start + MAX_WORDS] for start in range(0, len(said), MAX_WORDS))


def takes_for_granted(statement: list[str], stems: frozenset[str]) -> bool:
    """Whether it names the thing with no denial before it or in its clause."""
    named = stems <= set(map(stem, statement))
    return named and not re.search("[ND].*T|T[^,]*[ND]", _letters(statement, stems))


def stance(statement: list[str], thing: Thing) -> bool | None:
    """True if the statement affirms the thing, false if it denies it."""
    letters = _letters(statement, thing.stems)
    for shape in SHAPES:
        for found in shape.finditer(letters):
            if not thing.stems <= set(map(stem, statement[found.start() : found.end()])):
                continue
            if re.search("[NDh][^,]*$", letters[: found.start()]):
                return None  # "I don't think that pets are allowed."
            affirms, costless = not _denies(found[0]), "G" in found[0].rpartition("t")[2]
            if affirms:  # "We serve breakfast" does not say that it is free.
                return True if costless or not thing.at_no_charge else None
            # Neither "parking is not free" nor "there is no covered parking" says there is none.
            narrower = costless > thing.at_no_charge or "wT" in letters[: found.end()]
            return None if narrower else False
    return None


def _letters(statement: list[str], stems: frozenset[str]) -> str:
    letters = [" "]
    for before, word in pairwise(["", *statement]):
        letter = "T" if stem(word) in stems else _letter(word)
        if letters[-1] == "T" and letter != "T":
            if word == "free":  # "Pet-free"
                letter = "D"
            elif letter == "w" and before.endswith(("able", "ible")):  # "A refundable room"
                letter = "f"
        letters.append(letter)
    return "".join(letters[1:])


def _letter(word: str) -> str:
    if word in PARTS:
        return PARTS[word]
    return "a" if word.endswith("ly") else "f" if word in FUNCTION_WORDS else "w"


def _denies(letters: str) -> bool:
    return bool((letters.count("N") + letters.count("D")) % 2)
