"""How often a pattern was found, by week and by prompt version."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Q, QuerySet, Sum

from detection_logs.models import DailyCount, Prompt
from instructions.mistakes import turns_of
from instructions.models import Pattern
from instructions.patterns import last_day
from qa.stats.intervals import Rate, exact_share

WEEKS = 12
SURGE = 3
"""How many times as frequent a pattern must have become for a prompt's new lines to be suspect."""


@dataclass(frozen=True)
class Tally:
    """A pattern's turns among checked turns. Those that nobody found are not in it."""

    found: int
    turns: int

    @property
    def share(self) -> float:
        return self.found / self.turns if self.turns else 0.0

    @property
    def rate(self) -> Rate:
        return exact_share(self.found, self.turns - self.found)


@dataclass(frozen=True)
class Surge:
    previous: Prompt
    then: Tally
    now: Tally


def _checked(pattern: Pattern) -> QuerySet[DailyCount]:
    return DailyCount.objects.filter(agent_id=pattern.agent_id, state__gt=0, count__gt=0)


def tally(pattern: Pattern, where: Q) -> Tally:
    turns = _checked(pattern).filter(where).aggregate(turns=Sum("count"))["turns"] or 0
    return Tally(min(turns, turns_of(pattern).filter(where, state__gt=0).count()), turns)


def trend(pattern: Pattern) -> list[tuple[date, Tally]]:
    """Each week's first day and tally, from the first week with calls."""
    if not (last := last_day(pattern.agent_id)):
        return []
    first = last - timedelta(weeks=WEEKS, days=-1)
    found, turns = [0] * WEEKS, [0] * WEEKS
    members = turns_of(pattern).filter(day__range=(first, last), state__gt=0).values_list("day")
    checked = _checked(pattern).filter(day__range=(first, last)).values_list("day")
    for day, count in members.annotate(Count("pk")):
        found[(day - first).days // 7] += count
    for day, count in checked.annotate(Sum("count")):
        turns[(day - first).days // 7] += count
    return [
        (first + timedelta(weeks=week), Tally(found[week], turns[week]))
        for week in range(WEEKS)
        if any(turns[: week + 1])
    ]


def surge(pattern: Pattern, prompt: Prompt | None) -> Surge | None:
    """If the pattern was surely far rarer under the version before `prompt`."""
    days = _checked(pattern).order_by("day")
    if not prompt or not (first := days.filter(prompt_id=prompt.pk).first()):
        return None
    last = days.filter(day__lte=first.day).exclude(prompt_id__in=[0, prompt.pk]).last()
    if not last:
        return None
    then, now = (tally(pattern, Q(prompt_id=pk)) for pk in (last.prompt_id, prompt.pk))
    surged = now.share >= SURGE * then.share and now.rate.low > then.rate.high
    return Surge(Prompt.objects.get(pk=last.prompt_id), then, now) if surged else None
