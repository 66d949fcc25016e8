"""The days on which an agent's prompt or live detector changed."""

from collections import Counter, defaultdict
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Sum

from detection_logs.models import DailyCount, Detector, Prompt
from qa.rates.slices import Slice


class Change(NamedTuple):
    day: date
    agent_id: int
    what: str


def changes(part: Slice) -> list[Change]:
    """A change is a day on which most turns have another one than before. Oldest first."""
    return sorted([*_changes(part, Prompt, "prompt_id"), *_changes(part, Detector, "detector_id")])


def _changes(part: Slice, model: Any, column: str) -> list[Change]:
    counts = DailyCount.objects.filter(part.q(), count__gt=0).exclude(**{column: 0})
    days: dict[tuple[int, date], Counter[int]] = defaultdict(Counter)
    for agent_id, day, pk, turns in counts.values_list("agent_id", "day", column).annotate(
        Sum("count")
    ):
        days[agent_id, day][pk] = turns
    found = []
    before: dict[int, int] = {}
    for (agent_id, day), used in sorted(days.items()):
        [(pk, turns)] = used.most_common(1)
        if turns * 2 > used.total():
            if before.setdefault(agent_id, pk) != pk:
                found.append((day, agent_id, pk))
            before[agent_id] = pk
    rows = model.objects.in_bulk({pk for *_, pk in found})
    return [Change(day, agent, f"{model.__name__} {rows[pk]}") for day, agent, pk in found]
