"""The detector page's advice on a threshold."""

import math
from collections.abc import Iterator

import numpy as np

from dashboards import figures
from dashboards.blocks import Block, Chart, Point, Summary
from dashboards.filters import DashboardContext
from dashboards.links import link
from detection_logs.models import Detector
from qa.rates.evidence import Evidence
from qa.rates.report import rates_of
from qa.rates.shadow_detectors import Shadow
from qa.rates.words import interval, percent
from qa.stats.rates import calibrate
from qa.stats.thresholds import Step, advise, threshold_steps

DEFAULT_CEILING_PERCENT = 0.3


def blocks(
    context: DashboardContext, evidence: Evidence, shadow: Detector | None
) -> Iterator[Block]:
    if shadow:
        judged = Shadow.of(shadow, evidence)
        evidence, opinions = judged.evidence, judged.opinions
        detector, scores = shadow, [opinions[row.turn_id].severity for row in evidence.sampled]
    else:  # Severities of different detectors are not on one scale, so take the latest.
        latest = max(evidence.sampled, key=lambda row: row.day).detector_id
        evidence = evidence.where(lambda row: row.detector_id == latest)
        detector, scores = context.detectors[latest], [row.severity for row in evidence.sampled]
    title = f"Threshold for {detector}"
    severity = np.array([math.nan if score is None else score for score in scores])
    pooled = calibrate(evidence.sample, evidence.population)
    if not pooled or np.isnan(severity).all():
        reason = "Its verdicts have no severity." if pooled else "There are not enough reviews."
        yield Summary(title, [Point(reason)])
        return
    ceiling = (context.options["ceiling"] or DEFAULT_CEILING_PERCENT) / 100
    steps = threshold_steps(*pooled, severity, live=not shadow)
    step, present = advise(steps, ceiling), rates_of(evidence)
    now, reached = present.recall.estimate, step and step.recall.estimate
    if not shadow and present.false_positive_rate.high <= ceiling and (reached or 0) <= (now or 0):
        text = (
            f"Keep the present threshold. It holds false positives under {percent(ceiling)} of "
            "clean turns, and the reviews show no safe one with more recall."
        )
        points = [Point(text)]
    elif step:
        points = [
            Point(
                f"{step.threshold:g} is the lowest threshold that keeps false positives under "
                f"{percent(ceiling)} of clean turns, with 95% confidence."
            ),
            Point(
                f"Recall there is {percent(step.recall.estimate)} ({interval(step.recall)})."
                + ("" if shadow else f" At the present threshold it is {percent(now)}.")
            ),
        ]
    else:
        text = (
            f"Not enough reviews: even at {steps[0].threshold:g}, false positives could be "
            f"{percent(steps[0].false_positive_rate.high)} of clean turns, and the ceiling is "
            f"{percent(ceiling)}."
        )
        points = [Point(text, link("review", context.part), "What more reviews buy")]
    yield Summary(title, points, wide=False)
    yield _curves(steps, ceiling)


def _curves(steps: list[Step], ceiling: float) -> Chart:
    recall = figures.band("Recall", {s.threshold: s.recall for s in steps}, figures.VIOLET)
    bound = {step.threshold: step.false_positive_rate.high for step in steps}
    false = figures.line("False positives, at most (right)", bound, figures.RED) | {"yaxis": "y2"}
    dotted = {"color": figures.RED, "dash": "dot", "width": 1}
    limit = {"xref": "paper", "x0": 0, "x1": 1, "yref": "y2", "y0": ceiling, "y1": ceiling}
    right = {"overlaying": "y", "side": "right", "range": [0, 5 * ceiling], "showgrid": False}
    return Chart(
        "What each threshold costs",
        figures.figure(
            [*recall, false],
            xaxis={"title": {"text": "Severity threshold"}},
            yaxis=figures.PERCENT_AXIS,
            yaxis2=figures.PERCENT_AXIS | right | {"tickmode": "auto", "automargin": True},
            shapes=[{"type": "line", **limit, "line": dotted}],
        ),
        "Of hallucinations, and of clean turns. The dotted line is the ceiling.",
    )
