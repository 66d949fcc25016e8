"""Is anything wrong, and what do I do?"""

from collections.abc import Iterator
from datetime import date, timedelta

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
    rate_cell,
    share_cell,
)
from dashboards.changes import Change, changes
from dashboards.filters import DashboardContext
from dashboards.links import link
from dashboards.pages.todo import failed_jobs, open_alerts, review_work
from dashboards.pages.what_changed import what_changed
from dashboards.truth import simulated_truth
from detection_logs.models import FLAGGED
from grounding.schema import Outcome
from qa.rates.evidence import Evidence
from qa.rates.notes import notes_on
from qa.rates.report import divisor, rates_of, share_stopped
from qa.rates.words import counted, percent, period

BLOCKED, CORRECTED, PASSED = Outcome


def blocks(context: DashboardContext) -> Iterator[Block]:
    evidence = context.evidence
    notes = [Point(note) for note in notes_on(evidence)]
    if not evidence.counted:
        if not context.is_filtered_out:
            yield Summary("Nothing to measure yet", notes)
        yield _attention(context)
        return
    weeks = evidence.by_week(context.until)
    changed = changes(context.part)
    yield what_changed(context)
    yield _attention(context)
    yield _tiles(context)
    marks = figures.marks(changed, context.agents)
    yield _trend(context, weeks, marks)
    if evidence.checked:
        yield _flag_rates(context, marks)
    yield _agents(context, changed)
    yield Summary("About these numbers", notes)


def _headline(context: DashboardContext, evidence: Evidence) -> Evidence:
    """Every part of the page is of all turns or, while those have no sample, of checked turns."""
    return evidence.all_turns if context.evidence.widest is context.evidence.all_turns else evidence


def _noun(context: DashboardContext) -> str:
    return (
        "agent turns" if context.evidence.widest is context.evidence.all_turns else "checked turns"
    )


def _attention(context: DashboardContext) -> Summary:
    points = [*open_alerts(context.part), *review_work(context.part)]
    points += [] if context.part.agent else failed_jobs()
    return Summary("Needs attention", points or [Point("Nothing.")])


def _tiles(context: DashboardContext) -> Tiles:
    evidence, truth = context.evidence.widest, simulated_truth(context.part, context.evidence)
    rates = rates_of(evidence)
    blocked, corrected = (share_stopped(evidence, outcome) for outcome in (BLOCKED, CORRECTED))
    tiles = []
    for title, name, rate, flag, outcomes in (
        ("Heard uncorrected", "heard_uncorrected", rates.heard_uncorrected, "heard", [PASSED]),
        ("Hallucinated", "prevalence", rates.prevalence, "", list(Outcome)),
        ("Blocked before playing", "blocked", blocked, "blocked", [BLOCKED]),
        ("Corrected aloud", "corrected", corrected, "corrected", [CORRECTED]),
    ):
        found = sum(row.outcome in outcomes for row in context.evidence.reviewed)
        note = "No sample yet."
        if rate.estimate is not None:
            about = float(f"{rate.estimate * evidence.population.turns:.2g}")
            note = f"About {about:,.0f} turns, of which reviewers found {found:,}."
            note = counted(found, "turn") + "." if rate.low == rate.high else note
        note += f" Simulated truth: {percent(truth[name])}." if truth else ""
        examples = context.turns(flag=flag, label="hallucination")
        tiles.append(Tile(title, rate_cell(rate, examples), note))
    dates = period(context.since, context.until)
    return Tiles(tiles, f"{dates}: shares of {divisor(evidence, _noun(context))}")


def _trend(context: DashboardContext, weeks: dict[date, Evidence], marks: figures.Json) -> Chart:
    spans = {end: (max(context.since, end - timedelta(days=6)), end) for end in sorted(weeks)}
    middles = {end: since + (end - since) / 2 for end, (since, _) in spans.items()}
    rates = {end: rates_of(_headline(context, weeks[end])) for end in spans}
    links = [context.turns(since=a, until=b, label="hallucination") for a, b in spans.values()]
    traces = []
    for title, name, hue in (
        ("Hallucinated", "prevalence", figures.VIOLET),
        ("Heard uncorrected", "heard_uncorrected", figures.RED),
    ):
        by_week = {middles[end]: getattr(rates[end], name) for end in spans}
        traces += figures.band(title, by_week, hue, links)
    truth = {
        middles[end]: known["prevalence"]
        for end, (since, _) in spans.items()
        if (known := simulated_truth(context.narrowed(since=since, until=end), weeks[end]))
    }
    if truth:
        dashed = {"color": figures.GREY, "dash": "dash", "width": 1.5}
        traces.append(figures.line("Simulated truth", truth, figures.GREY) | {"line": dashed})
    return Chart(
        "True rates by week",
        figures.figure(traces, yaxis=figures.PERCENT_AXIS, xaxis=context.day_axis, **marks),
        f"Shares of {_noun(context)}, from the blind sample. Bands are 95% intervals.",
    )


def _flag_rates(context: DashboardContext, marks: figures.Json) -> Chart:
    traces = []
    counts = Evidence(context.evidence.counted, hits_only=context.evidence.hits_only)
    for agent_id, part in sorted(counts.split(lambda row: row.agent_id).items()):
        agent, days = context.agents[agent_id], sorted(part.split(lambda row: row.day).items())
        points = {day: _flag_rate(one) for day, one in days if one.measured}
        links = [context.turns(agent=agent, since=d, until=d, flag="flagged") for d in points]
        traces.append(figures.line(agent, points, figures.colour(agent_id - 1), links))
    return Chart(
        "Flags by day",
        figures.figure(traces, yaxis=figures.PERCENT_AXIS, xaxis=context.day_axis, **marks),
        "Shares of checked turns, counted exactly. Some flags are false, and misses are not here.",
    )


def _flag_rate(evidence: Evidence) -> float:
    return evidence.turns(*FLAGGED) / evidence.checked


def _agents(context: DashboardContext, changed: list[Change]) -> Table:
    latest = {change.agent_id: f"{change.what}, {change.day:%-d %b}" for change in changed}
    rows = []
    for agent_id, evidence in context.evidence.split(lambda row: row.agent_id).items():
        agent, whole = context.agents[agent_id], _headline(context, evidence)
        rates = rates_of(whole)
        false = context.turns(agent=agent, label="hallucination")
        heard = context.turns(agent=agent, label="hallucination", flag="heard")
        flagged = _flag_rate(evidence) if evidence.checked else None
        rows.append(
            [
                TableCell(agent.name, link("overview", context.narrowed(agent=agent))),
                count_cell(whole.checked, context.turns(agent=agent)),
                share_cell(flagged, context.turns(agent=agent, flag="flagged")),
                rate_cell(rates.prevalence, false),
                rate_cell(rates.heard_uncorrected, heard),
                TableCell(latest.get(agent_id, "None")),
            ]
        )
    header = ["Agent", _noun(context).capitalize(), "Flagged", "Hallucinated", "Heard uncorrected"]
    rows.sort(key=lambda row: row[0].text)
    note = f"Flags are shares of checked turns, and the rates of sampled {_noun(context)}."
    return Table("By agent", [*header, "Latest change"], rows, note)
