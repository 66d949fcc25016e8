"""What did callers hear, is it getting worse, and what needs doing?"""

from collections.abc import Iterator
from datetime import date, timedelta

from django.urls import reverse

from dashboards import figures
from dashboards.blocks import (
    Block,
    Cell,
    Chart,
    Point,
    Summary,
    Table,
    Tile,
    Tiles,
    count_cell,
    rate_cell,
    share_cell,
)
from dashboards.changes import Change, changes
from dashboards.filters import Scene
from dashboards.links import link
from dashboards.models import Alert
from dashboards.truth import simulated_truth
from detection_logs.models import FLAGGED, State
from jobs import audit
from jobs.models import Job
from qa.evidence import Basis, Evidence
from qa.formatting import interval, percent
from qa.models import Judgement, Task
from qa.rates import live_report
from qa.stats.intervals import UNKNOWN, Rate, combine
from qa.stats.rates import stratum_share

WEEK = timedelta(days=7)


def blocks(scene: Scene) -> Iterator[Block]:
    evidence = scene.evidence
    report = live_report(evidence)
    if not report.turns:
        if not scene.latest_day_elsewhere:
            yield Summary("Nothing to measure yet", [Point(note) for note in report.notes])
        yield _attention(scene)
        return
    weeks = evidence.split(lambda row: scene.until - (scene.until - row.day) // WEEK * WEEK)
    changed = changes(scene.part)
    yield _this_week(scene, weeks)
    yield _attention(scene)
    yield _tiles(scene, evidence)
    marks = figures.marks(changed, scene.agents)
    yield _trend(scene, weeks, marks)
    yield _flag_rates(scene, marks)
    yield _agents(scene, changed)
    yield Summary("About these numbers", [Point(note) for note in report.notes])


def _this_week(scene: Scene, weeks: dict[date, Evidence]) -> Summary:
    title = f"The 7 days to {scene.until:%-d %b}"
    now, before = (weeks.get(scene.until - n * WEEK, Evidence([], [], [])) for n in (0, 1))
    heard, heard_before = (live_report(week).rates.heard_uncorrected for week in (now, before))
    since = max(scene.since, scene.until - WEEK + timedelta(days=1))
    if heard.estimate is None:
        text = "Too few of these turns have been reviewed to say what callers heard."
        points = [Point(text, reverse("qa:review"), "Review turns")]
    else:
        text = (
            f"Callers heard a false statement, uncorrected, in {percent(heard.estimate)} of "
            f"checked turns ({interval(heard)}). "
        )
        if uncovered := now.checked - now.population.turns:
            text += f"That leaves out {uncovered:,} in no started queue. "
        tone, comparison = _compare(heard, heard_before)
        turns = scene.turns(since=since, flag="heard", label="hallucination")
        points = [Point(text + comparison, turns, "See examples", tone)]
    earlier = before.split(lambda row: row.agent_id)
    rises = [
        (_flag_rate(part) - _flag_rate(earlier[agent_id]), agent_id, part)
        for agent_id, part in now.split(lambda row: row.agent_id).items()
        if part.checked and agent_id in earlier and earlier[agent_id].checked
    ]
    if rises and max(rises)[0] > 0:
        _, agent_id, part = max(rises)
        text = (
            f"Flags rose most for {scene.agents[agent_id]}, from "
            f"{percent(_flag_rate(earlier[agent_id]))} to {percent(_flag_rate(part))}."
        )
        turns = scene.turns(since=since, agent=scene.agents[agent_id], flag="flagged")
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


def _attention(scene: Scene) -> Summary:
    of_agent = {"agent": scene.part.agent} if scene.part.agent else {}
    alerts = Alert.objects.filter(cleared_at=None, **of_agent).select_related("agent")
    points = [Point(f"{a}. {a.message}", a.path, "Look", "bad") for a in alerts.order_by("-pk")]
    if waiting := Task.objects.filter(queue__isnull=False, **of_agent).count():
        points.append(Point(f"First reviews waiting: {waiting:,}.", reverse("qa:review"), "Review"))
    if disputes := Judgement.objects.filter(disputed=True, turn__call__erased_at=None).count():
        url = reverse("admin:qa_dispute_changelist")
        points.append(Point(f"Disputes for a lead: {disputes:,}.", url, "Rule"))
    # Whoever ran a command has seen its error.
    unseen = Job.objects.filter(state=Job.State.FAILED).exclude(started_by=audit.COMMAND_LINE)
    if failed := unseen.filter(finished_at__date__gt=scene.until - WEEK).count():
        url = f"{reverse('admin:jobs_job_changelist')}?state__exact=failed"
        points.append(Point(f"Jobs that failed this week: {failed:,}.", url, "See why", "warn"))
    return Summary("Needs attention", points or [Point("Nothing.")], wide=False)


def _tiles(scene: Scene, evidence: Evidence) -> Tiles:
    report, truth = live_report(evidence), simulated_truth(scene.part, evidence)
    rates = report.rates
    tiles = []
    for title, name, rate, flag in (
        ("Hallucinated", "prevalence", rates.prevalence, ""),
        ("Blocked before playing", "blocked", _caught(evidence, State.BLOCKED), "blocked"),
        ("Corrected aloud", "corrected", _caught(evidence, State.CORRECTED), "corrected"),
        ("Heard uncorrected", "heard_uncorrected", rates.heard_uncorrected, "heard"),
    ):
        note = f"of {report.divisor}"
        if truth:
            note += f". Simulated truth: {percent(truth[name])}"
        tiles.append(
            Tile(title, rate_cell(rate, scene.turns(flag=flag, label="hallucination")), note)
        )
    return Tiles(tiles)


def _caught(evidence: Evidence, state: State) -> Rate:
    """Of the turns that the rates cover, the true flags with this outcome."""
    if evidence.basis == Basis.NONE:
        return UNKNOWN
    stratum, within = evidence.stratum(state), evidence.mask(lambda row: row.state == state)
    true = stratum_share(evidence.sample, within, evidence.sample.hallucination, stratum)
    share = stratum.turns / evidence.population.turns
    estimate = None if true.estimate is None else true.estimate * share
    return Rate(estimate, true.low * share, true.high * share)


def _trend(scene: Scene, weeks: dict[date, Evidence], marks: figures.Json) -> Chart:
    spans = {end: (max(scene.since, end - timedelta(days=6)), end) for end in sorted(weeks)}
    middles = {end: since + (end - since) / 2 for end, (since, _) in spans.items()}
    rates = {end: live_report(weeks[end]).rates for end in spans}
    links = [scene.turns(since=a, until=b, label="hallucination") for a, b in spans.values()]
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
        if (known := simulated_truth(scene.narrowed(since=since, until=end), weeks[end]))
    }
    if truth:
        dashed = {"color": figures.GREY, "dash": "dash", "width": 1.5}
        traces.append(figures.line("Simulated truth", truth, figures.GREY) | {"line": dashed})
    return Chart(
        "True rates by week",
        figures.figure(traces, yaxis=figures.PERCENT_AXIS, xaxis=scene.day_axis, **marks),
        "Shares of checked turns, from the blind sample. Bands are 95% intervals.",
    )


