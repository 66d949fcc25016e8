"""When a change is more than noise. Each rule is tuned to be wrong in under 5% of months."""

import numpy as np
import scipy

from qa.stats.design import Ints
from qa.stats.intervals import Rate, combine, exact_share
from qa.stats.rates import live_rates
from qa.stats.sample import Population, Sample

BASELINE_DAYS = 28
FEWEST_BASELINE_DAYS = 14
DAILY_TAIL = 0.05 / 60
MISSED_DAYS = 14
MISSED_TAIL = 0.05 / 30
HOURLY_TAIL = 1e-4
FEWEST_TURNS_AN_HOUR = 20
FEWEST_USUAL_TURNS = 100
SEVERALFOLD = 3
WORTH_SAYING = 1.25
FLAGS_EXPECTED_OF_SILENCE = 25


def daily_shifts(flags: Ints, turns: Ints, new_flags: Ints, new_turns: Ints) -> Ints:
    """For each new day: 1 if its flag rate is above the baseline's limits, -1 if below, else 0.

    Days differ by more than coin flips do, so the baseline's extra variance widens the limits.
    """
    pooled = (flags.sum() + 0.5) / (turns.sum() + 1)
    noise, new_noise = (1 / (n * pooled * (1 - pooled)) for n in (turns, new_turns))
    baseline = _logit(flags, turns)
    extra = max(0.0, baseline.var(ddof=1) - noise.mean())
    spread = np.sqrt(new_noise + extra + (extra + noise.mean()) / len(turns))
    z = (_logit(new_flags, new_turns) - baseline.mean()) / spread
    return np.sign(z).astype(np.int64) * (
        np.abs(z) > scipy.special.stdtrit(len(turns) - 1, 1 - DAILY_TAIL)
    )


def flags_shifted(flags: Ints, turns: Ints, new_flags: Ints, new_turns: Ints) -> int:
    """1 or -1 if the new days together are clearly, and by enough to matter, above or below."""
    if not len(turns) or not len(new_turns):
        return 0
    old, new = (
        exact_share(f.sum(), (t - f).sum(), DAILY_TAIL)
        for f, t in ((flags, turns), (new_flags, new_turns))
    )
    direction = rate_shifted(new, old)
    if len(turns) < FEWEST_BASELINE_DAYS:
        return direction
    # As one long day, so that they must also stand out from how days usually differ.
    together = daily_shifts(
        flags, turns, new_flags.sum(keepdims=True), new_turns.sum(keepdims=True)
    )
    return direction if direction == together[0] else 0


def rate_shifted(new: Rate, old: Rate) -> int:
    """1 or -1 if the new rate is surely, and by enough to matter, above or below the old."""
    if new.estimate is None or old.estimate is None:
        return 0
    # `combine` keeps to [0, 1], so the difference is moved there: 0.5 means no change.
    change = combine(lambda a, b: (1 + a - b) / 2, new, old)
    if max(new.estimate, old.estimate) < WORTH_SAYING * min(new.estimate, old.estimate):
        return 0
    return int(change.low > 0.5) - int(change.high < 0.5)


def _logit(flags: Ints, turns: Ints) -> np.ndarray:
    return np.log((flags + 0.5) / (turns - flags + 0.5))


def surely_missed(sample: Sample, population: Population) -> float:
    """A lower bound on the missed rate that can be looked at every day."""
    return live_rates(sample, population, MISSED_TAIL).missed.low


def flags_jumped(flags: int, turns: int, usual_flags: int, usual_turns: int) -> bool:
    """The hour's rate is severalfold the usual one, and beyond doubt at least double."""
    if not flags or usual_flags >= usual_turns:
        return False
    at_least = exact_share(flags, turns - flags, HOURLY_TAIL).low
    usually_at_most = exact_share(usual_flags, usual_turns - usual_flags, 0.01).high
    return flags / turns >= SEVERALFOLD * usual_flags / usual_turns and bool(
        at_least > 2 * usually_at_most
    )


def flags_stopped(flags: int, turns: int, usual_flags: int, usual_turns: int) -> bool:
    """A detector that logs only its hits shows that it has died by having none."""
    return not flags and turns * usual_flags >= FLAGS_EXPECTED_OF_SILENCE * usual_turns > 0
