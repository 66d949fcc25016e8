"""Which turns, and so which callers?"""

import json
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any

from django.conf import settings
from django.db.models import Max, Min, QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from dashboards.blocks import Block, Point, Summary, Table, TableCell
from dashboards.filters import DashboardContext
from dashboards.turn_search import matching_turns, saying, words_to_hear
from detection_logs.models import DailyCount, State, Turn
from qa.final_labels.heard import who_heard
from qa.models import ANSWERS
from qa.rates.slices import Slice

PER_PAGE = 50
MAX_LISTED = 1000
TRIED_FIRST = 4 * MAX_LISTED
SPREADSHEET_HEADER = [
    *("Call", "Turn", "Started", "Agent", "Text", "Detector said", "Severity", "Reviewers said"),
    *("Metadata", "Page", "False words"),
]
NARROW = ("words", "label", "type", "claim", "metadata", "reviewer", "source")


def blocks(context: DashboardContext) -> Iterator[Block]:
    found = sorted(_find(context.part, context.options, MAX_LISTED + 1), reverse=True)
    page = context.options["page"] or 1
    search = {name: value for name, value in context.options.items() if name != "page"}
    if context.options["words"] or not found:
        yield from _all_dates(context, search)
    ids = [pk for _, pk in found[(page - 1) * PER_PAGE : min(page * PER_PAGE, MAX_LISTED)]]
    rows = [
        [
            TableCell(turn.call.key, turn.get_absolute_url(), f"turn {turn.index}"),
            TableCell(
                f"{timezone.localtime(turn.call.started_at):%Y-%m-%d %H:%M}", "", str(turn.agent)
            ),
            TableCell(Truncator(turn.text[:400]).chars(300) or "No text"),
            TableCell(_flag(turn), aside="" if turn.severity is None else f"{turn.severity:.2f}"),
            TableCell(turn.final_label.in_a_list if hasattr(turn, "final_label") else ""),
        ]
        for turn in _with_details(Turn.objects.filter(pk__in=ids)).order_by("-day", "-pk")
    ]
    note = f"Found: {len(found):,}."
    if len(found) > MAX_LISTED:
        note = f"More than {MAX_LISTED:,} match, and only so many are listed. The CSV has them all."
    yield Table(
        "Turns",
        ["Call", "Started", "The agent said", "Detector", "Reviewers"],
        rows,
        note,
        "No turn matches in these dates. Words must be whole; put a phrase in double quotes.",
    )
    if page * PER_PAGE < min(len(found), MAX_LISTED):
        yield Summary(
            "", [Point(f"Page {page}.", context.turns(**search, page=page + 1), "Next page")]
        )


def _all_dates(context: DashboardContext, search: dict[str, Any]) -> Iterator[Summary]:
    counts = DailyCount.objects.filter(context.narrowed(since=None, until=None).q(), count__gt=0)
    days = counts.aggregate(since=Min("day"), until=Max("day"))
    if days["since"] and (days["since"] < context.since or days["until"] > context.until):
        text = f"Only {context.since:%-d %b %Y} to {context.until:%-d %b %Y} was searched."
        yield Summary(
            "", [Point(text, context.turns(**search, **days), "Search all dates", "warn")]
        )


def _find(part: Slice, wanted: dict[str, Any], limit: int) -> list[tuple[date | None, int]]:
    """The day and id of the turns that match."""
    if terms := words_to_hear(wanted):
        said = matching_turns(part, wanted).only("day", "text", "heard", "state")
        return [(turn.day, turn.pk) for turn in islice(who_heard(said, terms), limit)]
    if words := wanted["words"]:
        # The index is slow for a word that most turns have, so a few turns are first read without.
        few = [pk for _, pk in _find(part, wanted | {"words": ""}, TRIED_FIRST)]
        among_them = saying(Turn.objects.filter(pk__in=few), words).values_list("day", "pk")
        found = list(among_them[:limit])
        if len(found) == limit or len(few) < TRIED_FIRST:
            return found
    turns = matching_turns(part, wanted).values_list("day", "pk")
    # Asked for the latest, Postgres walks back through the days and tests each turn. That is quick
    # only if many match; the narrow filters have indexes of their own.
    narrow = [(name, wanted[name]) for name in NARROW if wanted[name]]
    return list((turns.order_by("-day") if narrow in ([], [("label", "none")]) else turns)[:limit])


def spreadsheet(context: DashboardContext) -> tuple[list[str], Iterator[list[Any]]]:
    turns = _with_details(matching_turns(context.part, context.options))
    terms = words_to_hear(context.options)
    return SPREADSHEET_HEADER, (
        [
            *(turn.call.key, turn.index, timezone.localtime(turn.call.started_at).isoformat()),
            *(str(turn.agent), turn.text, _flag(turn), turn.severity, _answer(turn)),
            json.dumps(turn.call.metadata, ensure_ascii=False),
            settings.PUBLIC_URL + turn.get_absolute_url(),
            "\n".join(_false_words(turn)),
        ]
        for turn in (who_heard(turns, terms) if terms else turns.iterator(500))
    )


def _with_details(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    joined = turns.select_related("call", "agent", "final_label", "task")
    return joined.defer("call__own_prompt", "call__variables", "agent__guidelines")


def _flag(turn: Turn) -> str:
    state = State(turn.state or 0).label
    return f"Flagged, {state.lower()}" if turn.flagged else str(state)


def _answer(turn: Turn) -> str:
    return ANSWERS[turn.final_label.hallucination] if hasattr(turn, "final_label") else ""


def _false_words(turn: Turn) -> list[str]:
    places = turn.final_label.places if hasattr(turn, "final_label") and turn.text else []
    return [turn.text[start:end] for start, end in places]
