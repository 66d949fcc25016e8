"""What the audit knows of English. None of it belongs to one trade."""

import re

from grounding.text.words import stem

_GENRE_WORDS = """
about additional answers article asked basics common conditions detail details explained faq faqs
frequently general getting glance good guide guidelines handbook help how important info information
internal introduction key know manual more note notes other overview policies policy prompt
questions quick reference reminder reminders rules started summary terms tip tips troubleshooting
understanding update updated updates welcome"""
GENRE_WORDS = frozenset(_GENRE_WORDS.split())
"""Words that say what kind of text this is, and nothing of what it is about."""

_LIGHT_WORDS = """
able amount applicable apply apiece avoid become bring caller come confirm current customer eligible
enjoy ensure expect give go hold include incur keep make need offer people provide put
receive remember review say see set sorry standard stay subject take tell time total typical
typically use usually value verify want way work"""
LIGHT_STEMS = frozenset(map(stem, [*GENRE_WORDS, *_LIGHT_WORDS.split()]))
"""Words that one writer puts in and another leaves out."""

PRICE = "price"
PRICE_STEMS = frozenset(map(stem, ["price", "fee", "cost", "charge", "surcharge"]))


def _sides(*sides: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"\b(?:{words})\b") for words in sides]


def _per(unit: str, adverb: str) -> str:
    marks = r"(?:per|an?|each|every|one|single|same)(?: calendar| business| rolling)?"
    return rf"{marks}[ -](?:{unit})|(?<=/)(?:{unit})|{adverb}"


PERIODS = _sides(
    *(_per(unit, f"{unit}ly") for unit in ("hour", "week", "month", "quarter")),
    _per("day|night", "daily|nightly"),
    _per("year|annum", "yearly|annual(?:ly)?"),
)
BOUNDS = _sides(
    r"up to|at most|max(?:imums?)?|limit(?:s|ed)?|cap(?:s|ped)?|ceiling|largest"
    r"|as (?:many|much) as|(?:no|not|cannot|never)(?: [a-z]+){0,2} (?:more than|exceed)",
    r"at least|min(?:imums?)?|(?:no|not) (?:less|fewer) than|or (?:more|older|higher|above)"
    r"|start(?:s|ing)? (?:at|from)|smallest|as (?:low|little) as",
)
OPPOSITES = [
    _sides(r"in-\w+|\w+-in|in(?:side|coming|bound)", r"out-\w+|\w+-out|out(?:side|going|bound)"),
    _sides("domestic(?:ally)?|local", "international(?:ly)?|foreign|abroad|overseas"),
    _sides("opens?|starts?|begins?", "closes?|ends?|shuts?|finish(?:es)?"),
    _sides("before|prior to|in advance|early", "after|afterwards|late"),
    _sides("weekdays?", "weekends?|saturdays?|sundays?", "holidays?"),
    _sides("first|1st", "second|2nd", "third|3rd", "subsequent"),
    _sides("child(?:ren)?|kids?|minors?", "adults?", "seniors?"),
]
"""Within each, two statements that take different sides are about different things."""
