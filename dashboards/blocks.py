"""What a dashboard is made of. One template draws them all, and any table downloads as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import slugify

from qa.rates.words import interval, percent
from qa.stats.intervals import Rate


@dataclass(frozen=True)
class TableCell:
    text: str
    link: str = ""
    aside: str = ""
    values: tuple[object, ...] = ()
    """For a spreadsheet, where they differ from the text. A rate has three."""


def count_cell(count: int, link: str = "") -> TableCell:
    return TableCell(f"{count:,}", link if count else "", values=(count,))


def rate_cell(rate: Rate, link: str = "") -> TableCell:
    known = rate.estimate is not None or (rate.low, rate.high) != (0, 1)
    values = rate.estimate, rate.low, rate.high
    return TableCell(percent(rate.estimate), link, interval(rate) if known else "", values)


def share_cell(share: float | None, link: str = "") -> TableCell:
    return TableCell(percent(share), link, values=(share,))


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    note: str = ""
    empty: str = "Nothing in this period."
    wide: bool = True
    template = "dashboards/_table.html"

    @property
    def name(self) -> str:
        return slugify(self.title)

    def spreadsheet(self) -> tuple[list[str], Iterator[list[object]]]:
        header = []
        for at, title in enumerate(self.header):
            is_rate = bool(self.rows) and len(self.rows[0][at].values) == 3
            header += [title, f"{title}, low", f"{title}, high"] if is_rate else [title]
        return header, ([v for c in row for v in c.values or [c.text]] for row in self.rows)


@dataclass(frozen=True)
class Chart:
    title: str
    figure: dict[str, Any]
    note: str = ""
    wide: bool = False
    template = "dashboards/_chart.html"


@dataclass(frozen=True)
class Tile:
    title: str
    cell: TableCell
    note: str = ""


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]
    title: str = ""
    wide = True
    template = "dashboards/_tiles.html"


@dataclass(frozen=True)
class Point:
    text: str
    link: str = ""
    action: str = ""
    tone: str = ""
    more: Sequence[tuple[str, str]] = ()
    """Further links, each with its words."""


@dataclass(frozen=True)
class Summary:
    """A few sentences, each with where to go next."""

    title: str
    points: Sequence[Point] = field(default_factory=list)
    wide: bool = True
    template = "dashboards/_summary.html"


Block = Table | Chart | Tiles | Summary
