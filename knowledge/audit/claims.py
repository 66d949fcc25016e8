"""Statements into claims: one value, and the words that say what it is the value of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from grounding.facts import FactKind
from grounding.text.words import FUNCTION_WORDS, stem, words
from knowledge.audit.malformed import MONEY_AS_TIME
from knowledge.audit.stance import read_stance, without_stance
from knowledge.audit.statements import Statement
from knowledge.audit.subjects import Name, Subjects
from knowledge.audit.values import Value, read_values
from knowledge.audit.vocabulary import BOUNDS, CONCEPTS, FEE, HOURS, LIGHT_STEMS, OPPOSITES, PERIODS

WORDING = "wording"
"""The family of a statement with no value, which only NLI or the LLM can judge."""
MAX_VALUES = 8
MARKS: dict[str, str] = {FactKind.MONEY: "$#", FactKind.PERCENT: "#%"}
NEVER_DISPUTED = frozenset({FactKind.WEEKDAY, "code", "link"})
CALENDAR = (FactKind.DATE, FactKind.WEEKDAY, "code")
EXAMPLE = re.compile(
    r"\b(?:examples?(?!\.\w)|for instance|unlike|e\.g\.|suppose|scenarios?)|[=×≈÷]", re.I
)
CLAUSE_BREAK = re.compile(
    r"; |,? (?:and|but|while|whereas|plus|or|then) |, (?:with )?| \(| [—–] | (?:by|if|when|unless) "
)
OPENING, CLOSING = re.compile(r"(?: [a-z]+)? \("), re.compile(r"(?: [a-z]+)?\)")
IN_ONE = re.compile(r"\b(?:in|any) one \w+$")
TO = re.compile(r" ?[-–—] ?\d| (?:to|until|till) ")
UNTIL = re.compile(r"(?:[\dm.] ?[-–—] ?|[\dm.] to |\b(?:until|till) )$", re.IGNORECASE)
CONDITION = re.compile(
    r"\b(?:if|when|unless|once|until|after|provided|as long as|except|only|without|otherwise)\b"
)
FILLER = re.compile(
    "|".join(side.pattern for sides in (PERIODS, BOUNDS) for side in sides.values())
)
PROPER = re.compile(r"(?<=[a-z] )[A-Z][A-Za-z]+")
NEGATED = re.compile(r"\b(?:non[ -]?|without (?:an? |the )?)([a-z]{3,})")


@dataclass(frozen=True, eq=False)
class Claim:
    statement: Statement
    value: Value
    scope: frozenset[Name]
    about: frozenset[Name]
    """The scope, less the subjects that only its document's title mentions in passing."""
    topic: str
    """Its clause without names or values, to be embedded."""
    terms: dict[str, str]
    """The topic's stems, each with a word that it stood for."""
    context: dict[str, str]
    """The same for the rest of the sentence, the headings and the title."""
    wording: tuple[str, ...]
    """The clause's stems in order, the small words too."""
    proper: frozenset[str]
    """Those that are capitalised within the sentence."""
    modifiers: frozenset[tuple[str, str]]
    """Pairs of stems that stand side by side, such as (generic, prescription)."""
    context_modifiers: frozenset[tuple[str, str]]
    sides: tuple[frozenset[str], ...]
    """Where it stands on the period, the bound and each of the opposites."""
    beside: tuple[Value, ...]
    """The other values in its clause and its context: tiers, years and such conditions."""
    in_sentence: tuple[Value, ...]
    is_conditional: bool


def read_claims(statement: Statement, subjects: Subjects, wording: bool) -> Iterator[Claim]:
    around = (statement.text, statement.lead_in, *statement.headings[-1:])
    if statement.text.endswith("?") or any(EXAMPLE.search(text) for text in around):
        return
    text = MONEY_AS_TIME.sub(lambda fault: " " + fault[0][1:], subjects.blank(statement.text))
    values = read_values(text)
    if len(values) > MAX_VALUES:
        return
    disputable = [value for value in values if _is_disputable(value, values, text)]
    if statement.is_heading:  # Its dates and bare numbers tell it from its neighbours.
        disputable = [
            v
            for v in disputable
            if v.family != FactKind.DATE and (v.family != FactKind.NUMBER or v.unit)
        ]
    for value in disputable:
        yield _claim(statement, subjects, text, value, values, _clause(text, value, disputable))
    if disputable or statement.is_heading or statement.text.endswith(":"):
        return
    if stance := read_stance(text):
        yield _claim(statement, subjects, without_stance(text), stance, values, (0, len(text)))
    if wording and statement.text.endswith("."):
        whole = Value(WORDING, word=statement.text, text=statement.text)
        yield _claim(statement, subjects, text, whole, values, (0, len(text)))


def _is_disputable(value: Value, values: list[Value], text: str) -> bool:
    if value.family in NEVER_DISPUTED:
        return False
    if value.family == FactKind.DATE:  # Beside a price, a date says when the price held.
        others = [other for other in values if other is not value]
        if _is_year(value) and any(other.family == FactKind.DATE for other in others):
            return False  # "Enrolment for 2026 ends on 15 December."
        return all(other.family in CALENDAR for other in others)
    if len(values) > 1 and IN_ONE.search(text, 0, value.end) and value.family == FactKind.DURATION:
        return False  # "Up to $500 in one day" gives a period.
    return value is values[-1] or ": " not in text[value.end :]  # "Over $100: $3.50"


