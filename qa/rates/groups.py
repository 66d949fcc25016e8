"""Rates by day, week, agent, prompt or a key of the calls' metadata."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from detection_logs.models import Agent, DailyCount, Prompt
from qa.models import FinalLabel
from qa.rates.report import measure
from qa.rates.slices import BadSlice, Slice

MAX_GROUPS = 400


def rates_as_json(part: Slice, group_by: str = "") -> dict[str, Any]:
    document = measure(part).as_json()
    if group_by:
        groups = dict(_groups(part, group_by))
        if len(groups) > MAX_GROUPS:
            raise BadSlice(f"That makes {len(groups):,} groups, and {MAX_GROUPS} is the most.")
        document["groups"] = [{"key": k, **measure(groups[k]).as_json()} for k in sorted(groups)]
    return document


def metadata_values(part: Slice, key: str) -> dict[int, str]:
    """By reviewed turn, where its call has the key. No other value could have an estimate."""
    rows = FinalLabel.objects.filter(part.q("turn__")).values_list("turn", "turn__call__metadata")
    values = {turn: metadata[key] for turn, metadata in rows if metadata.get(key) is not None}
    return {turn: (v if isinstance(v, str) else json.dumps(v))[:200] for turn, v in values.items()}


def _groups(part: Slice, by: str) -> Iterator[tuple[str, Slice]]:
    counts = DailyCount.objects.filter(replace(part, detector=None, metadata="").q(), count__gt=0)
    if by in ("day", "week"):
        for day in counts.values_list("day", flat=True).distinct():
            first = day - timedelta(days=day.weekday()) if by == "week" else day
            last = first + timedelta(days=6) if by == "week" else day
            since, until = max(first, part.since or first), min(last, part.until or last)
            yield str(first), replace(part, since=since, until=until)
    elif by == "agent":
        for agent in Agent.objects.filter(pk__in=counts.values("agent_id")):
            yield agent.name, replace(part, agent=agent)
    elif by == "prompt":
        for prompt in Prompt.objects.filter(pk__in=counts.values("prompt_id")).only("version"):
            yield prompt.version, replace(part, prompt=prompt.version)
    elif (key := by.removeprefix("metadata.")) != by and not part.metadata:
        for value in set(metadata_values(replace(part, detector=None), key).values()):
            yield value, replace(part, metadata=f"{key}={value}")
    else:
        raise BadSlice("Group by day, week, agent, prompt, or metadata.KEY with no such filter.")
