"""The lowest severity threshold that keeps false positives under a ceiling."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from qa.stats.design import Floats
from qa.stats.intervals import Rate, share
from qa.stats.sample import Population, Sample

GRID = [step / 40 for step in range(38, 0, -1)]
ONE_SIDED_TAIL = 0.05


@dataclass(frozen=True)
class Step:
    threshold: float
    false_positive_rate: Rate
    """Each of its bounds is one-sided, at 95%."""
    recall: Rate


def threshold_steps(
    sample: Sample, population: Population, severity: Floats, *, live: bool
) -> list[Step]:
    """The rates at each threshold, from 0.95 down. The sample is calibrated; NaN never flags."""
    clean = ~sample.hallucination
    heaviest = population.heaviest
    top_unflagged = np.nanmax(severity[~sample.flagged], initial=0)
    steps = []
    for threshold in GRID:
        flags = severity >= threshold
        # Above the live threshold, a false positive can only be among the live flags, whose
        # labels weigh far less.
        only_flagged = live and threshold > top_unflagged and population.flagged.turns
        rates = [
            share(
                sample.weight[within],
                flags[within],
                sample.unsure[within],
                heaviest,
                heaviest_event=population.flagged.heaviest if only_flagged else heaviest,
                tail=tail,
            )
            for within, tail in ((clean, ONE_SIDED_TAIL), (~clean, ONE_SIDED_TAIL / 2))
        ]
        steps.append(Step(threshold, *rates))
    return steps


def advise(steps: list[Step], ceiling: float) -> Step | None:
    """Stopping at the first failure keeps the 95% for the whole walk. None: not enough reviews."""
    safe = list(takewhile(lambda step: step.false_positive_rate.high <= ceiling, steps))
    return safe[-1] if safe else None
