"""The days of the week for which a time is given, in a source or in the agent's words."""

import re
from collections.abc import Sequence
from itertools import pairwise

from grounding.facts.fact import Fact, FactKind

Days = frozenset[int]
"""From 0 for Monday. Empty where the text does not say, or leaves it in doubt."""

NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
DAYS = re.compile(
    rf"\b(?:(?P<first>{_DAY})(?:(?: ?[-–—] ?| (?:to|through|thru) )(?P<last>{_DAY}))?"
    r"|(?P<weekdays>weekdays?)|(?P<weekend>weekends?)|daily|every ?day|(?:7|seven) days a week)\b",
    re.IGNORECASE,
)
LISTED = re.compile(r"[ ,/&]*(?:(?:and|or|to|until|till|through|[-–—]) ?)?", re.IGNORECASE)
SENTENCE = re.compile(r"(?:[^.!?\n]|(?<=[ap])\.(?=m)|(?<=\.m)\.|\.(?=\d))+", re.IGNORECASE)
EXCEPTION = re.compile(r"\b(?:except|most|some|other|var(?:y|ies|ying))\b", re.IGNORECASE)


def days_named(name: str) -> Days:
    """By a field's name, such as `Saturday` or `mon_to_fri_hours`."""
    found = list(DAYS.finditer(name.replace("_", " ")))
    return _days(found[0]) if len(found) == 1 else Days()


def days_of_times(text: str, facts: Sequence[Fact]) -> dict[int, Days]:
    """By each time's start. Only where days and times take turns, so that they pair off."""
    times = [fact for fact in facts if fact.kind == FactKind.TIME]
    found: dict[int, Days] = {}
    for sentence in SENTENCE.finditer(text) if times and DAYS.search(text) else ():
        start, end = sentence.span()
        own = [(t.start, t.end, Days()) for t in times if start <= t.start < end]
        named = [(*each.span(), _days(each)) for each in DAYS.finditer(text, start, end)]
        groups = _lists(text, sorted(own + named, key=lambda item: item[0]))
        pairs = list(zip(groups[::2], groups[1::2], strict=False))
        paired = not len(groups) % 2 and all(bool(a[1]) != bool(b[1]) for a, b in pairs)
        if paired and not EXCEPTION.search(sentence[0]):
            given = [one[1] | other[1] for one, other in pairs]
            for (one, other), days in zip(pairs, given, strict=True):
                # "Daily 9 to 5, and until 8 on Fridays": the narrower statement has the last word.
                days = days.difference(*(rival for rival in given if len(rival) < len(days)))
                found |= dict.fromkeys(other[0] if one[1] else one[0], days)
    return found


def _lists(text: str, items: list[tuple[int, int, Days]]) -> list[tuple[list[int], Days]]:
    """Joins neighbours of one kind, as "Friday and Saturday" or "9 to 5"."""
    groups: list[tuple[list[int], Days]] = []
    for (_, end, before), (start, _, days) in pairwise([(0, 0, Days()), *items]):
        if groups and bool(before) == bool(days) and LISTED.fullmatch(text, end, start):
            groups[-1] = [*groups[-1][0], start], groups[-1][1] | days
        else:
            groups.append(([start], days))
    return groups


def _days(said: re.Match[str]) -> Days:
    if not said["first"]:
        return Days(range(5) if said["weekdays"] else (5, 6) if said["weekend"] else range(7))
    first, last = (NAMES.index((said[end] or said[1])[:3].lower()) for end in ("first", "last"))
    return Days(day % 7 for day in range(first, first + (last - first) % 7 + 1))
