"""Rates in words."""

from datetime import date

from qa.stats.intervals import Rate


def percent(share: float | None) -> str:
    """Small rates matter here, so they keep more decimals."""
    if share is None:
        return "–"
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def interval(rate: Rate) -> str:
    if rate.low == rate.high:
        return "exact"
    return f"{percent(rate.low)} to {percent(rate.high)}"


def period(since: date, until: date) -> str:
    first = f"{since:%-d %b}" if since.year == until.year else f"{since:%-d %b %Y}"
    return f"{until:%-d %b %Y}" if since == until else f"{first} to {until:%-d %b %Y}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
