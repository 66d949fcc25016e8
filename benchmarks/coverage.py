"""Do the intervals hold the truth at production rates, and how many reviews does the draw save?

The turns are simulated. Bands, sizes, order, weights and intervals are the product's own
`qa.stats`, run without a database so that it can be repeated a thousand times.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtr, ndtri

from qa.stats import design
from qa.stats.rates import Population, Sample, Stratum, live_rates

TURNS, PREVALENCE, MISSED, FALSE_POSITIVE_RATE = 1_200_000, 0.045, 0.01, 0.0025
AUC_AMONG_UNFLAGGED = 0.75
SHOWN = ("prevalence", "missed", "heard_uncorrected", "false_negative_rate")
SHOWN += ("false_positive_rate", "precision")
Random = np.random.Generator


@dataclass(frozen=True)
class Scenario:
    name: str
    reviews: int
    queues: int = 1
    unfinished: bool = False
    hand_picked: int = 0


SCENARIOS = [
    Scenario("One queue", 2000),
    Scenario("One queue", 500),
    Scenario("30 daily queues", 2000, queues=30),
    Scenario("30 queues, unfinished", 2000, queues=30, unfinished=True),
    Scenario("With hand-picked labels", 2000, hand_picked=1000),
]


class World:
    def __init__(self, random: Random) -> None:
        false, missed = round(TURNS * PREVALENCE), round(TURNS * MISSED)
        false_flags = round((TURNS - false) * FALSE_POSITIVE_RATE)
        rank = random.permutation(TURNS)
        self.false = rank < false
        self.flagged = (rank >= missed) & (rank < false + false_flags)
        self.heard = self.flagged & (random.random(TURNS) < 0.3)
        score = ndtr(random.normal(self.false * ndtri(AUC_AMONG_UNFLAGGED) * np.sqrt(2)))
        self.severity = np.where(self.flagged, 0.7 + 0.3 * score, 0.7 * score)
        self.truth = {
            "prevalence": PREVALENCE,
            "missed": MISSED,
            "heard_uncorrected": (self.false & (self.heard | ~self.flagged)).mean(),
            "false_negative_rate": missed / false,
            "false_positive_rate": false_flags / (TURNS - false),
            "precision": self.false[self.flagged].mean(),
        }


def samples(
    world: World, scenario: Scenario, repeats: int, random: Random
) -> Iterator[tuple[Sample, Population]]:
    size = TURNS // scenario.queues
    parts = [slice(start, start + size) for start in range(0, TURNS, size)]
    bands = [design.assign_bands(world.flagged[part], world.severity[part]) for part in parts]
    counts = [np.bincount(band, minlength=design.BANDS) for band in bands]
    budget = design.split_budget(scenario.reviews, [size] * len(parts), [size] * len(parts))
    for _ in range(repeats):
        errors, labels = np.zeros((2, design.BANDS), np.int64)
        pieces, strata = [], []
        for part, band, count, reviews in zip(parts, bands, counts, budget, strict=True):
            false, flagged, heard = world.false[part], world.flagged[part], world.heard[part]
            sizes = design.band_sizes(count, errors, labels)
            keys = design.order_keys(1 - random.random(size), sizes[band])
            head = np.argpartition(keys, 2 * reviews)[: 2 * reviews]
            order = head[np.argsort(keys[head])]
            reached = random.integers(reviews + 1) if scenario.unfinished else reviews
            if (
                scenario.hand_picked
            ):  # People pick misses. These count only if the queue gets there.
                misses = np.flatnonzero(false & ~flagged)
                picked = np.isin(order, random.choice(misses, scenario.hand_picked, replace=False))
                reached = np.flatnonzero(~picked)[reached]
            if reached < design.SMALLEST_SAMPLE:
                continue
            chosen, weights = order[:reached], design.band_weights(sizes, keys[order[reached]])
            np.add.at(labels, band[chosen], 1)
            np.add.at(errors, band[chosen], false[chosen] != flagged[chosen])
            columns = flagged[chosen], heard[chosen], false[chosen], np.zeros(reached, bool)
            pieces.append(Sample(weights[band[chosen]], *columns))
            of_flag = weights[design.FLAGGED_BANDS].max()
            strata.append(
                [
                    (count[design.UNFLAGGED_BANDS].sum(), weights[design.UNFLAGGED_BANDS].max()),
                    (count[design.FLAGGED_BANDS].sum(), of_flag),
                    (heard.sum(), of_flag),
                ]
            )
        table = np.array(strata)
        yield (
            Sample(*(np.concatenate([getattr(p, f.name) for p in pieces]) for f in fields(Sample))),
            Population(*(Stratum(int(s[:, 0].sum()), s[:, 1].max()) for s in table.swapaxes(0, 1))),
        )


def uniform_reviews(share: float, width: float) -> float:
    """The labels at which a Clopper-Pearson interval around `share` has this width."""

    def excess(n: float) -> float:
        x = share * n
        return betaincinv(x + 1, n - x, 0.975) - betaincinv(x, n - x + 1, 0.025) - width

    return brentq(excess, 10, 1e8)


def ppi(world: World, reviews: int, repeats: int, random: Random) -> tuple[float, float]:
    """PPI++ on a uniform sample, with the flag as its prediction: coverage and median width."""
    from ppi_py import ppi_mean_ci

    predictions, intervals = world.flagged.astype(float), []
    for _ in range(repeats):
        chosen = random.choice(TURNS, reviews, replace=False)
        labels = world.false[chosen].astype(float)
        intervals.append(
            np.ravel(ppi_mean_ci(labels, predictions[chosen], predictions, alpha=0.05))
        )
    low, high = np.array(intervals).T
    return ((low <= PREVALENCE) & (high >= PREVALENCE)).mean(), np.median(high - low)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--ppi", type=int, default=0, help="Repeats of ppi-python, if installed.")
    parser.add_argument("--only", type=int, nargs="*", default=range(len(SCENARIOS)), metavar="N")
    options, random = parser.parse_args(), np.random.default_rng(0)
    world = World(random)
    for scenario in (SCENARIOS[number] for number in options.only):
        bounds = defaultdict(list)
        for sample, population in samples(world, scenario, options.repeats, random):
            for name, rate in asdict(live_rates(sample, population)).items():
                bounds[name].append((rate["low"], rate["high"]))
        print(f"{scenario.name}, {scenario.reviews:,} reviews")
        for name in SHOWN:
            (low, high), truth = np.array(bounds[name]).T, world.truth[name]
            width, covered = np.median(high - low), ((low <= truth) & (truth <= high)).mean()
            line = f"  {name:22} covers {covered:.1%}, median width {100 * width:.2f} points"
            if name in ("prevalence", "missed", "false_positive_rate") and not scenario.unfinished:
                needed = uniform_reviews(truth, width)
                needed /= 1 - PREVALENCE if name == "false_positive_rate" else 1
                line += f"; a uniform sample needs {needed / scenario.reviews:.1f} times as many"
            print(line, flush=True)
    for reviews in (2000, 500) if options.ppi else ():
        covered, width = ppi(world, reviews, options.ppi, random)
        print(
            f"PPI++, {reviews:,} reviews: prevalence covers {covered:.1%}, width {100 * width:.2f}"
        )


if __name__ == "__main__":
    main()
