"""The report's chart, laid out for inline SVG, which prints and needs no script."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

from qa.stats.intervals import Rate

LEFT, RIGHT, TOP, BOTTOM = 70, 660, 12, 180
MAX_LABELS = 10


def trend_chart(weeks: Mapping[date, Rate]) -> dict[str, Any] | None:
    known = {end: rate for end, rate in sorted(weeks.items()) if rate.estimate is not None}
    if len(known) < 2:
        return None
    first, last = min(known), max(known)
    step = _round_step(max(rate.high for rate in known.values()) / 4 or 0.01)

    def y(share: float | None) -> int:
        return round(BOTTOM - (share or 0) / (4 * step) * (BOTTOM - TOP))

    every = math.ceil(len(known) / MAX_LABELS)
    points = [
        {
            "x": round(LEFT + (end - first) / (last - first) * (RIGHT - LEFT)),
            "label": "" if at % every else f"{end:%-d %b}",
            **{name: y(share) for name, share in vars(rate).items()},
        }
        for at, (end, rate) in enumerate(known.items())
    ]
    return {"points": points, "grid": [(y(n * step), f"{100 * n * step:g}%") for n in range(5)]}


def _round_step(least: float) -> float:
    power = 10 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 2.5, 5, 10) if power * times >= least)
