"""A run's curves, as the points of small SVG charts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

WIDTH, HEIGHT = 240, 64
TITLES = {"reward": "Reward", "loss": "Loss in training", "eval_loss": "Loss in validation"}


class Curve(NamedTuple):
    title: str
    points: str
    first: float
    last: float


def curves_of(history: Sequence[dict[str, float]]) -> list[Curve]:
    curves = []
    for name, title in TITLES.items():
        if points := [point for point in history if name in point]:
            values = [point[name] for point in points]
            top, spread = max(values), max(values) - min(values) or 1
            places = (
                f"{WIDTH * p['step'] / p['steps']:.1f},{HEIGHT * (top - p[name]) / spread:.1f}"
                for p in points
            )
            curves.append(Curve(title, " ".join(places), values[0], values[-1]))
    return curves


class Dot(NamedTuple):
    x: int
    y: int
    reviews: int
    auc: float


class LearningCurve(NamedTuple):
    dots: list[Dot]
    overlap: Dot
    """The level of plain word overlap."""


def learning_curve(report: dict[str, Any]) -> LearningCurve | None:
    """AUC against the number of reviews, on a chart of 400 by 100."""
    if not (points := report.get("curve")):
        return None
    low = min(0.5, report["overlap_auc"], *(auc for _, auc in points))

    def dot(reviews: int, auc: float) -> Dot:
        return Dot(400 * reviews // points[-1][0], round(100 * (1 - auc) / (1 - low)), reviews, auc)

    return LearningCurve([dot(*point) for point in points], dot(0, report["overlap_auc"]))
