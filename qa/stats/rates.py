"""True rates from a weighted sample. The positive class is "hallucination"."""

from dataclasses import dataclass, fields, replace

import numpy as np

from qa.stats.design import Floats, Mask
from qa.stats.intervals import TAIL, UNKNOWN, ZERO, Rate, combine, share


@dataclass(frozen=True)
class Sample:
    """One entry for each sampled turn."""

    weight: Floats
    flagged: Mask
    heard: Mask
    """It is flagged, and the flag was neither blocked nor corrected."""
    hallucination: Mask
    unsure: Mask
    """Nobody could judge it."""

    def __getitem__(self, chosen: Mask) -> "Sample":
        return Sample(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Stratum:
    """Turns whose number is known, and the most that a label among them weighs (0 in a census)."""

    turns: int
    heaviest: float


@dataclass(frozen=True)
class Population:
    unflagged: Stratum
    flagged: Stratum
    heard: Stratum

    @property
    def turns(self) -> int:
        return self.unflagged.turns + self.flagged.turns

    @property
    def heaviest(self) -> float:
        return max(self.unflagged.heaviest, self.flagged.heaviest)


@dataclass(frozen=True)
class Rates:
    prevalence: Rate = UNKNOWN
    missed: Rate = UNKNOWN
    heard_uncorrected: Rate = UNKNOWN
    false_negative_rate: Rate = UNKNOWN
    false_positive_rate: Rate = UNKNOWN
    precision: Rate = UNKNOWN
    recall: Rate = UNKNOWN


def stratum_share(
    sample: Sample, within: Mask, event: Mask, stratum: Stratum, tail: float = TAIL
) -> Rate:
    if not stratum.turns:
        return ZERO
    weights, unsure = sample.weight[within], sample.unsure[within]
    return share(weights, event[within], unsure, stratum.heaviest, tail=tail)


def live_rates(sample: Sample, population: Population, tail: float = TAIL) -> Rates:
    """Only two things are unknown: q, the share of unflagged turns that hallucinate, and r, the
    share of flagged turns that are clean.
    """
    clean = ~sample.hallucination
    q = stratum_share(sample, ~sample.flagged, ~clean, population.unflagged, tail)
    r = stratum_share(sample, sample.flagged, clean, population.flagged, tail)
    r_heard = stratum_share(sample, sample.heard, clean, population.heard, tail)
    unflagged, flagged = population.unflagged.turns, population.flagged.turns
    turns, heard = population.turns, population.heard.turns
    false_negative_rate = combine(
        lambda q, r: unflagged * q / (unflagged * q + flagged * (1 - r)), q, r
    )
    return Rates(
        prevalence=combine(lambda q, r: (unflagged * q + flagged * (1 - r)) / turns, q, r),
        missed=combine(lambda q, _: unflagged * q / turns, q, r),
        heard_uncorrected=combine(
            lambda q, r: (unflagged * q + heard * (1 - r)) / turns, q, r_heard
        ),
        false_negative_rate=false_negative_rate,
        false_positive_rate=combine(
            lambda q, r: flagged * r / (flagged * r + unflagged * (1 - q)), q, r
        ),
        precision=complement(r) if flagged else UNKNOWN,
        recall=complement(false_negative_rate),
    )


def frequency(sample: Sample, population: Population, event: Mask) -> Rate:
    """The share of all turns that are of some kind, such as one type or one pattern."""
    unflagged, flagged = population.unflagged, population.flagged
    return combine(
        lambda x, y: (unflagged.turns * x + flagged.turns * y) / population.turns,
        stratum_share(sample, ~sample.flagged, event, unflagged),
        stratum_share(sample, sample.flagged, event, flagged),
    )


def calibrate(sample: Sample, population: Population) -> tuple[Sample, Population] | None:
    """Scale each class's weights to its known size, so that the classes can be pooled.

    None if a class has turns and no sample.
    """
    weights, strata = sample.weight.copy(), {}
    for name, within in (("unflagged", ~sample.flagged), ("flagged", sample.flagged)):
        stratum: Stratum = getattr(population, name)
        if stratum.turns:
            if not within.any():
                return None
            factor = stratum.turns / weights[within].sum()
            weights[within] *= factor
            strata[name] = Stratum(stratum.turns, stratum.heaviest * factor)
    return replace(sample, weight=weights), replace(population, **strata)


def pooled_rates(sample: Sample, population: Population, says: Mask | None = None) -> Rates:
    """Rates from a calibrated sample alone, where the numbers of flags are not known.

    That is a shadow detector, whose flags are `says`, or a part of the sample such as a language.
    """
    heaviest, wrong = population.heaviest, sample.hallucination
    of_flag, of_quiet = population.flagged.heaviest, population.unflagged.heaviest
    if says is None:
        says = sample.flagged
    else:
        of_flag = of_quiet = heaviest
    everything = np.ones(len(wrong), bool)

    def rate(within: Mask, event: Mask, of_event: float, of_rest: float) -> Rate:
        return share(
            sample.weight[within],
            event[within],
            sample.unsure[within],
            of_rest or of_event,
            heaviest_event=of_event,
        )

    false_negative_rate = rate(wrong | sample.unsure, ~says, of_quiet, of_flag)
    uncorrected = wrong & (sample.heard | ~sample.flagged)
    return Rates(
        prevalence=rate(everything, wrong, heaviest, heaviest),
        missed=rate(everything, wrong & ~says, of_quiet, heaviest),
        heard_uncorrected=rate(everything, uncorrected, heaviest, heaviest),
        false_negative_rate=false_negative_rate,
        false_positive_rate=rate(~wrong, says, of_flag, of_quiet),
        precision=complement(rate(says, ~wrong, of_flag, of_flag)),
        recall=complement(false_negative_rate),
    )


def with_more_reviews(sample: Sample, population: Population, times: int) -> Rates:
    """What the intervals would be if `times` as many reviews found the same rates."""
    repeated = sample[np.repeat(np.arange(len(sample.weight)), times)]
    strata = [getattr(population, field.name) for field in fields(population)]
    return live_rates(
        replace(repeated, weight=repeated.weight / times),
        Population(*(Stratum(stratum.turns, stratum.heaviest / times) for stratum in strata)),
    )


def complement(rate: Rate) -> Rate:
    return Rate(None if rate.estimate is None else 1 - rate.estimate, 1 - rate.high, 1 - rate.low)
