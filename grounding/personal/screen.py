"""A glance at a text, to tell whether it is worth reading for secrets. Ingest runs on this."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from grounding.personal import cues
from grounding.personal.cards import CARD_LENGTHS, SSN_LENGTH, TELLING_DIGITS
from grounding.personal.digits import SHAPES, spoken_digits
from grounding.personal.numbers import UNIT
from grounding.personal.plain_text import Sieve, fold, words_of

CHARACTERS_A_DIGIT = 10
"""A text with fewer characters than this to a digit may be one part of a dictation."""
SHORT_TEXT = 10
SPOKEN_GAP, WRITTEN_GAP = 14, 3
"""How many words apart the parts of one number may be."""
CUE_REACH = 50
SSN_SHAPES = ("000-00-0000", "000 00 0000", "000.00.0000")
WAITS = ("moment", "sec", "second", "minute", "more", "of")
NAMES = (cues.Topic.ID, cues.Topic.DETAIL)

# With every digit a 0, a text has few distinct words, and each need be weighed only once.
SHAPE = re.sub(rb"[^\w$*.,:\x80-\xff-]", b" ", SHAPES.lower())
NO_PART = re.compile(r"\$[0.,]+|0000-00-00|(?<!0)00?:00[0:.+-]*|(?<![0.])0+\.00?(?![0.])")
IN_A_CODE = re.compile(r"[a-hjkmnp-wyz][_-]?0{1,8}(?!0)|(?<!0)0{1,8}[a-hjkmnp-wyz]")


class Glance(NamedTuple):
    names_secret: bool = False
    """Or it holds a mask, or what may be a social security number."""
    mentions: bool = False
    """It speaks of a card, or of something social."""
    longest: int = 0
    """The most digits that stand close together."""
    dense: int = 0
    """Its digits, if it is little else."""


NOTHING = Glance()


class _Weight(NamedTuple):
    digits: int
    stem: bool
    mention: bool


def _weigh(shapes: list[str]) -> dict[str, _Weight]:
    weights = {}
    for shape in shapes:
        words = words_of(shape)
        stem = "****" in shape or any(map(cues.STEM.search, words))
        if "0" in shape:
            bare = IN_A_CODE.sub("", NO_PART.sub("", shape))
            digits = sum(map(bare.count, "0" if bare.strip("0oli.,:-") else "0oli"))
        else:
            digits = spoken_digits(words)
        if digits or stem:
            weights[shape] = _Weight(digits, stem, any(map(cues.MENTION.search, words)))
    return weights


def _is_break(shape: str) -> bool:
    """A unit, another thing's name, or the colon after a JSON key: no dictation runs over one."""
    word = shape.rstrip(".,")
    cue = next(cues.cues(word), None) if word.isalpha() else None
    return (
        shape == ":"
        or (bool(UNIT.fullmatch(word)) and word not in WAITS)
        or bool(cue and cue.topic in NAMES)
    )


_weights = Sieve(_weigh)
_breaks = Sieve(lambda shapes: dict.fromkeys(filter(_is_break, shapes), True))


def glance(text: str, spoken: bool = False) -> Glance:
    shape = (text if text.isascii() else fold(text)).encode().translate(SHAPE).decode()
    words = shape.split()
    if not (weights := _weights(words)):
        return NOTHING
    total = stretch = longest = last = 0
    for place in [place for place, word in enumerate(words) if word in weights]:
        if digits := weights[words[place]].digits:
            goes_on = place - last <= (SPOKEN_GAP if spoken else WRITTEN_GAP)
            goes_on = goes_on and not (stretch and _breaks(words[last + 1 : place]))
            stretch, last = stretch * goes_on + digits, place
            total, longest = total + digits, max(longest, stretch)
    stems = [word for word, weight in weights.items() if weight.stem]
    is_ssn = longest >= SSN_LENGTH and (
        longest == total == SSN_LENGTH or any(map(shape.__contains__, SSN_SHAPES))
    )
    folded = fold(text) if stems else ""
    return Glance(
        is_ssn or any(_names_secret(folded, shape, stem) for stem in stems),
        any(weights[stem].mention for stem in stems),
        longest,
        longest if len(text) <= longest * CHARACTERS_A_DIGIT + SHORT_TEXT else 0,
    )


def worth_reading(glances: Sequence[Glance]) -> list[bool]:
    """For each text of a conversation."""
    is_wary = any(each.mentions or each.names_secret for each in glances)
    enough = TELLING_DIGITS if is_wary else min(CARD_LENGTHS)
    adds_up = sum(each.dense for each in glances) >= TELLING_DIGITS
    return [
        each.names_secret or each.longest >= enough or (adds_up and each.dense > 0)
        for each in glances
    ]


def _names_secret(folded: str, shape: str, stem: str) -> bool:
    if "****" in stem:
        return True
    at = shape.find(stem)
    while at >= 0:
        end = at + len(stem)
        if folded[end : end + 2] == '":' and not cues.MENTION.search(stem):
            return True  # A key, such as "userSsn".
        if cues.FIRM.search(folded[max(0, at - CUE_REACH) : end + CUE_REACH].replace("_", " ")):
            return True
        at = shape.find(stem, end)
    return False
