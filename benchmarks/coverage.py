"""Do the intervals hold the truth at production rates, and how many reviews does the draw save?

The turns are simulated. Bands, sizes, order, weights and intervals are the product's own
`qa.stats`, run without a database so that it can be repeated a thousand times.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, ndtr, ndtri

from qa.stats import design
from qa.stats.intervals import Rate
from qa.stats.rates import live_rates
from qa.stats.sample import BLOCKED, PASSED, UNFLAGGED, Population, Sample, Stratum
from qa.stats.sensitivity import Sensitivity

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
    misses: float = 0
    false_marks: float = 0
    second_look_errs: float = 0


ERRING = Scenario("Erring reviewers", 2000, misses=0.25, false_marks=0.01, second_look_errs=0.02)
SCENARIOS = [
    Scenario("One queue", 2000),
    Scenario("One queue", 500),
    Scenario("30 daily queues", 2000, queues=30),
    Scenario("30 queues, unfinished", 2000, queues=30, unfinished=True),
    Scenario("With hand-picked labels", 2000, hand_picked=1000),
    ERRING,
    replace(ERRING, name="Second looks 90% right", second_look_errs=0.1),
]


class World:
    def __init__(self, random: Random, turns: int = TURNS) -> None:
        false, missed = round(turns * PREVALENCE), round(turns * MISSED)
        false_flags = round((turns - false) * FALSE_POSITIVE_RATE)
        rank = random.permutation(turns)
        self.false = rank < false
        self.flagged = (rank >= missed) & (rank < false + false_flags)
        self.heard = self.flagged & (random.random(turns) < 0.3)
        self.flag = np.where(self.heard, PASSED, np.where(self.flagged, BLOCKED, UNFLAGGED))
        score = ndtr(random.normal(self.false * ndtri(AUC_AMONG_UNFLAGGED) * np.sqrt(2)))
        self.severity = np.where(self.flagged, 0.7 + 0.3 * score, 0.7 * score)
        self.truth = {
            "prevalence": PREVALENCE,
            "missed": MISSED,
            "heard_uncorrected": (self.false & (self.heard | ~self.flagged)).mean(),
            "false_negative_rate": missed / false,
            "false_positive_rate": false_flags / (turns - false),
            "precision": self.false[self.flagged].mean(),
        }


@dataclass
class Runs:
    """The rates that many runs gave, each beside its truth."""

    rates: dict[str, list[tuple[Rate, float]]] = field(default_factory=lambda: defaultdict(list))
    first_looks: int = 0
    further_looks: int = 0

    def add(self, rates: Mapping[str, Rate], truth: Mapping[str, float]) -> None:
        for name in rates.keys() & truth.keys():
            self.rates[name].append((rates[name], truth[name]))

    def bias(self, name: str) -> float:
        pairs = [
            (rate.estimate, true) for rate, true in self.rates[name] if rate.estimate is not None
        ]
        estimate, truth = np.mean(pairs, axis=0)
        return estimate / truth - 1

    def coverage(self, name: str) -> float:
        return float(np.mean([rate.low <= true <= rate.high for rate, true in self.rates[name]]))

    def width(self, name: str) -> float:
        return float(np.median([rate.high - rate.low for rate, _ in self.rates[name]]))

    def line(self, name: str) -> str:
        return (
            f"  {name:22} bias {self.bias(name):+.1%}, covers {self.coverage(name):.1%}, "
            f"median width {100 * self.width(name):.2f} points"
        )

    @property
    def more_reviews(self) -> float:
        return self.further_looks / self.first_looks


def measure(world: World, scenario: Scenario, repeats: int, random: Random) -> Runs:
    runs = Runs()
    for sample, population in samples(world, scenario, repeats, random):
        runs.add(vars(live_rates(sample, population)), world.truth)
        runs.first_looks += len(sample.weight)
        runs.further_looks += (sample.found_at_once != sample.flagged).sum()
    return runs


def reviewed(true: Sample, scenario: Scenario, random: Random) -> Sample:
    """A blind look at each turn, and a second look where that disagrees with the detector."""
    false, luck = true.hallucination, random.random((2, len(true.weight)))
    first = false ^ (luck[0] < np.where(false, scenario.misses, scenario.false_marks))
    final = np.where(first == true.flagged, first, false ^ (luck[1] < scenario.second_look_errs))
    sample = Sample.faultless(true.weight, true.flag, final)
    return replace(sample, agent=np.ones(len(first), int), found_at_once=first)


def samples(
    world: World, scenario: Scenario, repeats: int, random: Random
) -> Iterator[tuple[Sample, Population]]:
    size = len(world.false) // scenario.queues
    parts = [slice(start, start + size) for start in range(0, len(world.false), size)]
    bands = [design.assign_bands(world.flagged[part], world.severity[part]) for part in parts]
    counts = [np.bincount(band, minlength=design.BANDS) for band in bands]
    budget = design.split_budget(scenario.reviews, [size] * len(parts), [size] * len(parts))
    for _ in range(repeats):
        errors, labels = np.zeros((2, design.BANDS), np.int64)
        pieces, strata = [], []
        for part, band, count, reviews in zip(parts, bands, counts, budget, strict=True):
            false, flagged, flag = world.false[part], world.flagged[part], world.flag[part]
            sizes = design.band_sizes(count, errors, labels)
            keys = design.order_keys(1 - random.random(size), sizes[band])
            head = np.argpartition(keys, 2 * reviews)[: 2 * reviews]
            order = head[np.argsort(keys[head])]
            reached = random.integers(reviews + 1) if scenario.unfinished else reviews
            if scenario.hand_picked:
                # People pick misses. These count only if the queue gets there.
                misses = np.flatnonzero(false & ~flagged)
                picked = np.isin(order, random.choice(misses, scenario.hand_picked, replace=False))
                reached = np.flatnonzero(~picked)[reached]
            if reached < design.SMALLEST_SAMPLE:
                continue
            chosen, weights = order[:reached], design.band_weights(sizes, keys[order[reached]])
            true = Sample.faultless(weights[band[chosen]], flag[chosen], false[chosen])
            pieces.append(reviewed(true, scenario, random))
            np.add.at(labels, band[chosen], 1)
            np.add.at(errors, band[chosen], pieces[-1].hallucination != flagged[chosen])
            of_flag = weights[design.FLAGGED_BANDS].max()
            heaviest = weights[design.UNFLAGGED_BANDS][count[design.UNFLAGGED_BANDS] > 0].max()
            of_each = zip((UNFLAGGED, BLOCKED, PASSED), (heaviest, of_flag, of_flag), strict=True)
            strata.append([((flag == kind).sum(), weight) for kind, weight in of_each])
        sample = Sample(
            *(np.concatenate([getattr(p, f.name) for p in pieces]) for f in fields(Sample))
        )
        unflagged, blocked, passed = (
            Stratum(int(s[:, 0].sum()), s[:, 1].max()) for s in np.array(strata).swapaxes(0, 1)
        )
        seen = Sensitivity(sample.caught.sum(), (sample.caught & sample.found_at_once).sum())
        yield sample, Population(unflagged, {BLOCKED: blocked, PASSED: passed}, {1: seen})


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
        runs = measure(world, scenario, options.repeats, random)
        print(f"{scenario.name}, {scenario.reviews:,} reviews, {runs.more_reviews:.1%} more looks")
        for name in SHOWN:
            line = runs.line(name)
            if name in ("prevalence", "missed", "false_positive_rate") and not scenario.unfinished:
                needed = uniform_reviews(world.truth[name], runs.width(name))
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
