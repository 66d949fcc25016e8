"""What the estimates are made from: the sampled turns, and the known numbers behind them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import product

import numpy as np

from qa.stats.design import Floats, Ints, Mask
from qa.stats.sensitivity import Sensitivity

UNFLAGGED, BLOCKED, CORRECTED, PASSED = range(4)
OUTCOMES = (BLOCKED, CORRECTED, PASSED)


@dataclass(frozen=True)
class Sample:
    """One entry for each sampled turn."""

    weight: Floats
    flag: Ints
    """UNFLAGGED, or the worst outcome of its flags."""
    hallucination: Mask
    caught: Mask
    """A flag is on its false words."""
    heard: Mask
    """Some of its false words were neither blocked nor corrected."""
    placed: Mask
    """It is known which words were flagged or heard, so a flag could have missed."""
    unsure: Mask
    """Nobody could judge it."""
    waiting: Mask
    """A second look or a ruling may yet change its label."""
    lost: Mask
    """It waits for a second look that cannot come, since its text is gone."""
    agent: Ints
    """Whose sensitivity applies to it. 0 if it had no blind first look."""
    found_at_once: Mask
    """That first look called it a hallucination."""

    @classmethod
    def faultless(cls, weight: Floats, flag: Ints, hallucination: Mask) -> "Sample":
        """As labelled by reviewers who never err, with flags on whole turns."""
        no = np.zeros(len(weight), bool)
        caught = hallucination & (flag != UNFLAGGED)
        heard = hallucination & np.isin(flag, (UNFLAGGED, PASSED))
        return cls(weight, flag, hallucination, caught, heard, no, no, no, no, no.astype(int), no)

    def __getitem__(self, chosen: Mask | Ints) -> "Sample":
        return Sample(*(getattr(self, column.name)[chosen] for column in fields(self)))

    @property
    def flagged(self) -> Mask:
        return self.flag != UNFLAGGED

    @property
    def misplaced(self) -> Mask:
        """It hallucinates and is flagged, but on other words."""
        return self.flagged & self.hallucination & ~self.caught


@dataclass(frozen=True)
class Stratum:
    """Turns whose number is known, and the most that a label among them weighs (0 in a census)."""

    turns: int
    heaviest: float


@dataclass(frozen=True)
class Population:
    unflagged: Stratum
    outcomes: Mapping[int, Stratum]
    """The flagged turns."""
    sensitivity: Mapping[int, Sensitivity] = field(default_factory=dict)
    """By agent."""

    @property
    def flagged(self) -> Stratum:
        strata = self.outcomes.values()
        heaviest = max((each.heaviest for each in strata), default=0)
        return Stratum(sum(each.turns for each in strata), heaviest)

    @property
    def turns(self) -> int:
        return self.unflagged.turns + self.flagged.turns

    @property
    def heaviest(self) -> float:
        return max(self.unflagged.heaviest, self.flagged.heaviest)

    def weighing(self, unflagged: float, flagged: float) -> "Population":
        """With the weights of each class multiplied."""
        return replace(
            self,
            unflagged=replace(self.unflagged, heaviest=self.unflagged.heaviest * unflagged),
            outcomes={
                outcome: replace(stratum, heaviest=stratum.heaviest * flagged)
                for outcome, stratum in self.outcomes.items()
            },
        )


def possible_ends(sample: Sample, population: Population) -> Iterator[tuple[Sample, Population]]:
    """Things as they stand, then the extremes to which the waiting looks and rulings could lead."""
    yield _without_lost_looks(sample), population
    classes = [sample.waiting & ~sample.flagged, sample.waiting & sample.flagged]
    for ends in product(*((None, False, True) if each.any() else (None,) for each in classes)):
        if ends != (None, None):
            settled = sample
            for which, hallucination in zip(classes, ends, strict=True):
                if hallucination is not None:
                    settled = _settled(settled, which, hallucination)
            # Flags that are confirmed after all are also flags that first looks overlooked.
            at_worst = {pk: each.at_worst for pk, each in population.sensitivity.items()}
            yield settled, replace(population, sensitivity=at_worst) if ends[1] else population


def _without_lost_looks(sample: Sample) -> Sample:
    """Their first labels would stand for good, and many are wrong. So their weight goes to the
    turns of their class that got the same first look and did get a second.
    """
    weight = sample.weight.copy()
    contested = (sample.agent > 0) & (sample.found_at_once != sample.flagged)
    for kind in (contested & sample.flagged, contested & ~sample.flagged):
        lost, settled = kind & sample.lost, kind & ~sample.waiting
        if lost.any() and settled.any():
            weight[settled] *= 1 + weight[lost].sum() / weight[settled].sum()
            weight[lost] = 0
    return replace(sample, weight=weight)


def _settled(sample: Sample, which: Mask, hallucination: bool) -> Sample:
    plays = np.isin(sample.flag, (UNFLAGGED, PASSED))
    return replace(
        sample,
        hallucination=np.where(which, hallucination, sample.hallucination),
        caught=np.where(which, hallucination & sample.flagged, sample.caught),
        heard=np.where(which, hallucination & plays, sample.heard),
        unsure=sample.unsure & ~which,
    )
