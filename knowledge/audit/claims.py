"""Statements into claims: one value, and the words that say what it is the value of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from grounding.facts import FactKind
from grounding.text.words import FUNCTION_WORDS, stem, words
from knowledge.audit.malformed import MONEY_AS_TIME
from knowledge.audit.stance import STANCE, read_stance
from knowledge.audit.statements import Statement
from knowledge.audit.subjects import Name, Subjects
from knowledge.audit.values import CODE, Value, read_values
from knowledge.audit.vocabulary import BOUNDS, LIGHT_STEMS, OPPOSITES, PERIODS, PRICE, PRICE_STEMS

MAX_VALUES = 8
MARKS: dict[str, str] = {FactKind.MONEY: "$#", FactKind.PERCENT: "#%"}
CALENDAR = (FactKind.DATE, FactKind.WEEKDAY, CODE)
NAMING = (FactKind.DATE, FactKind.NUMBER)
NO_RULE = re.compile(
    r"\b(?:examples?(?!\.\w)|for instance|unlike|e\.g\.|suppose|scenarios?|last year|previously"
    r"|formerly|used to be|(?:until|before|prior to) (?:\w+ ){0,2}(?:\d+, )?20\d\d)|[=×≈÷→]",
    re.IGNORECASE,
)
"""Worked examples and history say nothing of what holds today."""
CLAUSE_BREAK = re.compile(
    r"; |,? (?:and|but|while|whereas|plus|or|then) |, (?:with )?| \(| [—–] | (?:by|if|when|unless) "
)
UNTIL = re.compile(r"(?:[\dm.] ?[-–—] ?|[\dm.] to |\b(?:until|till) )$", re.IGNORECASE)
TO = re.compile(r" ?[-–—] ?\d| (?:to|until|till) ")
FILLER = re.compile("|".join(side.pattern for side in (*PERIODS, *BOUNDS)))


@dataclass(frozen=True, eq=False)
class Claim:
    statement: Statement
    value: Value
    scope: frozenset[Name]
    topic: str
    """Its clause without names or values, to be embedded."""
    terms: dict[str, str]
    """The topic's stems, each with a word that it stood for."""
    context: dict[str, str]
    """The same for the whole sentence, the headings and the title."""
    wording: tuple[str, ...]
    """The clause's stems in order, the small words too."""
    sides: tuple[frozenset[int], ...]
    """Where it stands on the period, the bound and each of the opposites."""
    beside: tuple[Value, ...]
    """The other values in its sentence and its context: tiers, years and such conditions."""

    @property
    def document(self) -> str:
        return self.statement.document


def read_claims(statement: Statement, subjects: Subjects) -> Iterator[Claim]:
    around = (statement.text, statement.lead_in, *statement.headings[-1:])
    if statement.text.endswith("?") or any(map(NO_RULE.search, around)):
        return
    text = MONEY_AS_TIME.sub(lambda fault: " " + fault[0][1:], subjects.blank(statement.text))
    values = read_values(text)
    if len(values) > MAX_VALUES:
        return
    disputable = [value for value in values if _is_disputable(value, values, text)]
    for value in disputable:
        # A heading's dates and bare numbers tell it from its neighbours.
        if not statement.is_heading or value.unit or value.family not in NAMING:
            yield _claim(statement, subjects, text, value, values, _clause(text, value, disputable))
    if not disputable and text.endswith((".", "!")) and (stance := read_stance(text)):
        text = STANCE.sub(lambda said: " " * len(said[0]), text)
        yield _claim(statement, subjects, text, stance, values, slice(0, len(text)))


def _is_disputable(value: Value, values: list[Value], text: str) -> bool:
    others = {other.family for other in values if other is not value}
    if value.family == FactKind.DATE:  # Beside a price or a day, it says when that held.
        return others <= {*CALENDAR} and not (others and value.text.isdigit())
    is_label = value is not values[-1] and ": " in text[value.end :]  # "Over $100: $3.50"
    return value.family not in CALENDAR and not is_label


def _clause(text: str, value: Value, values: list[Value]) -> slice:
    """The sentence is cut between each two values, at the likeliest joint."""
    cuts = [0, len(text)]
    for before, after in pairwise(values):
        if joints := list(CLAUSE_BREAK.finditer(text, before.end, after.start)):
            cuts.append(max(joints, key=lambda j: (j[0][0] in ";,", j.start())).start())
    return slice(max(c for c in cuts if c <= value.start), min(c for c in cuts if c >= value.end))


def _claim(
    statement: Statement, subjects: Subjects, text: str, value: Value, all_: list[Value], at: slice
) -> Claim:
    bare = _without(text, all_).lower()
    above = [subjects.blank(part) for part in reversed(statement.context)]
    terms, topic = terms_of(bare[at]), _tidy(bare[at])
    # "Limit: $500" says too little: the start of the sentence or the heading is part of its topic.
    for more in (bare[: min(at.start, all_[0].start)] if all_ else "", *map(str.lower, above)):
        is_thin = len(terms) < 2 and ":" not in topic and not value.word
        if is_thin or not terms.keys() - LIGHT_STEMS - {PRICE}:
            terms, topic = terms_of(more) | terms, f"{_tidy(more)}: {topic}".strip(": ")
    clause = bare[at]
    ends, starts = UNTIL.search(text, 0, value.start), TO.match(text, value.end)
    if value.family == FactKind.TIME and (ends or starts):  # "Open 9 am to 5 pm"
        clause = f"{re.sub(r'opens?|starts?', '', clause)} {'ends' if ends else 'starts'}"
    # The clause decides. Where it is silent on an opposite, the closest heading does.
    own, *inherited = map(_sides, (clause, *above))
    opposites = [next(filter(None, taken), taken[0]) for taken in zip(own, *inherited, strict=True)]
    beside = [other for other in all_ if value.word or not other.agrees(value) if other != value]
    return Claim(
        statement,
        value,
        subjects.scope(statement),
        topic,
        terms,
        terms_of(" ".join([bare, *above]).lower()),
        stems_of(bare[at]),
        (*own[:2], *opposites[2:]),
        (*beside, *(found for part in above for found in read_values(part))),
    )


def _without(text: str, values: list[Value]) -> str:
    """Each value gives way to a mark of the same length, and "free" to the word "fee"."""
    for value in values:
        if value.family != FactKind.WEEKDAY:
            size = value.end - value.start
            is_free = value.family == FactKind.MONEY and not value.unit and size > 3
            mark = "fee" if is_free else MARKS.get(value.family, "#")
            text = text[: value.start] + mark[:size].ljust(size) + text[value.end :]
    return text


def _tidy(text: str) -> str:
    return " ".join(text.replace("#", "x").split()).strip(" ,;:.")


@lru_cache(maxsize=4096)
def stems_of(text: str) -> tuple[str, ...]:
    return tuple(PRICE if root in PRICE_STEMS else root for root in map(stem, words(text)))


def terms_of(text: str) -> dict[str, str]:
    kept = [w for w in words(FILLER.sub(" ", text)) if w not in FUNCTION_WORDS and w[0].isalpha()]
    return {stems_of(word)[0]: word for word in kept}


@lru_cache(maxsize=4096)
def _sides(text: str) -> tuple[frozenset[int], ...]:
    return tuple(
        frozenset(side for side, pattern in enumerate(sides) if pattern.search(text.lower()))
        for sides in (PERIODS, BOUNDS, *OPPOSITES)
    )
