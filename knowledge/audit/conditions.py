"""What sets two claims apart however alike they sound: a tier, a year, a direction, a name."""

import re

from rapidfuzz.distance.Indel import normalized_similarity

from grounding.facts import FactKind
from grounding.facts.units import same_currency
from knowledge.audit.claims import WORDING, Claim, stems_of
from knowledge.audit.vocabulary import FEE, LIGHT_STEMS

FORMERLY = re.compile(r"\b(?:last year|previously|formerly|used to be)\b", re.IGNORECASE)
PAST = re.compile(r"\b(?:was|were|had|used to|until|before|prior to)\b", re.IGNORECASE)


def set_apart(one: Claim, other: Claim) -> bool:
    return any(check(one, other) for check in CHECKS)


def titled_apart(one: Claim, other: Claim) -> bool:
    """Documents of a series: "Closing a current account" and "Closing a savings account"."""
    mine, theirs = (stems_of(claim.statement.title) for claim in (one, other))
    changed = [(a, b) for a, b in zip(mine, theirs, strict=False) if a != b]
    if len(mine) != len(theirs) or len(changed) != 1 or len(mine) < 4:
        return False
    return not (one.scope and other.scope) and LIGHT_STEMS.isdisjoint(changed[0])


def _take_opposite_sides(one: Claim, other: Claim) -> bool:
    return any(a and b and not a & b for a, b in zip(one.sides, other.sides, strict=True))


def _in_other_currencies(one: Claim, other: Claim) -> bool:
    return one.value.family == FactKind.MONEY and not same_currency(
        one.value.unit, other.value.unit
    )


def _price_against_limit(one: Claim, other: Claim) -> bool:
    prices = [FEE in claim.terms for claim in (one, other)]
    limits = [bool(claim.sides[1]) and FEE not in claim.context for claim in (one, other)]
    bounded = all(claim.sides[1] for claim in (one, other))
    return one.value.family == FactKind.MONEY and any(prices) and any(limits) and not bounded


def _one_excludes(one: Claim, other: Claim) -> bool:
    """Such as "with cover" and "without cover"."""
    return any(
        mark == "non" and term in second.terms
        for first, second in ((one, other), (other, one))
        for mark, term in first.modifiers - second.modifiers
    )


def _under_other_conditions(one: Claim, other: Claim) -> bool:
    """Each has a year, a tier or a threshold that the other lacks."""
    for family in {value.family for value in one.beside}:
        mine, theirs = ([v for v in claim.beside if v.family == family] for claim in (one, other))
        if all(
            any(not any(value.agrees(known) for known in second) for value in first)
            for first, second in ((mine, theirs), (theirs, mine))
        ):
            return True
    return False


def _one_is_history(one: Claim, other: Claim) -> bool:
    """Such as "until 2024 it was $25" is no claim about today."""
    past = [bool(PAST.search(claim.statement.text)) for claim in (one, other)]
    dated = [any(v.family == FactKind.DATE for v in claim.beside) for claim in (one, other)]
    old = [
        (is_past and is_dated) or bool(FORMERLY.search(claim.statement.text))
        for claim, is_past, is_dated in zip((one, other), past, dated, strict=True)
    ]
    return old[0] != old[1]


def _name_other_things(one: Claim, other: Claim) -> bool:
    return bool(one.proper - other.context.keys() and other.proper - one.context.keys())


def _side_by_side(one: Claim, other: Claim) -> bool:
    """Within one list or table, only the very same label is the same thing."""
    mine, theirs = one.statement, other.statement
    if (mine.document, mine.passage) != (theirs.document, theirs.passage):
        return False
    is_labelled = one.terms.keys() <= {*one.wording} and mine.lead_in == theirs.lead_in
    return not (one.wording == other.wording and is_labelled and not one.in_sentence)


def _in_parallel(one: Claim, other: Claim) -> bool:
    """The same words but for one slot: "a dog costs $20" and "a cat costs $15"."""
    # With no value, the last words are the value: "the pool is heated", "the pool is cold".
    end = -1 if one.value.family == WORDING else None
    if _differ_in_a_slot(one.wording[:end], other.wording[:end], one, other):
        return True
    headings = zip(one.statement.context[::-1], other.statement.context[::-1], strict=False)
    if any(_differ_in_a_slot(stems_of(a), stems_of(b), one, other) for a, b in headings):
        return one.scope == other.scope and _alike(one.wording, other.wording)
    # One form, filled in once under each heading.
    same_form = (
        _alike(one.wording, other.wording) and one.statement.document == other.statement.document
    )
    is_series = one.in_sentence and other.in_sentence and _values(one).isdisjoint(_values(other))
    return same_form and bool(is_series or (_own(one, other) and _own(other, one)))


def _values(claim: Claim) -> set[str]:
    return {value.text for value in claim.in_sentence}


def _alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return normalized_similarity(one, other) >= 0.8


def _own(one: Claim, other: Claim) -> set[str]:
    theirs, known = other.statement, {*other.context}
    if one.statement.document == theirs.document:  # A title may list what its sections tell apart.
        below = [part for part in (*theirs.context, theirs.text) if part != theirs.title]
        mine = [part for part in one.statement.context if part != theirs.title]
        known -= {*stems_of(" ".join(mine))} - {*stems_of(" ".join(below))}
    return one.context.keys() - known - LIGHT_STEMS


def _differ_in_a_slot(
    mine: tuple[str, ...], theirs: tuple[str, ...], one: Claim, other: Claim
) -> bool:
    only_mine, only_theirs = {*mine} & _own(one, other), {*theirs} & _own(other, one)
    if not (only_mine and only_theirs):
        return False
    frame = [word for word in mine if word not in only_mine]
    other_frame = [word for word in theirs if word not in only_theirs]
    return bool(frame) and normalized_similarity(frame, other_frame) >= 0.85


CHECKS = (
    _take_opposite_sides,
    _in_other_currencies,
    _price_against_limit,
    _one_excludes,
    _under_other_conditions,
    _one_is_history,
    _name_other_things,
    _side_by_side,
    _in_parallel,
)
