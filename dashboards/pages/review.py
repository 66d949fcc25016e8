"""Are there enough reviews, can they be trusted, and what would more of them buy?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from django.db.models import Count, Q
from django.urls import reverse
from django.utils import timezone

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
    share_cell,
)
from dashboards.filters import DashboardContext
from detection_logs.models import Label, Source
from qa.models import Task
from qa.rates.evidence import Basis
from qa.rates.notes import notes_on
from qa.rates.report import MEANINGS
from qa.rates.words import counted, percent
from qa.reviewers.scores import Scores, scores_of
from qa.stats.agreement import krippendorff_alpha
from qa.stats.rates import with_more_reviews

MULTIPLES = (1, 2, 3, 5, 10)


def blocks(context: DashboardContext) -> Iterator[Block]:
    whole = context.evidence.all_turns
    if not whole.checked:
        if not context.is_filtered_out:
            yield Summary("Nothing to review yet", [Point(note) for note in notes_on(whole)])
        return
    scores = scores_of(context.part)
    sampled = count_cell(len(context.evidence.widest.sampled), context.turns(label="any"))
    covered = share_cell(context.evidence.widest.population.turns / whole.checked, context.turns())
    waiting = count_cell(sum(row.waiting for row in whole.reviewed), context.turns(label="waiting"))
    yield Tiles(
        [
            Tile("Sampled", sampled, "reviewed turns"),
            Tile("Covered", covered, f"of {whole.checked:,} agent turns have a sample"),
            Tile("Waiting", waiting, "for a second look or a lead's ruling"),
            _agreement(context, scores),
        ]
    )
    yield _by_day(context)
    if context.evidence.basis == Basis.SAMPLE:
        yield _more_reviews(context)
    yield _coverage(context)
    yield _reviewers(context, scores)


def _agreement(context: DashboardContext, scores: Scores) -> Tile:
    alpha = krippendorff_alpha(scores.overlap)
    cell = TableCell("–" if alpha is None else f"{alpha:.2f}", context.turns(source=Source.OVERLAP))
    turns = counted(len(scores.overlap), "turn")
    note = f"Krippendorff's alpha on {turns} that two people got at random"
    return Tile("Agreement", cell, note if scores.overlap else "No turn has had two blind looks")


def _seconds(times: Sequence[float]) -> TableCell:
    return TableCell(f"{median(times):.0f} s", values=(median(times),)) if times else TableCell("–")


def _by_day(context: DashboardContext) -> Chart:
    labels = Label.objects.filter(context.part.q("turn__"), turn__isnull=False, withdrawn=False)
    days: dict[str, Counter[Any]] = defaultdict(Counter)
    zone = timezone.get_current_timezone()
    for source, labelled, received in labels.values_list("source", "labelled_at", "received_at"):
        days[source][(labelled or received).astimezone(zone).date()] += 1
    traces = [
        figures.day_bars(source.label, days[source], figures.colour(position))
        for position, source in enumerate(Source)
        if source in days
    ]
    given = [day for counts in days.values() for day in counts] or [timezone.localdate()]
    figure = figures.figure(traces, barmode="stack", xaxis=figures.day_axis(min(given), max(given)))
    return Chart(
        "Labels by day", figure, "Labels of this period's turns, on the day they were given."
    )


def _more_reviews(context: DashboardContext) -> Table:
    evidence = context.evidence
    names = ("heard_uncorrected", "false_negative_rate", "false_positive_rate")
    rows = []
    for times in MULTIPLES:
        reviews = times * len(evidence.sampled)
        if times == 1 or reviews <= evidence.population.turns:
            rates = with_more_reviews(evidence.sample, evidence.population, times)
            widths = [100 * (getattr(rates, n).high - getattr(rates, n).low) for n in names]
            more = f"{reviews - len(evidence.sampled):,} more" if times > 1 else "now"
            rows.append(
                [
                    TableCell(f"{reviews:,}", aside=more, values=(reviews,)),
                    *(TableCell(f"{width:.2f} points", values=(width,)) for width in widths),
                ]
            )
    return Table(
        "What more reviews buy",
        ["Reviews", *(MEANINGS[name].title for name in names)],
        rows,
        "The width of each 95% interval, if further reviews found the same rates.",
        wide=False,
    )


def _coverage(context: DashboardContext) -> Table:
    first = Q(source=Source.QUEUE)
    tasks = Task.objects.filter(context.part.q("turn__")).values_list("agent")
    second = Q(source=Source.SECOND)
    counts = tasks.annotate(a=Count("pk", filter=first), b=Count("pk", filter=second))
    waiting = {agent_id: rest for agent_id, *rest in counts}
    rows = []
    for agent_id, evidence in context.evidence.split(lambda row: row.agent_id).items():
        agent, whole, sampled = context.agents[agent_id], evidence.all_turns, evidence.widest
        uncovered = whole.checked - sampled.population.turns
        rows.append(
            [
                TableCell(agent.name),
                count_cell(whole.checked, context.turns(agent=agent)),
                count_cell(uncovered, reverse("admin:qa_queue_changelist")),
                count_cell(len(whole.reviewed), context.turns(agent=agent, label="any")),
                count_cell(len(sampled.sampled), context.turns(agent=agent, source=Source.QUEUE)),
                *(count_cell(n, reverse("qa:review")) for n in waiting.get(agent_id, (0, 0))),
            ]
        )
    header = ["Agent", "Agent turns", "Not sampled", "Reviewed", "In the sample"]
    return Table(
        "Progress by agent",
        [*header, "First looks waiting", "Second looks waiting"],
        sorted(rows, key=lambda row: row[0].text),
        "A label is in the sample once every turn before it in its queue has one. While a second "
        "look waits, the first label stands.",
    )


def _reviewers(context: DashboardContext, scores: Scores) -> Table:
    rows = [
        [
            TableCell(reviewer),
            count_cell(len(score.answers), context.turns(reviewer=reviewer)),
            _tally([answer is True for answer in score.answers]),
            _tally([answer is None for answer in score.answers]),
            *map(_tally, (score.overturned, score.agreed, score.known_first, score.known_second)),
            _seconds(score.seconds),
        ]
        for reviewer, score in sorted(scores.by_reviewer.items())
    ]
    header = [
        *("Reviewer", "Turns", "Said hallucination", "Could not judge", "Overturned", "Agreed"),
        *("Known answers right", "Known marks right", "Median time"),
    ]
    note = (
        "Each turn counts once, by the reviewer's first answer. A second look or a ruling "
        "overturns. Agreement is with a colleague who also looked blind. Known answers, of all "
        "dates, are served blind or with marked words; someone who confirms every mark fails those."
    )
    return Table("By reviewer", header, rows, note, "Nobody has labelled yet.")


def _tally(answers: Sequence[bool]) -> TableCell:
    if not answers:
        return share_cell(None)
    share = sum(answers) / len(answers)
    return TableCell(percent(share), aside=f"{sum(answers):,} of {len(answers):,}", values=(share,))
