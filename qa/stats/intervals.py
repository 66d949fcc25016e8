"""Intervals for a weighted share, and for a function of several.

The share's interval adapts Fay and Feuer's (1997) gamma interval to a proportion; with equal
weights it is Clopper-Pearson. Several are combined by MOVER (Zou and Donner 2008).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Protocol

import scipy  # Its parts load on first use. Naming them here would slow the start of every command.

from qa.stats.design import Floats, Mask

TAIL = 0.025
UNSURE_ERROR_RATIO = 3
"""Turns that nobody could judge are taken to err at most this many times as often as the rest."""


@dataclass(frozen=True)
class Rate:
    estimate: float | None
    low: float
    high: float


class Term(Protocol):
    """Something uncertain that a metric depends on."""

    @property
    def estimate(self) -> Any: ...
    @property
    def low(self) -> Any: ...
    @property
    def high(self) -> Any: ...


UNKNOWN = Rate(None, 0.0, 1.0)
ZERO = Rate(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Sums:
    """Of some labels' weights: their sum, and the sum of their squares."""

    total: float
    squares: float

    @classmethod
    def of(cls, weights: Floats) -> "Sums":
        return cls(float(weights.sum()), float(weights @ weights))

    def plus(self, weight: float) -> "Sums":
        return Sums(self.total + weight, self.squares + weight**2)


def share(
    weights: Floats,
    event: Mask,
    unsure: Mask,
    heaviest: float,
    *,
    heaviest_event: float | None = None,
    tail: float = TAIL,
) -> Rate:
    """The weighted share of `event`.

    `heaviest` is the most that one more label could weigh, and 0 in a census, where there is no
    other label. `heaviest_event` is the same for an event, if that is known to differ.
    """
    events, rest = Sums.of(weights[event & ~unsure]), Sums.of(weights[~event & ~unsure])
    if not events.total + rest.total:
        return UNKNOWN
    low = high = estimate = events.total / (events.total + rest.total)
    if heaviest:
        one_more_event = events.plus(heaviest if heaviest_event is None else heaviest_event)
        low = _quantile(tail, events, rest.plus(heaviest))
        high = _quantile(1 - tail, one_more_event, rest)
    rate = Rate(estimate, min(low, estimate), max(high, estimate))
    return _allow_for_unsure(rate, float(weights[unsure].sum() / weights.sum()))


def exact_share(events: float, others: float, tail: float = TAIL) -> Rate:
    """Clopper and Pearson's interval, for counts with no weights."""
    low = scipy.special.betaincinv(events, others + 1, tail) if events else 0.0
    high = scipy.special.betaincinv(events + 1, others, 1 - tail) if others else 1.0
    return Rate(events / (events + others) if events + others else None, float(low), float(high))


def _quantile(level: float, events: Sums, rest: Sums) -> float:
    mean = events.total / (events.total + rest.total)
    if not events.total or not rest.total:
        return mean
    size = events.total * rest.total / (events.squares * (1 - mean) ** 2 + rest.squares * mean**2)
    return float(scipy.special.betaincinv(size * mean, size * (1 - mean), level))


def _allow_for_unsure(rate: Rate, unsure: float) -> Rate:
    low = rate.low * (1 - unsure + unsure / UNSURE_ERROR_RATIO)
    high = rate.high + unsure * (min(1, UNSURE_ERROR_RATIO * rate.high) - rate.high)
    return replace(rate, low=low, high=high)


def combine(metric: Callable[..., float], *terms: Term) -> Rate:
    """The rate `metric(*terms)`. It has no estimate if it is 0/0 or needs a term that has none."""

    def at(values: Sequence[Any]) -> float:
        try:
            return metric(*(math.nan if value is None else value for value in values))
        except ZeroDivisionError:
            return math.nan

    estimates = [term.estimate for term in terms]
    centre = at(estimates)
    if math.isnan(centre):
        corners = map(at, product(*((term.low, term.high) for term in terms)))
        defined = [_clip(value) for value in corners if not math.isnan(value)]
        return Rate(None, min(defined), max(defined)) if defined else UNKNOWN
    rise, fall = [], []
    for n, term in enumerate(terms):
        ends = (at([*estimates[:n], end, *estimates[n + 1 :]]) for end in (term.low, term.high))
        moves = [0, *(end - centre for end in ends if not math.isnan(end))]
        rise.append(max(moves))
        fall.append(min(moves))
    return Rate(_clip(centre), _clip(centre - math.hypot(*fall)), _clip(centre + math.hypot(*rise)))


def spanning(rate: Rate, *others: Rate) -> Rate:
    """The first's estimate, with an interval that holds them all."""
    rates = (rate, *others)
    return Rate(rate.estimate, min(each.low for each in rates), max(each.high for each in rates))


def _clip(value: float) -> float:
    return min(1.0, max(0.0, value))
