"""What sets two claims apart however alike they sound: a tier, a year, a direction, a list."""

from rapidfuzz.distance.Indel import normalized_similarity

from grounding.facts import FactKind
from knowledge.audit.claims import Claim, stems_of, terms_of
from knowledge.audit.vocabulary import LIGHT_STEMS


def set_apart(one: Claim, other: Claim) -> bool:
    units = {one.value.unit, other.value.unit} - {""}
    nouns_differ = one.value.unit not in other.context and other.value.unit not in one.context
    return (
        any(a and b and not a & b for a, b in zip(one.sides, other.sides, strict=True))
        or (one.value.family == FactKind.MONEY and len(units) > 1)
        or (one.value.family == FactKind.NUMBER and len(units) > 1 and nouns_differ)
        or _under_other_conditions(one, other)
        or _side_by_side(one, other)
        or _in_lists_of_their_own(one, other)
        or _in_parallel(one, other)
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


def _side_by_side(one: Claim, other: Claim) -> bool:
    """Within one paragraph, list or table, only the very same label is the same thing."""
    mine, theirs = one.statement, other.statement
    is_labelled = one.terms.keys() <= {*one.wording} and not one.beside
    is_same = is_labelled and (one.wording, mine.lead_in) == (other.wording, theirs.lead_in)
    return (mine.document, mine.passage) == (theirs.document, theirs.passage) and not is_same


def _in_lists_of_their_own(one: Claim, other: Claim) -> bool:
    """One document's lists, each brought in as a case that the other item never mentions."""

    def has_own_case(claim: Claim, rival: Claim) -> bool:
        case = terms_of(claim.statement.lead_in.lower()).keys()
        return claim.statement.listed and bool(case - rival.context.keys() - LIGHT_STEMS)

    return one.document == other.document and has_own_case(one, other) and has_own_case(other, one)


def _in_parallel(one: Claim, other: Claim) -> bool:
    """The same words but for one slot: "a dog costs $20" and "a cat costs $15"."""
    own, other_own = _own(one, other), _own(other, one)

    def differ_in_a_slot(mine: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
        frame = [word for word in mine if word not in own]
        other_frame = [word for word in theirs if word not in other_own]
        has_slots = 0 < len(frame) < len(mine) and len(other_frame) < len(theirs)
        return has_slots and normalized_similarity(frame, other_frame) >= 0.85

    titles = [stems_of(claim.statement.title) for claim in (one, other)]
    is_series = len(titles[0]) == len(titles[1]) > 3 and differ_in_a_slot(*titles)
    if is_series or differ_in_a_slot(one.wording, other.wording):
        return True
    # One form, filled in once under each heading.
    headings = zip(one.statement.context[::-1], other.statement.context[::-1], strict=False)
    is_series = any(differ_in_a_slot(stems_of(a), stems_of(b)) for a, b in headings)
    is_series |= bool(own and other_own) and one.statement.document == other.statement.document
    return is_series and normalized_similarity(one.wording, other.wording) >= 0.8


def _own(one: Claim, other: Claim) -> set[str]:
    theirs, known = other.statement, {*other.context}
    if one.statement.document == theirs.document:  # A title may list what its sections tell apart.
        below = [part for part in (*theirs.context, theirs.text) if part != theirs.title]
        mine = [part for part in one.statement.context if part != theirs.title]
        known -= {*stems_of(" ".join(mine))} - {*stems_of(" ".join(below))}
    return one.context.keys() - known - LIGHT_STEMS
