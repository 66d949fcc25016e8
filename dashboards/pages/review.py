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
    Cell,
    Chart,
    Point,
    Summary,
    Table,
    Tile,
    Tiles,
    count_cell,
    share_cell,
)
from dashboards.filters import Scene
from detection_logs.models import Label, Source
from qa.consensus import FIRST_REVIEWS
from qa.evidence import Basis
from qa.models import Task
from qa.rates import MEANINGS, live_report
from qa.stats.agreement import krippendorff_alpha
from qa.stats.rates import with_more_reviews

MULTIPLES = (1, 2, 3, 5, 10)


def blocks(scene: Scene) -> Iterator[Block]:
    report = live_report(scene.evidence)
    if not report.turns:
        yield Summary("Nothing to review yet", [Point(note) for note in report.notes])
        return
    labels = Label.objects.filter(scene.part.q("turn__"), turn__isnull=False, withdrawn=False)
    fields = ("turn_id", "reviewer", "hallucination", "source", "seconds")
    rows = list(
        labels.order_by("pk").values_list(*fields, "labelled_at", "received_at", named=True)
    )
    covered = share_cell(1 - report.uncovered / report.turns, scene.turns(flag="checked"))
    yield Tiles(
        [
            Tile("Sampled", count_cell(report.sampled, scene.turns(label="any")), "reviewed turns"),
            Tile("Covered", covered, f"of {report.turns:,} checked turns are in a started queue"),
            _agreement(scene, rows),
            Tile("Time per review", _seconds(rows), "the median, from served to labelled"),
        ]
    )
    yield _by_day(rows)
    if report.basis == Basis.SAMPLE:
        yield _more_reviews(scene)
    yield _coverage(scene)
    yield _reviewers(scene, rows)


def _agreement(scene: Scene, labels: Sequence[Any]) -> Tile:
    blind: dict[int, dict[str, bool]] = defaultdict(dict)
    for label in labels:
        if label.source in (*FIRST_REVIEWS, Source.OVERLAP) and label.hallucination is not None:
            blind[label.turn_id].setdefault(label.reviewer, label.hallucination)
    overlap = [list(answers.values()) for answers in blind.values() if len(answers) > 1]
    alpha = krippendorff_alpha(overlap)
    cell = Cell("–" if alpha is None else f"{alpha:.2f}", scene.turns(source=Source.OVERLAP))
    note = f"Krippendorff's alpha on {len(overlap):,} turns that two people got at random"
    return Tile("Agreement", cell, note if overlap else "It needs two reviewers on the same turns")


def _seconds(labels: Sequence[Any]) -> Cell:
    times = [label.seconds for label in labels if label.seconds is not None]
    return Cell(f"{median(times):.0f} s", values=(median(times),)) if times else Cell("–")


def _by_day(labels: Sequence[Any]) -> Chart:
    days: dict[str, Counter[Any]] = defaultdict(Counter)
    zone = timezone.get_current_timezone()
    for label in labels:
        days[label.source][(label.labelled_at or label.received_at).astimezone(zone).date()] += 1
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


def _more_reviews(scene: Scene) -> Table:
    evidence = scene.evidence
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
                    Cell(f"{reviews:,}", aside=more, values=(reviews,)),
                    *(Cell(f"{width:.2f} points", values=(width,)) for width in widths),
                ]
            )
    return Table(
        "What more reviews buy",
        ["Reviews", *(MEANINGS[name].title for name in names)],
        rows,
        "The width of each 95% interval, if further reviews found the same rates.",
        wide=False,
    )


def _coverage(scene: Scene) -> Table:
    first = Q(source=Source.QUEUE)
    tasks = Task.objects.filter(scene.part.q("turn__")).values_list("agent")
    counts = tasks.annotate(a=Count("pk", filter=first), b=Count("pk", filter=~first))
    waiting = {agent_id: rest for agent_id, *rest in counts}
    rows = []
    for agent_id, evidence in scene.evidence.split(lambda row: row.agent_id).items():
        agent, report = scene.agents[agent_id], live_report(evidence)
        rows.append(
            [
                Cell(agent.name),
                count_cell(report.turns, scene.turns(agent=agent, flag="checked")),
                count_cell(report.uncovered, reverse("admin:qa_queue_changelist")),
                count_cell(report.reviewed, scene.turns(agent=agent, label="any")),
                count_cell(report.sampled, scene.turns(agent=agent, source=Source.QUEUE)),
                *(count_cell(n, reverse("qa:review")) for n in waiting.get(agent_id, (0, 0))),
            ]
        )
    header = ["Agent", "Checked turns", "Uncovered", "Reviewed", "In the sample"]
    return Table(
        "Progress by agent",
        [*header, "First reviews waiting", "Further reviews waiting"],
        sorted(rows, key=lambda row: row[0].text),
        "A label is in the sample once every turn before it in its queue has one. Further reviews "
        "wait for a colleague, and the first label stands meanwhile.",
    )


def _reviewers(scene: Scene, labels: Sequence[Any]) -> Table:
    by_reviewer = defaultdict(list)
    for label in labels:
        by_reviewer[label.reviewer].append(label)
    rows = [
        [
            Cell(reviewer),
            count_cell(len(own), scene.turns(reviewer=reviewer)),
            share_cell(sum(label.hallucination is True for label in own) / len(own)),
            share_cell(sum(label.hallucination is None for label in own) / len(own)),
            _seconds(own),
        ]
        for reviewer, own in sorted(by_reviewer.items())
    ]
    header = ["Reviewer", "Labels", "Said hallucination", "Could not judge", "Median time"]
    return Table("By reviewer", header, rows, "Shares of their labels.", "Nobody has labelled yet.")
