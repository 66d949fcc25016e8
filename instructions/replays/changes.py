"""How often something happens to the same turns under two prompts, and whether that changed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import scipy

Z = 1.96
Outcomes = Iterable[tuple[bool, bool]]


@dataclass(frozen=True)
class Change:
    """Counted in pairs of answers: one turn and one seed, under the old and the new prompt."""

    pairs: int
    both: int
    only_old: int
    only_new: int
    only_old_again: int = 0
    only_new_again: int = 0
    """These two are from repeats of the suspect turns alone, which would bias an estimate."""

    @classmethod
    def of(cls, outcomes: Outcomes, again: Outcomes = ()) -> Self:
        rows, repeats, differences = list(outcomes), list(again), [(True, False), (False, True)]
        counts = [*map(rows.count, differences), *map(repeats.count, differences)]
        return cls(len(rows), rows.count((True, True)), *counts)

    @property
    def before(self) -> int:
        return self.both + self.only_old

    @property
    def after(self) -> int:
        return self.both + self.only_new

    @property
    def better(self) -> int:
        return self.only_old + self.only_old_again

    @property
    def worse(self) -> int:
        return self.only_new + self.only_new_again

    @property
    def estimate(self) -> float:
        return (self.after - self.before) / self.pairs if self.pairs else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """95%, by Bonett and Price's (2012) adjusted Wald interval for paired proportions."""
        size = self.pairs + 2
        up, down = (self.only_new + 1) / size, (self.only_old + 1) / size
        margin = Z * math.sqrt((up + down - (up - down) ** 2) / size)
        return max(-1, up - down - margin), min(1, up - down + margin)

    def in_points(self) -> str:
        low, high = self.interval
        return f"{100 * self.estimate:+.0f} points ({100 * low:+.0f} to {100 * high:+.0f})"

    @property
    def odds_of_rise(self) -> float:
        return _odds(self.worse, self.better)

    @property
    def odds_of_fall(self) -> float:
        return _odds(self.better, self.worse)


def _odds(heads: int, tails: int) -> float:
    """The likelihood ratio of a coin that leans to heads, by any amount, to a fair one.

    Between equal prompts, a pair that differs is a toss of a fair coin. By Ville's inequality the
    ratio then reaches x at most once in x runs, however the repeats are chosen and whenever they
    stop (Robbins, 1970).
    """
    whole = (heads + tails + 1) * math.log(2) + scipy.special.betaln(heads + 1, tails + 1)
    return math.exp(min(whole, 700)) * float(scipy.special.betainc(tails + 1, heads + 1, 0.5))
