"""How often each statistical alert fires in a simulated month in which nothing is wrong.

Days and hours differ by more than chance: their log odds of a flag have a standard deviation of
0.15 and a further 0.2. The missed rate sits exactly on its target, which is the hardest case.
"""

import argparse
from collections.abc import Callable
from dataclasses import fields

import numpy as np
from scipy.special import expit, logit

from qa.stats import alerts, design
from qa.stats.sample import PASSED, Population, Sample, Stratum

FLAG_RATE, MISSED_TARGET, REVIEWS_A_DAY, DAYS = 0.04, 0.02, 30, 30
Random = np.random.Generator


def flag_rate(random: Random, turns_a_day: int) -> bool:
    days = alerts.BASELINE_DAYS + 1 + DAYS
    turns = random.poisson(turns_a_day * np.where(np.arange(days) % 7 > 4, 0.6, 1.16))
    flags = random.binomial(turns, expit(logit(FLAG_RATE) + random.normal(0, 0.15, days)))
    for start in range(DAYS):
        old = slice(start, start + alerts.BASELINE_DAYS)
        new = slice(old.stop, old.stop + 2)
        if abs(alerts.daily_shifts(flags[old], turns[old], flags[new], turns[new]).sum()) == 2:
            return True
    return False


def hourly(random: Random, turns_a_day: int) -> bool:
    """From the installation's first hour. It covers both the jump and the silence."""
    hours = np.arange(24 * DAYS)
    turns = random.poisson(turns_a_day / 24 * (1 + 0.9 * np.sin(hours * np.pi / 12)))
    drift = np.repeat(random.normal(0, 0.15, DAYS), 24) + random.normal(0, 0.2, len(hours))
    flags = random.binomial(turns, expit(logit(FLAG_RATE) + drift))
    for hour in hours[turns >= alerts.FEWEST_TURNS_AN_HOUR]:
        week = slice(max(0, hour - 7 * 24), hour)
        counts = flags[hour], turns[hour], flags[week].sum(), turns[week].sum()
        if counts[3] >= alerts.FEWEST_USUAL_TURNS and (
            alerts.flags_jumped(*counts) or alerts.flags_stopped(*counts)
        ):
            return True
    return False


def missed(random: Random, turns_a_day: int) -> bool:
    days = [_reviewed_day(random, turns_a_day) for _ in range(DAYS + alerts.MISSED_DAYS)]
    for start in range(DAYS):
        samples, strata = zip(*days[start : start + alerts.MISSED_DAYS], strict=True)
        columns = ([getattr(s, field.name) for s in samples] for field in fields(Sample))
        unflagged, flagged = (
            Stratum(sum(s.turns for s in part), max(s.heaviest for s in part))
            for part in zip(*strata, strict=True)
        )
        sample = Sample(*map(np.concatenate, columns))
        if alerts.surely_missed(sample, Population(unflagged, {PASSED: flagged})) > MISSED_TARGET:
            return True
    return False


def _reviewed_day(random: Random, turns: int) -> tuple[Sample, list[Stratum]]:
    flagged = random.random(turns) < FLAG_RATE
    false = random.random(turns) < np.where(flagged, 0.94, MISSED_TARGET / (1 - FLAG_RATE))
    bands = flagged * design.FLAGGED_BANDS[0]
    counts, no_history = np.bincount(bands, minlength=design.BANDS), np.zeros(design.BANDS, int)
    sizes = design.band_sizes(counts, no_history, no_history)
    keys = design.order_keys(1 - random.random(turns), sizes[bands])
    tau = np.partition(keys, REVIEWS_A_DAY)[REVIEWS_A_DAY]
    weights, chosen = design.band_weights(sizes, tau), keys < tau
    sample = Sample.faultless(weights[bands], flagged * PASSED, false)[chosen]
    return sample, [Stratum(counts[band], weights[band]) for band in (0, design.FLAGGED_BANDS[0])]


RULES: dict[str, Callable[[Random, int], bool]] = {
    "flag rate": flag_rate,
    "hourly": hourly,
    "missed rate": missed,
}


def false_alarm_share(rule: str, turns_a_day: int, months: int) -> float:
    random = np.random.default_rng(0)
    return sum(RULES[rule](random, turns_a_day) for _ in range(months)) / months


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=500)
    months = parser.parse_args().months
    for name in RULES:
        for volume in (300, 3000, 30_000):
            share = false_alarm_share(name, volume, months)
            print(f"{name:12} {volume:>6,} turns a day: {share:.1%} of {months} months", flush=True)
