"""Fits a long call into a model's window, keeping what bears on the sentence."""

import re
from collections.abc import Sequence

from grounding.facts.numerals import Numerals
from grounding.schema import Role
from grounding.text.words import relevance

GAP = "[…]"
PIECE = re.compile(r".{60,300}?(?:[.!?}\]],? |\n|$)|.{1,300}(?:\s|$)|.{1,300}", re.DOTALL)
TAG_CHARACTERS = 24

Spoken = tuple[Role, str]


def excerpt(text: str, sentence: str, room: int) -> str:
    """The text, or as many as fit of its pieces that bear most on the sentence, in order."""
    if len(text) <= room:
        return text
    pieces = PIECE.findall(text)
    kept = set()
    room -= len(GAP)
    for place in _by_relevance(pieces, sentence):
        if (size := len(pieces[place]) + len(GAP)) <= room:
            kept.add(place)
            room -= size
    return "".join(
        piece if place in kept else GAP
        for place, piece in enumerate(pieces)
        if place in kept or place == 0 or place - 1 in kept
    )


def fit_turns(turns: Sequence[Spoken], sentence: str, room: int) -> list[Spoken | None]:
    """The latest turns in half of the room, then the most relevant. `None` marks a gap."""
    if sum(len(text) + TAG_CHARACTERS for _, text in turns) <= room:
        return list(turns)
    kept: dict[int, str] = {}
    longest, half = room // 3, room // 2

    def keep(place: int, most: int) -> int:
        kept[place] = excerpt(turns[place][1], sentence, most - TAG_CHARACTERS)
        return len(kept[place]) + TAG_CHARACTERS

    for place in reversed(range(len(turns))):
        if room - min(len(turns[place][1]) + TAG_CHARACTERS, longest) < half:
            break
        room -= keep(place, longest)
    # The agent's own words are no evidence, so they come last.
    ranked = _by_relevance([text for _, text in turns], sentence)
    for place in sorted(ranked, key=lambda place: turns[place][0] == Role.AGENT):
        if place not in kept and room >= min(len(turns[place][1]), 300) + TAG_CHARACTERS:
            room -= keep(place, room)
    return [
        (role, kept[place]) if place in kept else None
        for place, (role, _) in enumerate(turns)
        if place in kept or place == 0 or place - 1 in kept
    ]


def _by_relevance(texts: Sequence[str], sentence: str) -> list[int]:
    scores = relevance(f"{sentence} {Numerals(sentence).text}", texts)
    return sorted(range(len(texts)), key=lambda place: -scores[place])
