"""How often is the detector wrong, where, and which threshold should it have?"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from django import forms
from django.db.models import Sum

from dashboards import figures
from dashboards.blocks import (
    Block,
    Chart,
    Point,
    Summary,
    Table,
    TableCell,
    count_cell,
    rate_cell,
    share_cell,
)
from dashboards.filters import DashboardContext, SliceForm
from dashboards.links import link
from dashboards.pages import splits, thresholds
from dashboards.truth import simulated_truth
from detection_logs.models import Detector, VerdictCount
from qa.rates.evidence import Basis, Evidence
from qa.rates.report import MEANINGS, RatesReport, divisor, live_report, shadow_report

TURNS_BEHIND = {
    "heard_uncorrected": {"flag": "heard", "label": "hallucination"},
    "prevalence": {"label": "hallucination"},
    "missed": {"flag": "missed", "label": "hallucination"},
    "false_negative_rate": {"flag": "missed", "label": "hallucination"},
    "false_positive_rate": {"flag": "flagged", "label": "clean"},
    "precision": {"flag": "caught", "label": "hallucination"},
    "recall": {"flag": "caught", "label": "hallucination"},
}
PLOTTED = ("prevalence", "missed", "false_negative_rate", "false_positive_rate")
ERROR_RATES = ("false_negative_rate", "false_positive_rate", "precision")


class Form(SliceForm):
    split = forms.CharField(label="Split by metadata", required=False, max_length=200)
    ceiling = forms.FloatField(
        label="False-positive ceiling, %",
        required=False,
        min_value=0.001,
        max_value=100,
        widget=forms.NumberInput(attrs={"placeholder": thresholds.DEFAULT_CEILING_PERCENT}),
    )


def blocks(context: DashboardContext) -> Iterator[Block]:
    if context.is_filtered_out:
        return
    chosen, evidence = context.part.detector, context.evidence
    shadow = chosen if not evidence.checked else None
    everything = Evidence.of(context.narrowed(detector=None)) if chosen else evidence
    report = shadow_report(everything, shadow) if shadow else live_report(evidence)
    if report.basis == Basis.NONE:
        yield Summary("No true rates yet", [Point(note) for note in report.notes])
    if report.reviewed and (shadow or evidence.measured):
        truth = {} if shadow else simulated_truth(context.part, evidence)
        yield _rates(context, report, truth, shadow)
        yield _beside_face_value(report, truth)
    if report.turns:
        yield _versions(context, everything)
    if report.basis != Basis.NONE:
        yield from thresholds.blocks(context, everything if shadow else evidence, shadow)
        if not shadow:
            yield from splits.blocks(context)
        yield Summary("About these numbers", [Point(note) for note in report.notes])


def _behind(
    context: DashboardContext, name: str, detector: Detector | None, *, shadow: bool
) -> str:
    if shadow:
        return context.turns(detector=None, judged_by=detector, **TURNS_BEHIND[name])
    return context.turns(detector=detector, **TURNS_BEHIND[name])


def _rates(
    context: DashboardContext,
    report: RatesReport,
    truth: dict[str, float | None],
    shadow: Detector | None,
) -> Table:
    rows = []
    for name, (title, of) in MEANINGS.items():
        turns = _behind(context, name, context.part.detector, shadow=bool(shadow))
        row = [TableCell(title, aside=f"of {of}"), rate_cell(getattr(report.rates, name), turns)]
        row.append(share_cell(report.as_reviewed.rate(name)))
        rows.append([*row, share_cell(truth[name])] if truth else row)
    return Table(
        "True rates",
        ["", "True rate", "As reviewed", *(["Simulated truth"] if truth else [])],
        rows,
        f"Rates of {divisor(report, 'checked turns')}. Unchecked: {report.unchecked:,}. "
        f"As reviewed: {report.as_reviewed}.",
        wide=False,
    )


def _beside_face_value(report: RatesReport, truth: dict[str, float | None]) -> Chart:
    titles = {name: MEANINGS[name].title for name in PLOTTED}
    rates = {title: getattr(report.rates, name) for name, title in titles.items()}
    naive = {title: report.as_reviewed.rate(name) for name, title in titles.items()}
    traces = [
        figures.dots("As reviewed", naive, figures.GREY, "circle-open"),
        figures.dots_with_intervals("True rate", rates, figures.VIOLET),
    ]
    if truth:
        known = {title: truth[name] for name, title in titles.items()}
        traces.append(figures.dots("Simulated truth", known, figures.RED, "line-ns-open"))
    return Chart(
        "True rates beside the labels as counted",
        figures.figure(traces, xaxis=figures.PERCENT_AXIS, yaxis={"autorange": "reversed"}),
        "Reviewers see far more flagged turns than their share, so plain counts mislead.",
    )


def _versions(context: DashboardContext, everything: Evidence) -> Table:
    latencies: dict[tuple[int, bool], Counter[int]] = defaultdict(Counter)
    counts = VerdictCount.objects.filter(context.narrowed(detector=None).q(), count__gt=0)
    for pk, shadow, bucket, count in counts.values_list(
        "detector_id", "shadow", "latency_ms"
    ).annotate(Sum("count")):
        latencies[pk, shadow][bucket] = count
    live = everything.split(lambda row: row.detector_id)
    reports = {(pk, False): live_report(part) for pk, part in live.items() if pk}
    for pk, shadow in latencies:
        if shadow or pk not in live:
            others = everything.where(lambda row, pk=pk: row.detector_id != pk)  # type: ignore[misc]
            reports[pk, True] = shadow_report(others, context.detectors[pk])
    rows = []
    for (pk, shadow), report in reports.items():
        detector, times = context.detectors[pk], latencies[pk, shadow] or latencies[pk, False]
        rates = [
            rate_cell(getattr(report.rates, name), _behind(context, name, detector, shadow=shadow))
            for name in ERROR_RATES
        ]
        turns = context.turns(detector=None, judged_by=detector, label="any")
        rows.append(
            [
                TableCell(detector.name, link("detector", context.narrowed(detector=detector))),
                TableCell(("Shadow" if latencies[pk, True] else "Not live") if shadow else "Live"),
                count_cell(report.sampled, turns),
                *rates,
                _latency(times, 0.5),
                _latency(times, 0.95),
            ]
        )
    rows.sort(key=lambda row: (row[1].text, row[0].text))
    header = ["Detector", "Ran", "Sampled turns", *(MEANINGS[n].title for n in ERROR_RATES)]
    return Table(
        "Detectors side by side",
        [*header, "Median latency", "95th percentile"],
        rows,
        "A shadow is measured on the queues in which it judged every sampled turn.",
    )


def _latency(buckets: Counter[int], level: float) -> TableCell:
    tops = sorted(top for top in buckets if top >= 0)
    totals = list(accumulate(buckets[top] for top in tops))
    for top, total in zip(tops, totals, strict=True):
        if total >= level * totals[-1]:
            return TableCell(f"up to {top / 1000:g} s" if top < 2**31 else "over 70 s")
    return TableCell("–")
