"""Is everything arriving?"""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Sum
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince

from backoffice.lists import MAX_COUNT
from dashboards import figures
from dashboards.blocks import (
    Block,
    Chart,
    Point,
    Summary,
    Table,
    TableCell,
    Tile,
    Tiles,
    count_cell,
)
from dashboards.filters import DashboardContext
from detection_logs.importers.models import Payload
from detection_logs.models import Call, Label, Refusal, State, Verdict
from qa.rates.evidence import Evidence
from qa.rates.words import counted

MAX_ROWS = 50


def blocks(context: DashboardContext) -> Iterator[Block]:
    counts = Evidence.counts_of(context.part)
    unchecked = counts.turns(State.UNCHECKED)
    refusals = Refusal.objects.order_by("-at", "-pk")
    refused = dict(Refusal.objects.values_list("whole").annotate(Sum("count")))
    if not counts.counted:
        text = (
            "Upload a file of calls, or have an admin make an API key and send them to "
            "/api/v1/calls."
        )
        upload = Point(text, reverse("importers:upload"), "Upload")
        yield Summary("No turns in this period", [upload])
    waiting = sum(model.objects.filter(turn=None)[:MAX_COUNT].count() for model in (Verdict, Label))
    yield Tiles(
        [
            Tile("Agent turns", count_cell(counts.checked + unchecked, context.turns())),
            Tile(
                "Unchecked",
                count_cell(unchecked, context.turns(flag="unchecked")),
                "no live verdict",
            ),
            Tile(
                "Refused items",
                count_cell(refused.get(False, 0) + Payload.objects.count(), "#refused"),
                "in the last 30 days, of any agent, kept payloads included",
            ),
            Tile(
                "Refused requests",
                count_cell(refused.get(True, 0), "#refused"),
                "in the last 30 days: a bad key, or a body that could not be read",
            ),
            Tile("Waiting", count_cell(waiting, "#waiting-for-their-turn"), "verdicts and labels"),
        ]
    )
    if unchecked:
        text = (
            f"No detector has checked {counted(unchecked, 'turn')}. Ops can have one of ours judge "
            "them. For new calls, they set “Judged by” on the agent's page."
        )
        form = f"{reverse('admin:jobs_job_add')}?kind=detect"
        yield Summary("", [Point(text, form, "Judge stored turns")])
    yield _volume(context, counts)
    yield _last_seen(context, counts)
    yield Table(
        "Refused",
        ["When", "What", "Sender", "Call", "Field", "Reason"],
        [
            [
                _moment(each.at),
                TableCell(counted(each.count, "request" if each.whole else "item")),
                *map(TableCell, (each.sender, each.call_key, each.field, each.message)),
            ]
            for each in refusals[:MAX_ROWS]
        ],
        f"The latest {MAX_ROWS} lines, whatever the filter. Repeats within an hour share a line.",
        "Nothing has been refused.",
    )
    yield _kept_payloads()
    yield _waiting()


def _volume(context: DashboardContext, counts: Evidence) -> Chart:
    traces = []
    for agent_id, part in sorted(counts.split(lambda row: row.agent_id).items()):
        agent, days = context.agents[agent_id], part.split(lambda row: row.day)
        points = {day: days[day].turns(*State.values) for day in sorted(days)}
        links = [context.turns(agent=agent, since=day, until=day) for day in points]
        traces.append(figures.day_bars(agent, points, figures.colour(agent_id - 1), links))
    return Chart(
        "Agent turns by day", figures.figure(traces, barmode="stack", xaxis=context.day_axis)
    )


def _last_seen(context: DashboardContext, counts: Evidence) -> Table:
    parts = counts.split(lambda row: row.agent_id)
    rows = []
    for agent in [context.part.agent] if context.part.agent else context.agents.values():
        part = parts.get(agent.pk, Evidence())
        calls = Call.objects.filter(agent=agent).only("started_at")
        call = calls.order_by("-started_at", "-pk").first()
        last = TableCell("Never")
        if call and call.started_at:
            ago = f"{timesince(call.started_at, depth=1)} ago"
            last = TableCell(_moment(call.started_at).text, call.get_absolute_url(), ago)
        unchecked = context.turns(agent=agent, flag="unchecked")
        rows.append(
            [
                TableCell(agent.name),
                count_cell(part.turns(*State.values), context.turns(agent=agent)),
                count_cell(part.turns(State.UNCHECKED), unchecked),
                last,
            ]
        )
    return Table(
        "Last seen", ["Agent", "Agent turns", "Unchecked", "Latest call"], rows, wide=False
    )


def _kept_payloads() -> Table:
    return Table(
        "Kept payloads",
        ["When", "Platform", "Call", "Reason", "Payload"],
        [
            [
                _moment(payload.at),
                *map(TableCell, (payload.platform, payload.call_key, payload.problem)),
                TableCell("Mend or replay", payload.get_absolute_url()),
            ]
            for payload in Payload.objects.defer("body").order_by("-pk")[:MAX_ROWS]
        ],
        f"The latest {MAX_ROWS} that a platform sent and that could not be stored.",
        "Every payload from a platform could be read.",
    )


def _waiting() -> Table:
    rows = []
    for model, sender in ((Verdict, "detector__name"), (Label, "reviewer")):
        waiting = model.objects.filter(turn=None)[:MAX_ROWS]
        for key, agent, index, name in waiting.values_list(
            "call__key", "call__agent", "turn_index", sender
        ):
            lacks = "Its call" if agent is None else "An agent turn with these words"
            lacks = lacks if agent is None or index is None else f"Agent turn {index}"
            rows.append(
                [TableCell(model.__name__), TableCell(name), TableCell(key), TableCell(lacks)]
            )
    return Table(
        "Waiting for their turn",
        ["Kind", "From", "Call", "Waits for"],
        rows,
        f"Up to {MAX_ROWS} of each kind. They are kept, and count once their turn arrives.",
        "Every verdict and label has found its turn.",
    )


def _moment(moment: datetime) -> TableCell:
    return TableCell(f"{timezone.localtime(moment):%Y-%m-%d %H:%M}")
