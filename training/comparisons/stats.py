"""The paired difference between two detectors, from the turns on which they disagree.

With A turns that only the challenger flags, of which the share a is false, and D turns that only
the incumbent flags, of which d is false, misses change by D·d − A·a and false alarms by
A·(1 − a) − D·(1 − d). All four are uncertain, since another period would give other counts. Their
exact intervals are combined by MOVER (Zou and Donner 2008).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum

import scipy

from qa.stats.intervals import exact_share

LOOKS = (50, 100, 200, 300, 600, 1200)
"""Looking after every review would find a difference in the end, so only these sizes count."""
TAIL = 0.005
"""Of each bound. Over all the looks, an equal challenger is promoted in under 5% of runs."""


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Tally:
    """The reviewed disagreements, by what the challenger changed."""

    fixed_misses: float = 0
    new_false_alarms: float = 0
    new_misses: float = 0
    fixed_false_alarms: float = 0

    @classmethod
    def of(cls, reviewed: Sequence[tuple[bool, bool | None]]) -> "Tally":
        """Each is whether the challenger flags it, and whether it is false."""
        kinds = [(True, True), (True, False), (False, True), (False, False)]
        return cls(*map(reviewed.count, kinds))

    def times(self, factor: float) -> "Tally":
        return Tally(*(count * factor for count in astuple(self)))


@dataclass(frozen=True)
class Period:
    turns: int
    added: int
    dropped: int


@dataclass(frozen=True)
class Change:
    """The challenger's errors less the incumbent's, over the turns that both judged."""

    missed: Interval
    false_alarms: Interval


@dataclass(frozen=True)
class Limits:
    missed: float = 0.0025
    false_alarms: float = 0.0025


class Decision(StrEnum):
    PROMOTE = "promote"
    REFUSE = "refuse"
    REVIEW = "review"
    UNPROVEN = "unproven"
    """No more reviews of this period could settle it."""


@dataclass(frozen=True)
class Conclusion:
    decision: Decision
    tally: Tally
    change: Change
    looked_at: int
    next_look: int = 0
    likely_look: int = 0
    """The first look that would decide if the shares held, or 0 if none would."""


def change(period: Period, tally: Tally) -> Change:
    parts = [
        _count(period.added, period.turns),
        _share(tally.fixed_misses, tally.new_false_alarms),
        _count(period.dropped, period.turns),
        _share(tally.new_misses, tally.fixed_false_alarms),
    ]
    return Change(
        missed=_combine(lambda added, a, dropped, d: dropped * d - added * a, parts),
        false_alarms=_combine(
            lambda added, a, dropped, d: added * (1 - a) - dropped * (1 - d), parts
        ),
    )


def decide(
    period: Period, reviewed: Sequence[tuple[bool, bool | None]], limits: Limits
) -> Conclusion:
    """`reviewed` is the sample in its random order, up to its first turn with no label."""
    size = min(period.added + period.dropped, LOOKS[-1])
    looks = [*(look for look in LOOKS if look < size), size]
    done = max((look for look in looks if look <= len(reviewed)), default=0)
    tally = Tally.of(reviewed[:done])
    found = change(period, tally)
    ahead = [look for look in looks if look > done]
    decision = _decision(found, limits) if done or not ahead else None
    if decision or not ahead:
        return Conclusion(decision or Decision.UNPROVEN, tally, found, done)
    deciding = (
        look
        for look in ahead
        if not done or _decision(change(period, tally.times(look / done)), limits)
    )
    return Conclusion(Decision.REVIEW, tally, found, done, ahead[0], next(deciding, 0))


def _decision(found: Change, limits: Limits) -> Decision | None:
    missed, alarms = found.missed, found.false_alarms
    within = missed.high <= limits.missed and alarms.high <= limits.false_alarms
    if within and min(missed.high, alarms.high) < 0:
        return Decision.PROMOTE
    beyond = missed.low > limits.missed or alarms.low > limits.false_alarms
    return Decision.REFUSE if beyond or min(missed.low, alarms.low) >= 0 else None


def _count(count: int, turns: int) -> Interval:
    """Garwood's interval for a Poisson count, as a share of the turns."""
    low = scipy.special.gammaincinv(count, TAIL) if count else 0.0
    high = scipy.special.gammaincinv(count + 1, 1 - TAIL)
    return Interval(count / turns, float(low) / turns, min(1.0, float(high) / turns))


def _share(events: float, others: float) -> Interval:
    rate = exact_share(events, others, TAIL)
    return Interval(0.5 if rate.estimate is None else rate.estimate, rate.low, rate.high)


def _combine(metric: Callable[..., float], parts: Sequence[Interval]) -> Interval:
    middle = [part.estimate for part in parts]
    centre = metric(*middle)
    moves = [
        [metric(*middle[:at], value, *middle[at + 1 :]) - centre for value in astuple(part)]
        for at, part in enumerate(parts)
    ]
    low, high = centre - math.hypot(*map(min, moves)), centre + math.hypot(*map(max, moves))
    return Interval(centre, max(-1.0, low), min(1.0, high))
