"""Plotly figures, as the plain JSON that plotly.js draws. The page's script adds the theme."""

import html
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from dashboards.changes import Change
from qa.rates.words import interval, percent
from qa.stats.intervals import Rate

Json = dict[str, Any]

RED, VIOLET, GREY = "#e11d48", "#8b5cf6", "#94a3b8"
PALETTE = [VIOLET, "#0ea5e9", "#f59e0b", "#10b981", RED, "#64748b"]
PERCENT_AXIS = {"tickformat": ".2~%", "rangemode": "tozero"}
MAX_MARKS = 8
DAY_MS = 86_400_000


def plain(text: object) -> str:
    """Plotly reads its labels as markup."""
    return html.escape(str(text), quote=False)


def figure(traces: Sequence[Json], **layout: Any) -> Json:
    return {"data": [trace for trace in traces if trace["x"]], "layout": layout}


def day_axis(first: date, last: date) -> Json:
    """Left to itself, plotly cuts a short period into hours, and a single day into milliseconds."""
    ends = [first - timedelta(days=1), last + timedelta(days=1)]
    ticks = {"dtick": DAY_MS} if (last - first).days < 7 else {}
    return {"type": "date", "range": ends, **ticks}


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def line(
    name: object, points: Mapping[Any, float | None], hue: str, links: Sequence[str] = ()
) -> Json:
    """Clicking a point opens its link."""
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": plain(name),
        "x": list(points),
        "y": list(points.values()),
        "customdata": list(links),
        "line": {"color": hue, "width": 2},
        "marker": {"size": 5 if len(points) < 20 else 3},
    }


def band(name: str, rates: Mapping[Any, Rate], hue: str, links: Sequence[str] = ()) -> list[Json]:
    """An estimate, with its interval shaded. Points with no estimate are left out."""
    known = {x: rate for x, rate in rates.items() if rate.estimate is not None}
    links = [link for link, x in zip(links, rates, strict=False) if x in known]
    shade = {
        "type": "scatter",
        "mode": "lines",
        "x": [*known, *reversed(known)],
        "y": [r.high for r in known.values()] + [r.low for r in reversed(known.values())],
        "fill": "toself",
        "fillcolor": hue,
        "opacity": 0.16,
        "line": {"width": 0 if len(known) > 1 else 12, "color": hue},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    estimate = line(name, {x: rate.estimate for x, rate in known.items()}, hue, links)
    hover = [f"{percent(rate.estimate)} ({interval(rate)})" for rate in known.values()]
    return [shade, estimate | {"hovertext": hover, "hoverinfo": "x+text+name"}]


def day_bars(
    name: object, points: Mapping[date, float], hue: str, links: Sequence[str] = ()
) -> Json:
    return {
        "type": "bar",
        "width": 0.8 * DAY_MS,
        "name": plain(name),
        "x": list(points),
        "y": list(points.values()),
        "customdata": list(links),
        "marker": {"color": hue},
    }


def dots(name: str, shares: Mapping[str, float | None], hue: str, symbol: str) -> Json:
    """One dot in each named row."""
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": list(shares.values()),
        "y": list(shares),
        "marker": {"color": hue, "symbol": symbol, "size": 10},
    }


def dots_with_intervals(name: str, rates: Mapping[str, Rate], hue: str) -> Json:
    known = {row: (r.estimate, r.low, r.high) for row, r in rates.items() if r.estimate is not None}
    return dots(name, {row: mid for row, (mid, _, _) in known.items()}, hue, "circle") | {
        "error_x": {
            "array": [high - mid for mid, _, high in known.values()],
            "arrayminus": [mid - low for mid, low, _ in known.values()],
            "color": hue,
            "width": 4,
        }
    }


def marks(changes: Sequence[Change], agents: Mapping[int, object]) -> Json:
    """Layout that marks the latest changes of prompt and detector."""
    shapes, labels = [], []
    for position, (day, agent_id, what) in enumerate(changes[-MAX_MARKS:]):
        style = {"color": GREY, "width": 1, "dash": "dot"}
        shapes.append({"x0": day, "x1": day, "y0": 0, "y1": 1, "yref": "paper", "line": style})
        labels.append(
            {
                "text": plain(f"{agents[agent_id]}: {what}"[:45]),
                "x": day,
                "y": 1 - 0.08 * (position % 3),
                "yref": "paper",
                "xanchor": "right",
                "yanchor": "top",
                "showarrow": False,
                "font": {"size": 11},
            }
        )
    return {"shapes": [{"type": "line", **shape} for shape in shapes], "annotations": labels}
