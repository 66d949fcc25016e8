"""The rules. Each looks at one agent at one moment, and says that all is well, that something is
wrong, or that it cannot tell. An alert stays as it is while its rule cannot tell.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum
from functools import partial

import numpy as np
from django.db.models import Count, Q, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from dashboards.changes import changes
from dashboards.links import link
from dashboards.models import Rule
from detection_logs.models import FLAGGED, Agent, DailyCount, Source, State, Turn
from qa.models import Task
from qa.queue.draw import due_days
from qa.rates.evidence import Basis, Evidence
from qa.rates.slices import Slice
from qa.rates.words import percent
from qa.stats import alerts as stats

DAY = timedelta(days=1)
NEW_NORMAL_AFTER = 14 * DAY
BACKLOG_AFTER = 3 * DAY
SETTLING_TIME = timedelta(minutes=20)
"""The hourly rules look at calls that started this long ago or more, whose verdicts are in."""


class Calm(Enum):
    WELL = "well"
    CANNOT_TELL = "cannot tell"


@dataclass(frozen=True)
class Trouble:
    message: str
    path: str


Reading = Calm | Trouble
CHECKED = Q(state__gt=State.UNCHECKED)
FLAG = Q(state__in=FLAGGED)


def _total(condition: Q) -> Coalesce:
    return Coalesce(Sum("count", filter=condition), 0)


def flag_rate(agent: Agent, now: datetime) -> Reading:
    today = then = timezone.localdate(now)
    # While it is open the baseline stays put, or the bad days would soon be their own baseline.
    if alert := agent.alerts.filter(rule=Rule.FLAG_RATE, cleared_at=None).first():
        if now - alert.opened_at > NEW_NORMAL_AFTER:
            return Calm.WELL
        then = timezone.localdate(alert.opened_at)
    flags, turns = _days(agent, then - (stats.BASELINE_DAYS + 2) * DAY, then - 3 * DAY)
    new_flags, new_turns = _days(agent, today - 2 * DAY, today - DAY)
    if len(turns) < stats.FEWEST_BASELINE_DAYS or len(new_turns) < 2:
        return Calm.CANNOT_TELL
    shifts = stats.daily_shifts(flags, turns, new_flags, new_turns)
    if abs(shifts.sum()) < 2:
        return Calm.CANNOT_TELL if shifts.any() else Calm.WELL
    recent = changes(Slice(agent, since=then - 8 * DAY, until=today))
    cause = f" {recent[-1].what} began on {recent[-1].day:%-d %b}." if recent else ""
    return Trouble(
        f"{percent(new_flags.sum() / new_turns.sum())} of checked turns were flagged in the last "
        f"two days, against {percent(flags.sum() / turns.sum())} before.{cause}",
        link("search", Slice(agent, since=today - 2 * DAY, until=today - DAY), flag="flagged"),
    )


def _days(agent: Agent, since: date, until: date) -> tuple[np.ndarray, np.ndarray]:
    counts = DailyCount.objects.filter(Slice(agent, since=since, until=until).q()).values("day")
    days = counts.annotate(flags=_total(FLAG), turns=_total(CHECKED)).filter(turns__gt=0)
    flags, turns = np.array(days.values_list("flags", "turns"), np.int64).reshape(-1, 2).T
    return flags, turns


def missed(agent: Agent, now: datetime) -> Reading:
    today = timezone.localdate(now)
    part = Slice(agent, since=today - stats.MISSED_DAYS * DAY, until=today - DAY)
    evidence = Evidence.of(part)
    if evidence.basis == Basis.NONE:
        return Calm.CANNOT_TELL
    at_least = stats.surely_missed(evidence.sample, evidence.population)
    if at_least <= agent.missed_target:
        return Calm.WELL
    return Trouble(
        f"In the last {stats.MISSED_DAYS} days at least {percent(at_least)} of checked turns were "
        f"hallucinations that it missed. The target is {percent(agent.missed_target)}.",
        link("search", part, flag="missed", label="hallucination"),
    )


@dataclass(frozen=True)
class Counts:
    turns: int
    checked: int
    flags: int


def _hour_and_usual(agent: Agent, now: datetime) -> tuple[Counts, Counts]:
    """The last settled hour, and the week before it, however little of that there is."""
    end = now - SETTLING_TIME
    start = end - timedelta(hours=1)
    first_day = timezone.localdate(start)
    turns = Turn.objects.filter(call__agent=agent, day__isnull=False)
    measures = {
        "turns": Count("*"),
        "checked": Count("pk", filter=CHECKED),
        "flags": Count("pk", filter=FLAG),
    }
    hour = turns.filter(call__started_at__gte=start, call__started_at__lt=end).aggregate(**measures)
    since_then = turns.filter(call__started_at__gte=start).aggregate(**measures)
    week = DailyCount.objects.filter(agent_id=agent.pk, day__gte=first_day - 7 * DAY).aggregate(
        turns=_total(Q()), checked=_total(CHECKED), flags=_total(FLAG)
    )
    return Counts(**hour), Counts(**{name: week[name] - since_then[name] for name in week})


def _today(agent: Agent, now: datetime) -> Callable[..., str]:
    since = timezone.localdate(now - SETTLING_TIME - timedelta(hours=1))
    return partial(link, "search", Slice(agent, since=since, until=timezone.localdate(now)))


def silent(agent: Agent, now: datetime) -> Reading:
    hour, usual = _hour_and_usual(agent, now)
    if hour.flags:
        return Calm.WELL
    if hour.turns < stats.FEWEST_TURNS_AN_HOUR or usual.checked < stats.FEWEST_USUAL_TURNS:
        return Calm.CANNOT_TELL
    if not hour.checked and usual.checked > 0.8 * usual.turns:
        message = f"None of the last hour's {hour.turns:,} agent turns has a verdict."
        return Trouble(message, _today(agent, now)(flag="unchecked"))
    if stats.flags_stopped(hour.flags, hour.checked, usual.flags, usual.checked):
        return Trouble(
            f"None of the last hour's {hour.checked:,} checked turns was flagged. Usually "
            f"{percent(usual.flags / usual.checked)} are.",
            _today(agent, now)(),
        )
    return Calm.CANNOT_TELL if usual.flags else Calm.WELL


def jump(agent: Agent, now: datetime) -> Reading:
    hour, usual = _hour_and_usual(agent, now)
    if hour.checked < stats.FEWEST_TURNS_AN_HOUR or usual.checked < stats.FEWEST_USUAL_TURNS:
        return Calm.CANNOT_TELL
    rate, usual_rate = hour.flags / hour.checked, usual.flags / usual.checked
    if stats.flags_jumped(hour.flags, hour.checked, usual.flags, usual.checked):
        return Trouble(
            f"{percent(rate)} of the last hour's {hour.checked:,} checked turns were flagged. "
            f"Usually {percent(usual_rate)} are.",
            _today(agent, now)(flag="flagged"),
        )
    return Calm.WELL if rate <= 2 * usual_rate else Calm.CANNOT_TELL


def severe(agent: Agent, now: datetime) -> Reading:
    if agent.alert_severity is None:
        return Calm.WELL
    part = Slice(agent, since=timezone.localdate(now - DAY), until=timezone.localdate(now))
    heard = Turn.objects.filter(part.q(), state=State.PASSED, severity__gte=agent.alert_severity)
    count = heard.filter(call__started_at__gte=now - DAY).exclude(final_label__hallucination=False)
    if not (turns := count.count()):
        return Calm.WELL
    return Trouble(
        f"Flags of severity {agent.alert_severity:g} or more that callers heard uncorrected in "
        f"the last 24 hours: {turns:,}.",
        link("search", part, flag="passed", severity=agent.alert_severity),
    )


def backlog(agent: Agent, now: datetime) -> Reading:
    tasks = Task.objects.filter(agent=agent, source=Source.QUEUE)
    # Each draw replaces a queue that nobody has started, so its tasks always look new.
    late = tasks.filter(created_at__lt=now - BACKLOG_AFTER).exists() or (
        tasks.filter(created_at__lt=now - DAY / 2).exists()
        and due_days(agent, timezone.localdate(now - BACKLOG_AFTER) - DAY)
    )
    if not late:
        return Calm.CANNOT_TELL if tasks.filter(queue__started=False).exists() else Calm.WELL
    return Trouble(
        f"{tasks.count():,} first reviews are waiting, some of turns more than "
        f"{BACKLOG_AFTER.days} days old. Review them, or lower the agent's daily reviews.",
        link("review", Slice(agent)),
    )


Rules = dict[Rule, Callable[[Agent, datetime], Reading]]
DAILY: Rules = {Rule.FLAG_RATE: flag_rate, Rule.MISSED: missed}
HOURLY: Rules = {Rule.SILENT: silent, Rule.JUMP: jump, Rule.SEVERE: severe, Rule.BACKLOG: backlog}
