"""Where quoted words stand in a turn. A place is `(start, end)` in code points."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import fuzz

Place = tuple[int, int]

INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z\d])[A-Za-z\d]|(?<=\d)[.,]\d|(?<=\d[.,])\d")
WORD = re.compile(r"\w+(?:['’]\w+)*")
MAX_PLACES = 100
MAX_RETYPED = 5_000
"""Characters. Looking for words that were typed otherwise takes time in the square of this."""


@lru_cache(maxsize=256)
def plain(text: str) -> str:
    """The words alone, in lower case, with a space at each end so that `in` finds whole ones."""
    words = re.findall(r"\w+", re.sub("['’]", "", text.casefold()))
    return f" {' '.join(words)} "


def places_of(quote: str, text: str, start: int | None = None) -> list[Place]:
    """Every place that the quote could mean. It is whole words, so "$4" is not found in "$40"."""
    if start is not None and quote.strip() and text.startswith(quote, start):
        return [(start, start + len(quote))]
    if exact := _whole(re.escape(quote.strip()), text):
        return exact
    # People retype quotes, with their own case and punctuation.
    words = (re.sub("['’]", "['’]?", word) for word in WORD.findall(quote[:MAX_RETYPED]))
    return _whole("(?i)" + r"\W+".join(words), text) if WORD.search(quote[:MAX_RETYPED]) else []


def closest_place(words: str, text: str, at_least: float) -> Place | None:
    """For words that another hearing of the speech wrote otherwise. `at_least` is out of 100."""
    if len(text) > MAX_RETYPED:
        return None
    found = fuzz.partial_ratio_alignment(words[:MAX_RETYPED], text, score_cutoff=at_least)
    return (found.dest_start, found.dest_end) if found and words else None


def overlap(place: Place, other: Place) -> bool:
    return place[0] < other[1] and other[0] < place[1]


def merged(places: Iterable[Place]) -> list[Place]:
    """In order, with those that overlap made one."""
    joined: list[Place] = []
    for start, end in sorted(places):
        if joined and start < joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _whole(pattern: str, text: str) -> list[Place]:
    places: list[Place] = []
    for found in re.finditer(pattern, text) if pattern else ():
        if not any(INSIDE_A_WORD.match(text, at) for at in found.span()):
            places.append(found.span())
            if len(places) == MAX_PLACES:
                break
    return places
