"""Finds a true value that was said of the wrong thing."""

import re
from collections import Counter
from collections.abc import Iterator

from grounding.facts.evidence import Evidence
from grounding.facts.fact import AMOUNTS, FactKind
from grounding.facts.known import Known
from grounding.facts.said import Said
from grounding.facts.week import Days, days_of_times
from grounding.text.words import stem_set

GENERIC = stem_set(
    "amount value time date price cost rate fee charge number count data result info detail "
    "scheduled estimated current usd dollars cents minutes hours days take come pay"
)
VISIT = re.compile(r"(?<!open )(?<!opens )(?<!close )(?<!closes )\b(?:at|by|around|before|after) $")
"""A visit "at 10" may be at any time within the day's hours."""
MAX_RIVALS = 200


def rightful_value(said: Said, matched: list[Known], evidence: Evidence) -> Known | None:
    """What the evidence gives for the thing that the sentence names, if that is another value.

    The sentence must name the rival in full, and nothing that sets any of the matches apart.
    """
    subject = stem_set(said.subject) - GENERIC
    if said.fact.kind == FactKind.NUMBER and not said.fact.unit:
        return None
    if any(match.days for match in matched):
        return _of_another_day(said, matched, evidence)
    turn = stem_set(f"{said.case.lead_in[-300:]} {said.case.sentence}")
    for rival in _rivals(said, matched, evidence):
        if all(
            _other_field(subject, match, rival) or _other_record(said, turn, match, rival)
            for match in matched
        ):
            return rival
    return None


def _of_another_day(said: Said, matched: list[Known], evidence: Evidence) -> Known | None:
    """A time of a day that the sentence names, if the one said is given only for other days."""
    if said.follows(VISIT) or not all(match.days for match in matched):
        return None
    days = days_of_times(said.case.sentence, said.facts).get(said.fact.start, Days())
    days = days.difference(*(match.days for match in matched))
    # Midnight stands in many records for a day with no hours.
    rivals = [each for each in evidence.of(FactKind.TIME) if each.days & days and each.fact.value]
    return min(rivals, key=lambda r: abs(r.fact.numbers[0] - said.fact.numbers[0]), default=None)


def likely_value(said: Said, evidence: Evidence) -> Known | None:
    """For a value that is nowhere in the evidence: the one that the agent probably meant."""
    fact, subject = said.fact, stem_set(said.case.sentence)
    candidates = evidence.of(fact.kind)
    if fact.kind in AMOUNTS and fact.kind != FactKind.NUMBER:
        candidates += [
            known
            for known in evidence.of(FactKind.NUMBER)
            if known.field and (known.may_be_money or fact.kind != FactKind.MONEY)
        ]
    candidates = [known for known in candidates[:MAX_RIVALS] if not known.is_length_of_list]
    if len(candidates) == 1 and (
        candidates[0].fact.kind == fact.kind or fact.kind == FactKind.MONEY
    ):
        return candidates[0] if fact.kind != FactKind.NUMBER else None
    shared = [len(subject & stem_set(known.label)) for known in candidates]
    most = max(shared, default=0)
    best = [known for known, count in zip(candidates, shared, strict=True) if count == most]
    return best[0] if most and len({known.fact for known in best}) == 1 else None


def _rivals(said: Said, matched: list[Known], evidence: Evidence) -> Iterator[Known]:
    """Other values of the same kind in the text that holds the first match."""
    first = matched[0]
    for each in evidence.sources:
        alike = each.by_kind.get(first.fact.kind, [])
        if any(known is first for known in alike):
            values = {match.fact.value for match in matched}
            spoken = {fact.value for fact in said.facts}
            held = Counter((known.label, known.owners) for known in alike)
            for known in alike[:MAX_RIVALS]:
                fresh = known.fact.value not in values and known.fact.unit == first.fact.unit
                # Of a field that has several values, as each review's stars, none is the right one.
                fresh &= held[known.label, known.owners] == 1
                # Two values of one sentence are swapped only if each has a subject of its own.
                if fresh and (known.field or known.fact.value not in spoken):
                    yield known
            return


def _other_field(subject: frozenset[str], match: Known, rival: Known) -> bool:
    if match.field != rival.field or match.owners != rival.owners:
        return False
    if match.is_length_of_list or rival.is_length_of_list:
        return False
    ours, theirs = stem_set(match.label) - GENERIC, stem_set(rival.label) - GENERIC
    if not _are_siblings(match, rival):
        return False
    named = theirs - ours
    return bool(named and ours - theirs) and named <= subject and not (ours - theirs) & subject


def _are_siblings(match: Known, rival: Known) -> bool:
    """Whether two labels name the same sort of thing, as `specialist_copay` and `dental_copay`."""
    if match.fact.kind in (FactKind.TIME, FactKind.DATE):
        return True
    if not match.field:
        return match.fact.kind != FactKind.NUMBER
    return bool(stem_set(match.label) & stem_set(rival.label)) or match.fact.kind != FactKind.NUMBER


def _other_record(said: Said, turn: frozenset[str], match: Known, rival: Known) -> bool:
    if match.label != rival.label or not match.field:
        return False
    ours = [stem_set(name) for name in match.owners if name not in rival.owners]
    theirs = [stem_set(name) for name in rival.owners if name not in match.owners]
    before = stem_set(said.before)
    shared = frozenset().union(*theirs)
    named = any(name and name <= before for name in theirs)
    return bool(ours) and named and not any((name - shared) & turn for name in ours)
