"""Finds turns by what their callers heard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from django.db.models import F, Q, QuerySet

from detection_logs.flags import flags_of, outcome_of
from detection_logs.models import State, Turn, Verdict
from grounding.schema import Outcome
from grounding.text.spans import places_of

Terms = Sequence[Sequence[str]]
"""Words or phrases, each in its spellings."""

TURNS_PER_BATCH = 500
STATES = {
    Outcome.BLOCKED: [State.BLOCKED],
    Outcome.CORRECTED: [State.CORRECTED],
    Outcome.PASSED: [State.UNCHECKED, State.UNFLAGGED, State.PASSED],
}


def with_outcome(outcome: Outcome) -> Q:
    """That of the false words where reviewers found some, and else the worst of the flags."""
    no_false_words = Q(final_label=None) | Q(final_label__outcome="")
    return Q(final_label__outcome=outcome) | (no_false_words & Q(state__in=STATES[outcome]))


PLAYED = with_outcome(Outcome.PASSED) | with_outcome(Outcome.CORRECTED)


def who_heard(turns: QuerySet[Turn], alternatives: Sequence[Terms]) -> Iterator[Turn]:
    """Those in which all the terms of some alternative were played and not corrected, whatever
    befell the other words.
    """
    rows = turns.iterator(TURNS_PER_BATCH)
    while batch := list(islice(rows, TURNS_PER_BATCH)):
        flagged = [turn.pk for turn in batch if turn.flagged]
        verdicts = defaultdict(list)
        live = Verdict.objects.filter(turn__in=flagged, detector=F("turn__detector"), shadow=False)
        for verdict in live:
            verdicts[verdict.turn_id].append(verdict)
        yield from (turn for turn in batch if _heard(turn, verdicts[turn.pk], alternatives))


def _heard(turn: Turn, verdicts: list[Verdict], alternatives: Sequence[Terms]) -> bool:
    if not verdicts and turn.heard is None:
        return True
    flags = flags_of(turn.text, verdicts)

    def passed(spellings: Sequence[str]) -> bool:
        places = [place for each in spellings for place in places_of(each, turn.text)]
        return bool(places) and outcome_of(places, turn.text, turn.heard, flags) == Outcome.PASSED

    return any(all(map(passed, terms)) for terms in alternatives)