def _is_year(value: Value) -> bool:
    return value.family == FactKind.DATE and value.text.isdigit()


def _clause(text: str, value: Value, values: list[Value]) -> tuple[int, int]:
    """The sentence is cut between each two values, at the likeliest joint."""
    cuts = [0, len(text)]
    for before, after in pairwise(values):
        joints = list(CLAUSE_BREAK.finditer(text, before.end, after.start))
        if joints and not _restate(before, after, text):
            cuts.append(
                max(joints, key=lambda j: (j[0][0] == ";", j[0][0] == ",", j.start())).start()
            )
    return max(c for c in cuts if c <= value.start), min(c for c in cuts if c >= value.end)


def _restate(one: Value, other: Value, text: str) -> bool:
    """Whether they are one value said twice: "500 points ($5)", "23 kg (50 lb)"."""
    first, second = sorted([one, other], key=lambda value: value.start)
    return bool(
        OPENING.fullmatch(text, first.end, second.start) and CLOSING.match(text, second.end)
    )


def _claim(
    statement: Statement,
    subjects: Subjects,
    text: str,
    value: Value,
    values: list[Value],
    span: tuple[int, int],
) -> Claim:
    masked = _without(text, values)
    bare = masked.lower()
    clause = bare[slice(*span)]
    above = [subjects.blank(part) for part in reversed(statement.context)]
    lines = [part.lower() for part in above]
    terms, topic = _terms(clause), _tidy(clause)
    # "Limit: $500" says too little: the start of the sentence or the heading is part of its topic.
    for more in (bare[: min(span[0], values[0].start)] if values else "", *lines):
        is_thin = len(terms) < 2 and ":" not in topic and not value.word
        if is_thin or not terms.keys() - LIGHT_STEMS - {FEE}:
            terms, topic = _terms(more) | terms, f"{_tidy(more)}: {topic}".strip(": ")
    others = [other for other in values if other is not value]
    near = [o for o in others if span[0] <= o.start < span[1] or o.family in CALENDAR]
    near = [other for other in near if not _restate(value, other, text)]
    return Claim(
        statement,
        value,
        subjects.scope(statement),
        subjects.scope(statement, by_title=False),
        topic,
        terms,
        _terms(" ".join([bare, *lines])),
        stems_of(clause),
        frozenset(map(_term, PROPER.findall(masked[slice(*span)]))) - LIGHT_STEMS,
        _modifiers(clause),
        frozenset().union(*map(_modifiers, lines)),
        _sides(_with_end_of_hours(clause, value, text), tuple(lines)),
        (*near, *(found for part in above for found in _conditions(part))),
        tuple(other for other in others if not _is_year(other)),
        bool(CONDITION.search(clause)),
    )


def _with_end_of_hours(clause: str, value: Value, text: str) -> str:
    """In "open 9 am to 5 pm", one time is the start and the other the end."""
    ends, starts = UNTIL.search(text, 0, value.start), TO.match(text, value.end)
    if value.family != FactKind.TIME or not (ends or starts):
        return clause
    return f"{HOURS['opening'].sub('', clause)} {'ends' if ends else 'starts'}"


@lru_cache(maxsize=4096)
def _conditions(heading: str) -> list[Value]:
    return read_values(heading)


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
    return tuple(map(_term, words(text)))


def _term(word: str) -> str:
    return CONCEPTS.get(stem(word), stem(word))


@lru_cache(maxsize=4096)
def _terms(text: str) -> dict[str, str]:
    kept = [w for w in words(FILLER.sub(" ", text)) if w not in FUNCTION_WORDS and w[0].isalpha()]
    return {_term(word): word for word in kept}


@lru_cache(maxsize=4096)
def _modifiers(clause: str) -> frozenset[tuple[str, str]]:
    pairs = {("non", _term(word)) for word in NEGATED.findall(clause)}
    for phrase in re.split(r"[^\w -]", FILLER.sub(",", clause)):
        for first, second in pairwise(words(phrase)):
            if not {first, second} & FUNCTION_WORDS and _term(first) not in LIGHT_STEMS:
                pairs.add((_term(first), _term(second)))
    return frozenset(pairs)


def _sides(clause: str, lines: tuple[str, ...]) -> tuple[frozenset[str], ...]:
    """The clause decides; where it is silent on an opposite, the closest heading does."""
    own, *inherited = map(_taken, (clause, *lines))
    opposites = list(zip(own, *inherited, strict=True))[2:]
    return (*own[:2], *(next(filter(None, taken), frozenset()) for taken in opposites))


@lru_cache(maxsize=4096)
def _taken(text: str) -> tuple[frozenset[str], ...]:
    return tuple(
        frozenset(side for side, pattern in sides.items() if pattern.search(text))
        for sides in (PERIODS, BOUNDS, *OPPOSITES)
    )
