"""Which turns, and so which callers?"""

import json
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from django.utils import timezone
from django.utils.text import Truncator

from dashboards.blocks import Block, Point, Summary, Table, TableCell
from dashboards.filters import DashboardContext
from dashboards.search.results import found_turns, with_details
from detection_logs.models import Call, Installation, State, Turn
from qa.models import ANSWERS
from qa.rates.words import counted, period

PER_PAGE = 50
MAX_COUNTED, MAX_LISTED = 250, 1000
Spreadsheet = tuple[list[str], Iterator[list[Any]]]


def blocks(context: DashboardContext) -> Iterator[Block]:
    page = context.options["page"] or 1
    sought = min(max(page * PER_PAGE, MAX_COUNTED), MAX_LISTED)
    matches = found_turns(context.part, context.options, limit=sought + 1)
    found = [turn.pk for turn in islice(matches, sought + 1)]
    search = {name: value for name, value in context.options.items() if name != "page"}
    words = context.options["words"]
    if call := words and Call.objects.filter(key=words, agent__isnull=False).first():
        yield Summary("", [Point(f"{call} is a call's id.", call.get_absolute_url(), "Open it")])
    if words or not found:
        yield from _other_dates(context, search)
    if found:
        yield Summary("", list(_about(context, search, len(found), sought)))
    ids = found[(page - 1) * PER_PAGE : min(page * PER_PAGE, MAX_LISTED)]
    turns = with_details(Turn.objects.all()).in_bulk(ids)
    yield Table(
        "Turns",
        ["Call", "Started", "The agent said", "Detector", "Reviewers"],
        [_row(turns[pk]) for pk in ids],
        empty="No turn matches in these dates. Words must be whole. Put a phrase in double "
        "quotes, and OR between alternatives.",
    )
    if page * PER_PAGE < min(len(found), MAX_LISTED):
        more = context.turns(**search, page=page + 1)
        yield Summary("", [Point(f"Page {page}.", more, "Next page")])


def _about(
    context: DashboardContext, search: dict[str, Any], found: int, sought: int
) -> Iterator[Point]:
    text = f"Found {counted(found, 'turn')}, the newest first."
    if found > sought:
        text = f"More than {sought:,} turns match. The newest are listed. A download has all."
    more = [(context.turns(**search, csv="turns"), "Download the turns")]
    if not search["flag"]:
        more.append((context.turns(**search | {"flag": "heard"}), "Only those heard uncorrected"))
    yield Point(text, context.turns(**search, csv="callers"), "Download the callers", more=more)
    if search["label"] in ("hallucination", "clean"):
        yield Point(
            "These are only the turns that reviewers have labelled. A rate also counts the many "
            "like them that nobody has read, so it stands for more turns than are listed here."
        )


def _other_dates(context: DashboardContext, search: dict[str, Any]) -> Iterator[Summary]:
    since, until = context.all_days
    if since and until and (since < context.since or until > context.until):
        text = f"Only {period(context.since, context.until)} was searched."
        everywhere = context.turns(**search, since=since, until=until)
        yield Summary("", [Point(text, everywhere, "Search all dates", "warn")])


def _row(turn: Turn) -> list[TableCell]:
    started = f"{timezone.localtime(turn.call.started_at):%Y-%m-%d %H:%M}"
    return [
        TableCell(turn.call.key, turn.get_absolute_url(), f"turn {turn.index}"),
        TableCell(started, aside=str(turn.agent)),
        TableCell(Truncator(turn.text[:400]).chars(300) or "No text"),
        TableCell(_flag(turn), aside="" if turn.severity is None else f"{turn.severity:.2f}"),
        TableCell(turn.final_label.in_a_list if hasattr(turn, "final_label") else ""),
    ]


def turns_sheet(context: DashboardContext) -> Spreadsheet:
    header = ["Call", "Turn", "Started", "Agent", "Text", "Detector said", "Severity"]
    site = Installation.get().url
    return [*header, "Reviewers said", "Metadata", "Page", "False words"], (
        [
            *(turn.call.key, turn.index, _started(turn.call), str(turn.agent), turn.text),
            *(_flag(turn), turn.severity, _answer(turn), _metadata(turn.call)),
            *(site + turn.get_absolute_url(), "\n".join(_false_words(turn))),
        ]
        for turn in found_turns(context.part, context.options, whole=True)
    )


def callers_sheet(context: DashboardContext) -> Spreadsheet:
    """One row for a call, whose metadata is where a team keeps who called."""
    turns, site = found_turns(context.part, context.options, whole=True), Installation.get().url
    by_call = ((call, list(said)) for call, said in groupby(turns, lambda turn: turn.call))
    header = ["Call", "Started", "Agent", "Turns", "The agent said", "Metadata", "Page"]
    return [*header, "Detector said"], (
        [
            *(call.key, _started(call), str(said[0].agent), len(said)),
            *("\n".join(turn.text for turn in said), _metadata(call)),
            *(site + said[0].get_absolute_url(), "\n".join(map(_flag, said))),
        ]
        for call, said in by_call
    )


def _started(call: Call) -> str:
    return timezone.localtime(call.started_at).isoformat()


def _metadata(call: Call) -> str:
    return json.dumps(call.metadata, ensure_ascii=False)


def _flag(turn: Turn) -> str:
    state = State(turn.state or 0).label
    return f"Flagged, {state.lower()}" if turn.flagged else str(state)


def _answer(turn: Turn) -> str:
    return ANSWERS[turn.final_label.hallucination] if hasattr(turn, "final_label") else ""


def _false_words(turn: Turn) -> list[str]:
    places = turn.final_label.places if hasattr(turn, "final_label") and turn.text else []
    return [turn.text[start:end] for start, end in places]
