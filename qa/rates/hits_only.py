"""Recognises a detector that logs only its hits, and does not say so with `checked_by`.

Its checked turns are just the turns that it flagged, and a rate over those would mean nothing.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date

from django.db.models import Q, Sum

from detection_logs.models import FLAGGED, DailyCount, State, Turn, VerdictCount
from qa.rates.slices import Slice

TELLING_FLAGS = 10
"""So many flags and nothing else tell on one day, even if other days have clean verdicts."""


def days_of_hits_only(part: Slice) -> frozenset[tuple[int, date, int]]:
    """By agent, day and detector."""
    key = "agent_id", "day", "detector_id"
    whole = replace(part, detector=None, metadata="")
    counts = DailyCount.objects.filter(whole.q(), count__gt=0)
    # Where every turn is checked, those turns are the population however they came to be.
    if not (agents := set(counts.filter(state=State.UNCHECKED).values_list("agent_id", flat=True))):
        return frozenset()
    verdicts = VerdictCount.objects.filter(whole.q(), count__gt=0, shadow=False, flagged=False)
    clean = {*counts.filter(state=State.UNFLAGGED).values_list(*key), *verdicts.values_list(*key)}
    ever_clean = {(agent, detector) for agent, _, detector in clean}
    flags = counts.filter(agent_id__in=agents, state__in=FLAGGED).values_list(*key)
    suspects = defaultdict(list)
    for agent, day, detector, turns in flags.annotate(Sum("count")):
        telling = (agent, detector) not in ever_clean or turns >= TELLING_FLAGS
        if telling and (agent, day, detector) not in clean:
            suspects[agent, detector].append(day)
    return frozenset(
        (agent, day, detector)
        for (agent, detector), days in suspects.items()
        if _has_unvouched(Q(agent=agent, detector=detector, day__in=days))
        for day in days
    )


def _has_unvouched(which: Q) -> bool:
    return Turn.objects.filter(which, state__in=FLAGGED, call__checked_by=None).exists()
