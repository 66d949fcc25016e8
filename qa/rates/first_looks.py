"""How blind first looks did on flagged turns, which is what the reviewers' sensitivity rests on."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.db.models import Count, Q

from detection_logs.models import FLAGGED
from qa.models import FinalLabel
from qa.rates.slices import Slice
from qa.stats.sensitivity import Sensitivity

MEMORY = timedelta(days=90)
"""A short period has too few catches of its own, so it borrows from the days before it."""


@dataclass(frozen=True)
class FirstLooks:
    days: Sequence[tuple[int, date, int, int, int]] = ()
    """The agent and the day, then the fields of a `Sensitivity`."""

    @classmethod
    def of(cls, part: Slice) -> "FirstLooks":
        since = max(part.since, date.min + MEMORY) - MEMORY if part.since else None
        wider = replace(part, detector=None, prompt="", metadata="", since=since)
        looks = FinalLabel.objects.filter(
            wider.q("turn__"), turn__state__in=FLAGGED, first_look__isnull=False
        )
        counts = looks.values_list("turn__agent", "turn__day").annotate(
            catches=Count("pk", filter=Q(caught=True)),
            found=Count("pk", filter=Q(caught=True, first_look=True)),
            waiting=Count("pk", filter=Q(FinalLabel.UNSETTLED, caught=False, first_look=False)),
        )
        return cls(list(counts))

    def sensitivity(
        self, agents: Collection[int], first: date, last: date
    ) -> dict[int, Sensitivity]:
        first = min(first, last - MEMORY)
        totals: dict[int, Counter[int]] = {agent: Counter() for agent in agents}
        for agent, day, *counts in self.days:
            if agent in totals and first <= day <= last:
                totals[agent].update(dict(enumerate(counts)))
        return {agent: Sensitivity(n[0], n[1], n[2]) for agent, n in totals.items()}
