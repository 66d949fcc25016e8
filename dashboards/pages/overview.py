"""What did callers hear, is it getting worse, and what needs doing?"""

from collections.abc import Iterator
from datetime import date, timedelta

from django.urls import reverse

from backoffice import audit
from backoffice.jobs.models import Job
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
from dashboards.models import Alert
from dashboards.truth import simulated_truth
from detection_logs.models import FLAGGED, Source
from grounding.schema import Outcome
from qa.models import FinalLabel, Task
from qa.rates.evidence import Basis, Evidence
from qa.rates.notes import notes_on
from qa.rates.report import divisor, rates_of
from qa.rates.slices import Slice
from qa.rates.words import interval, percent
from qa.stats import sample
from qa.stats.intervals import UNKNOWN, Rate, combine
from qa.stats.rates import share_with_outcome

WEEK = timedelta(days=7)


def blocks(context: DashboardContext) -> Iterator[Block]:
    evidence = context.evidence
    notes = [Point(note) for note in notes_on(evidence)]
    if not evidence.counted:
        if not context.latest_day_elsewhere:
            yield Summary("Nothing to measure yet", notes)
        yield _attention(context)
        return
    weeks = evidence.split(lambda row: context.until - (context.until - row.day) // WEEK * WEEK)
    changed = changes(context.part)
    yield _this_week(context, weeks)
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


def _this_week(context: DashboardContext, weeks: dict[date, Evidence]) -> Summary:
    title = f"The 7 days to {context.until:%-d %b}"
    now, before = (weeks.get(context.until - n * WEEK, Evidence()) for n in (0, 1))
    whole, whole_before = _headline(context, now), _headline(context, before)
    heard, heard_before = (rates_of(week).heard_uncorrected for week in (whole, whole_before))
    since = max(context.since, context.until - WEEK + timedelta(days=1))
    if heard.estimate is None:
        text = "Too few of these turns have been reviewed to say what callers heard."
        points = [Point(text, reverse("qa:review"), "Review turns")]
    else:
        text = (
            f"Callers heard a false statement, uncorrected, in {percent(heard.estimate)} of "
            f"{_noun(context)} ({interval(heard)}). "
        )
        if whole.uncovered:
            text += f"That leaves out {whole.uncovered:,} that have not been sampled. "
        tone, comparison = _compare(heard, heard_before)
        turns = context.turns(since=since, flag="heard", label="hallucination")
        points = [Point(text + comparison, turns, "See examples", tone)]
    earlier = before.split(lambda row: row.agent_id)
    rises = [
        (_flag_rate(part) - _flag_rate(earlier[agent_id]), agent_id, part)
        for agent_id, part in now.split(lambda row: row.agent_id).items()
        if part.measured and agent_id in earlier and earlier[agent_id].measured
    ]
    if rises and max(rises)[0] > 0:
        _, agent_id, part = max(rises)
        text = (
            f"Flags rose most for {context.agents[agent_id]}, from "
            f"{percent(_flag_rate(earlier[agent_id]))} to {percent(_flag_rate(part))}."
        )
        turns = context.turns(since=since, agent=context.agents[agent_id], flag="flagged")
        points.append(Point(text, turns, "See the flags"))
    return Summary(title, points, wide=False)


def _compare(now: Rate, before: Rate) -> tuple[str, str]:
    if now.estimate is None or before.estimate is None:
        return "", "The week before has no estimate."
    # `combine` keeps to [0, 1], so the difference is moved there: 0.5 means no change.
    change = combine(lambda a, b: (1 + a - b) / 2, now, before)
    was = percent(before.estimate)
    if change.low > 0.5:
        return "bad", f"That is more than the week before ({was})."
    if change.high < 0.5:
        return "good", f"That is less than the week before ({was})."
    return "", f"The week before it was {was}. The reviews cannot tell the two apart."


def _attention(context: DashboardContext) -> Summary:
    of_agent = {"agent": context.part.agent} if context.part.agent else {}
    alerts = Alert.objects.filter(cleared_at=None, **of_agent).select_related("agent")
    points = [Point(f"{a}. {a.message}", a.path, "Look", "bad") for a in alerts.order_by("-pk")]
    if waiting := Task.objects.filter(queue__isnull=False, **of_agent).count():
        points.append(Point(f"First reviews waiting: {waiting:,}.", reverse("qa:review"), "Review"))
    finals = FinalLabel.objects.filter(Slice(context.part.agent).q("turn__"))
    if seconds := Task.objects.filter(source=Source.SECOND, **of_agent).count():
        text = f"Second looks waiting: {seconds:,}. They keep the intervals wide."
        points.append(Point(text, reverse("qa:review"), "Review"))
    if disputes := finals.filter(disputed=True, turn__call__erased_at=None).count():
        url = reverse("admin:qa_dispute_changelist")
        points.append(Point(f"Disputes for a lead: {disputes:,}.", url, "Rule"))
    # Whoever ran a command has seen its error.
    unseen = Job.objects.filter(state=Job.State.FAILED).exclude(started_by=audit.COMMAND_LINE)
    if failed := unseen.filter(finished_at__date__gt=context.until - WEEK).count():
        url = f"{reverse('admin:jobs_job_changelist')}?state__exact=failed"
        points.append(Point(f"Jobs that failed this week: {failed:,}.", url, "See why", "warn"))
    return Summary("Needs attention", points or [Point("Nothing.")], wide=False)


def _tiles(context: DashboardContext) -> Tiles:
    evidence, truth = context.evidence.widest, simulated_truth(context.part, context.evidence)
    rates = rates_of(evidence)
    tiles = []
    for title, name, rate, flag in (
        ("Heard uncorrected", "heard_uncorrected", rates.heard_uncorrected, "heard"),
        ("Hallucinated", "prevalence", rates.prevalence, ""),
        ("Blocked before playing", "blocked", _stopped(evidence, Outcome.BLOCKED), "blocked"),
        ("Corrected aloud", "corrected", _stopped(evidence, Outcome.CORRECTED), "corrected"),
    ):
        note = f"of {divisor(evidence, _noun(context))}"
        if truth:
            note += f". Simulated truth: {percent(truth[name])}"
        tiles.append(
            Tile(title, rate_cell(rate, context.turns(flag=flag, label="hallucination")), note)
        )
    return Tiles(tiles)


def _stopped(evidence: Evidence, outcome: Outcome) -> Rate:
    if evidence.basis == Basis.NONE:
        return UNKNOWN
    event = evidence.mask(lambda row: row.outcome == outcome)
    usual = sample.BLOCKED if outcome == Outcome.BLOCKED else sample.CORRECTED
    return share_with_outcome(evidence.sample, evidence.population, event, usual)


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
        flagged = evidence.turns(*FLAGGED) / whole.checked if evidence.checked else None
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
    note = f"Shares of {_noun(context)}. The last two leave out those that have not been sampled."
    return Table("By agent", [*header, "Latest change"], rows, note)
