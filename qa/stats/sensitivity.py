"""How much of what is there a blind first look finds.

Second looks show it on the flagged turns. The same eyes read the other turns, where nothing points
at the false words and so nothing checks a "clean". Each hallucination found there stands for more.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qa.stats.design import Floats, Ints
from qa.stats.intervals import exact_share

FEWEST_CATCHES = 20


@dataclass(frozen=True)
class Sensitivity:
    catches: int = 0
    """Turns with a blind first look whose flag was finally found right."""
    found: int = 0
    """Those that the first look found."""
    waiting: int = 0
    """Flags that a first look called clean, and that still wait for their second."""

    @property
    def applies(self) -> bool:
        return self.catches >= FEWEST_CATCHES

    @property
    def at_worst(self) -> "Sensitivity":
        return Sensitivity(self.catches + self.waiting, self.found)

    def bounds(self, tail: float) -> tuple[float, float, float]:
        """The share, then its lower and upper Clopper-Pearson bounds."""
        if not self.applies:
            return 1.0, 1.0, 1.0
        found = max(self.found, 1)  # None at all would make the rates infinite.
        rate = exact_share(found, self.catches - found, tail)
        return found / self.catches, rate.low, rate.high


def stands_for(agents: Ints, sensitivity: Mapping[int, Sensitivity], tail: float) -> Floats:
    """For each turn, what a find there stands for: the estimate, the most and the least."""
    factors = np.ones((len(agents), 3))
    for agent, each in sensitivity.items():
        factors[agents == agent] = 1 / np.array(each.bounds(tail))
    return factors