def _flag_rates(scene: Scene, marks: figures.Json) -> Chart:
    traces = []
    counts = Evidence(scene.evidence.counted, [], [])
    for agent_id, part in sorted(counts.split(lambda row: row.agent_id).items()):
        agent, days = scene.agents[agent_id], sorted(part.split(lambda row: row.day).items())
        points = {day: _flag_rate(one) for day, one in days if one.checked}
        links = [scene.turns(agent=agent, since=d, until=d, flag="flagged") for d in points]
        traces.append(figures.line(agent, points, figures.colour(agent_id - 1), links))
    return Chart(
        "Flags by day",
        figures.figure(traces, yaxis=figures.PERCENT_AXIS, xaxis=scene.day_axis, **marks),
        "Shares of checked turns, counted exactly. Some flags are false, and misses are not here.",
    )


def _flag_rate(evidence: Evidence) -> float:
    return evidence.turns(*FLAGGED) / evidence.checked


def _agents(scene: Scene, changed: list[Change]) -> Table:
    latest = {change.agent_id: f"{change.what}, {change.day:%-d %b}" for change in changed}
    rows = []
    for agent_id, evidence in scene.evidence.split(lambda row: row.agent_id).items():
        agent, report = scene.agents[agent_id], live_report(evidence)
        false = scene.turns(agent=agent, label="hallucination")
        heard = scene.turns(agent=agent, label="hallucination", flag="heard")
        flagged = report.flagged / report.turns if report.turns else None
        rows.append(
            [
                Cell(agent.name, link("overview", scene.narrowed(agent=agent))),
                count_cell(report.turns, scene.turns(agent=agent, flag="checked")),
                share_cell(flagged, scene.turns(agent=agent, flag="flagged")),
                rate_cell(report.rates.prevalence, false),
                rate_cell(report.rates.heard_uncorrected, heard),
                Cell(latest.get(agent_id, "None")),
            ]
        )
    header = ["Agent", "Checked turns", "Flagged", "Hallucinated", "Heard uncorrected"]
    rows.sort(key=lambda row: row[0].text)
    note = "Shares of checked turns. The last two leave out those in no started queue."
    return Table("By agent", [*header, "Latest change"], rows, note)
