"""The top of the Overview: which agents changed lately, on what evidence, and what to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import urlencode

import numpy as np
from django.urls import reverse

from dashboards.blocks import Point, Summary
from dashboards.changes import changes
from dashboards.filters import DashboardContext
from detection_logs.models import FLAGGED, Agent
from qa.rates.evidence import Evidence
from qa.rates.report import rates_of
from qa.rates.words import interval, percent, period
from qa.stats.alerts import flags_shifted, rate_shifted

RECENT, BASELINE, DAY = timedelta(days=7), timedelta(days=28), timedelta(days=1)
LEAD_TIME = timedelta(days=3)
"""A change of prompt so long before the recent days can still be their cause."""


@dataclass(frozen=True)
class Shift:
    direction: int
    evidence: str
    is_reviewed: bool


def what_changed(context: DashboardContext) -> Summary:
    since = max(context.since, context.until - RECENT + DAY)
    wider = context.narrowed(since=since - BASELINE)
    evidence = context.evidence if context.since <= since - BASELINE else Evidence.of(wider)
    parts = evidence.split(
        lambda row: (row.agent_id, row.day >= since, row.day >= since - BASELINE)
    )
    pairs = {
        context.agents[agent]: (now, parts.get((agent, False, True)))
        for (agent, is_recent, _), now in parts.items()
        if is_recent
    }
    shifts = {agent: shift for agent, pair in pairs.items() if (shift := _shift(*pair))}
    worst_first = sorted(shifts, key=lambda agent: (-shifts[agent].direction, agent.name))
    points = [_point(context, agent, shifts[agent], since) for agent in worst_first]
    points += _others({agent: pair for agent, pair in pairs.items() if agent not in shifts})
    title = f"What changed in {period(since, context.until)}, against the four weeks before"
    return Summary(title, points or [Point("There are no turns in these days.")])


def _shift(now: Evidence, before: Evidence | None) -> Shift | None:
    """Reviewed hallucinations show a change best, then what callers heard, then flags alone."""
    if not before:
        return None
    new, old = rates_of(now.widest), rates_of(before.widest)
    heard = (
        f"Callers heard one uncorrected in {percent(new.heard_uncorrected.estimate)} "
        f"({interval(new.heard_uncorrected)}), against {percent(old.heard_uncorrected.estimate)}."
    )
    if direction := rate_shifted(new.prevalence, old.prevalence):
        text = (
            f"It said something false in {percent(new.prevalence.estimate)} of its turns "
            f"({interval(new.prevalence)}), against {percent(old.prevalence.estimate)}. {heard}"
        )
        return Shift(direction, text, is_reviewed=True)
    if direction := rate_shifted(new.heard_uncorrected, old.heard_uncorrected):
        return Shift(direction, heard.replace("heard one", "heard a false statement"), True)
    (flags, turns), (old_flags, old_turns) = _flags_by_day(now), _flags_by_day(before)
    if direction := flags_shifted(old_flags, old_turns, flags, turns):
        text = (
            f"The detector flagged {percent(flags.sum() / turns.sum())} of its checked turns, "
            f"against {percent(old_flags.sum() / old_turns.sum())}. The reviews so far do not "
            "show whether the agent or the detector has changed."
        )
        return Shift(direction, text, is_reviewed=False)
    return None


def _flags_by_day(evidence: Evidence) -> np.ndarray:
    days = Evidence(evidence.counted, hits_only=evidence.hits_only).split(lambda row: row.day)
    counts = [(day.turns(*FLAGGED), day.checked) for day in days.values() if day.measured]
    return np.array(counts, np.int64).reshape(-1, 2).T


def _point(context: DashboardContext, agent: Agent, shift: Shift, since: date) -> Point:
    part = context.narrowed(agent=agent, since=since - BASELINE)
    causes = [change for change in changes(part) if change.day >= since - LEAD_TIME]
    cause = "".join(f" {change.what} began on {change.day:%-d %b}." for change in causes[-2:])
    flags = context.turns(agent=agent, since=since, flag="flagged")
    if not shift.is_reviewed:
        text = f"{agent} is flagged {'more' if shift.direction > 0 else 'less'}. {shift.evidence}"
        more = [(reverse("qa:draw"), "Draw reviews to tell")]
        return Point(text + cause, flags, "Read the flags", "warn", more)
    if shift.direction < 0:
        return Point(f"{agent} got better. {shift.evidence}{cause}", tone="good")
    patterns = reverse("admin:instructions_pattern_changelist")
    examples = context.turns(agent=agent, since=since, label="hallucination")
    more = [(f"{patterns}?{urlencode({'agent__id__exact': agent.pk})}", "Find the cause")]
    return Point(
        f"{agent} got worse. {shift.evidence}{cause}", examples, "Read examples", "bad", more
    )


def _others(pairs: dict[Agent, tuple[Evidence, Evidence | None]]) -> Iterator[Point]:
    """No sign of a change is good news only where one could have been seen."""
    steady, new, blind = [], [], []
    for agent, (now, before) in sorted(pairs.items(), key=lambda item: item[0].name):
        if not before:
            new.append(agent.name)
        elif (now.measured and before.measured) or (now.widest.sampled and before.widest.sampled):
            steady.append(agent.name)
        else:
            blind.append(agent.name)
    if steady:
        yield Point(f"No clear change: {', '.join(steady)}.")
    if new:
        yield Point(f"No earlier calls to compare with: {', '.join(new)}.")
    if blind:
        text = f"Cannot tell, with no detector and too few reviews: {', '.join(blind)}."
        yield Point(text, reverse("qa:draw"), "Draw reviews")
