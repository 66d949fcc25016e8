"""Rates in words."""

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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
