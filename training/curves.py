"""A run's curves, as the points of small SVG charts."""

from collections.abc import Sequence
from typing import NamedTuple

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
