"""The turns that match, the newest first."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from dashboards.search.filters import matching_turns
from dashboards.search.words import alternatives
from detection_logs.models import Agent, Call, Turn
from qa.final_labels.who_heard import who_heard
from qa.rates.slices import Slice

FIRST_WINDOW = timedelta(minutes=5)
GROWTH = 8
ROWS_PER_FETCH = 500


def found_turns(
    part: Slice, wanted: dict[str, Any], *, whole: bool = False, limit: int | None = None
) -> Iterator[Turn]:
    """A call's turns come together. Unless `whole`, little but their ids is loaded.

    Sorting every match is slow when most turns match, and walking back through the calls is slow
    when few do. So it asks for the last minutes, and then for ever longer stretches before that.
    """
    hearing = alternatives(wanted["words"]) if wanted["flag"] == "heard" else []
    for days, window in _windows(part):
        # Postgres tests conditions in the order given, so the days must come before the words.
        turns = matching_turns(days, wanted).filter(window)
        turns = turns.order_by("-call__started_at", "call", "index")
        few = turns.only("state", *("text", "heard") * bool(hearing))
        turns = with_details(turns) if whole else few
        if hearing:
            yield from who_heard(turns, hearing)
        else:
            yield from turns[:limit] if limit else turns.iterator(ROWS_PER_FETCH)


def with_details(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    joined = turns.select_related("call", "agent", "final_label", "task")
    return joined.defer("call__own_prompt", "call__variables", "agent__guidelines")


def _windows(part: Slice) -> Iterator[tuple[Slice, Q]]:
    assert part.since
    assert part.until
    first, end = (
        timezone.make_aware(datetime.combine(day, time.min))
        for day in (part.since, part.until + timedelta(days=1))
    )
    # The index of calls by time begins with their agent, so the agents are always named.
    agents = [part.agent.pk] if part.agent else list(Agent.objects.values_list("pk", flat=True))
    calls = Call.objects.filter(started_at__lt=end)
    latest = [calls.filter(agent=pk).aggregate(at=Max("started_at"))["at"] for pk in agents]
    start, length = max(filter(None, latest), default=first), FIRST_WINDOW
    while end > first:
        start = max(first, start - length)
        since, until = map(timezone.localdate, (start, end - timedelta.resolution))
        began = Q(call__agent__in=agents, call__started_at__gte=start, call__started_at__lt=end)
        yield replace(part, since=since, until=until), began
        end, length = start, length * GROWTH
