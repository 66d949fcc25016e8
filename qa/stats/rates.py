"""True rates from a weighted sample. The positive class is "hallucination"."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from qa.stats.design import Floats, Mask
from qa.stats.intervals import TAIL, UNKNOWN, ZERO, Rate, combine, share, spanning
from qa.stats.sample import PASSED, Population, Sample, Stratum, possible_ends
from qa.stats.sensitivity import stands_for


@dataclass(frozen=True)
class Rates:
    prevalence: Rate = UNKNOWN
    missed: Rate = UNKNOWN
    heard_uncorrected: Rate = UNKNOWN
    false_negative_rate: Rate = UNKNOWN
    false_positive_rate: Rate = UNKNOWN
    precision: Rate = UNKNOWN
    recall: Rate = UNKNOWN


class Times(NamedTuple):
    """How many hallucinations there are for each one found, where no flag points at them."""

    unflagged: float
    misplaced: float


class Overlooked(NamedTuple):
    estimate: Times
    high: Times
    low: Times


def live_rates(sample: Sample, population: Population, tail: float = TAIL) -> Rates:
    return _spanning(_live_rates(*end, tail) for end in possible_ends(sample, population))


def _live_rates(sample: Sample, population: Population, tail: float) -> Rates:
    """Three shares are unknown: q, of unflagged turns that hallucinate; and of flagged turns, r
    that are clean and m that are flagged on the wrong words. k makes up for what was overlooked.
    """
    false, of_flags = sample.hallucination, population.flagged
    q = _share(sample, ~sample.flagged, false, population.unflagged, tail)
    r = _share(sample, sample.flagged, ~false, of_flags, tail)
    m = _share(sample, sample.flagged, sample.misplaced, of_flags, tail)
    terms = q, r, m if sample.placed[sample.flagged].any() else ZERO
    k = _overlooked(sample, population, tail)
    unflagged, flagged, turns = population.unflagged.turns, of_flags.turns, population.turns

    def counts(q: float, r: float, m: float, k: Times) -> tuple[float, float, float, float]:
        """Of turns: TP, FN, FP, TN."""
        q = min(q * k.unflagged, 1)
        # A second look at the flagged words clears a turn whose other words were overlooked.
        hidden = min(m * (k.misplaced - 1), r)
        missed = unflagged * q + flagged * (m + hidden)
        return flagged * max(1 - r - m, 0), missed, flagged * (r - hidden), unflagged * (1 - q)

    def ratio(part: tuple[int, ...], whole: tuple[int, ...]) -> Rate:
        def metric(q: float, r: float, m: float, k: Times) -> float:
            n = counts(q, r, m, k)
            return sum(n[at] for at in part) / (sum(n[at] for at in whole) if whole else turns)

        return combine(metric, *terms, k)

    tp, fn, fp, tn = range(4)
    false_negative_rate = ratio((fn,), (tp, fn))
    return Rates(
        prevalence=ratio((tp, fn), ()),
        missed=ratio((fn,), ()),
        heard_uncorrected=_heard(sample, population, k, tail),
        false_negative_rate=false_negative_rate,
        false_positive_rate=ratio((fp,), (fp, tn)),
        precision=_share(sample, sample.flagged, sample.caught, of_flags, tail)
        if flagged
        else UNKNOWN,
        recall=complement(false_negative_rate),
    )


def _heard(sample: Sample, population: Population, k: Overlooked, tail: float) -> Rate:
    quiet = _share(sample, ~sample.flagged, sample.heard, population.unflagged, tail)
    flagged = _by_outcome(sample, population, sample.heard, PASSED, tail)
    beside = sample.weight[sample.misplaced & sample.heard].sum()
    beside /= sample.weight[sample.flagged].sum() or 1

    def metric(quiet: float, flagged: float, k: Times) -> float:
        return (
            population.unflagged.turns * min(quiet * k.unflagged, 1)
            + population.flagged.turns * min(flagged + beside * (k.misplaced - 1), 1)
        ) / population.turns

    return combine(metric, quiet, flagged, k)


def share_with_outcome(sample: Sample, population: Population, event: Mask, usual: int) -> Rate:
    """Of all turns, those whose false words the detector stopped in the `usual` way."""

    def rate(end: Sample, population: Population) -> Rate:
        confirmed = end.waiting & end.caught & (end.flag == usual)
        among_flags = _by_outcome(end, population, (event & end.hallucination) | confirmed, usual)
        return combine(lambda x: x * population.flagged.turns / population.turns, among_flags)

    return spanning(*(rate(*end) for end in possible_ends(sample, population)))


def _by_outcome(
    sample: Sample, population: Population, event: Mask, usual: int, tail: float = TAIL
) -> Rate:
    """The share of flagged turns with the event, from each outcome's turns apart.

    Unless flags name their words, the event can only happen to turns of the `usual` outcome.
    """
    strata = _possible_outcomes(sample, population, usual)
    shares = [_share(sample, sample.flag == n, event, each, tail) for n, each in strata.items()]
    if not (flagged := population.flagged.turns):
        return ZERO
    if any(each.estimate is None for each in shares):
        return _share(sample, sample.flagged, event, population.flagged, tail)
    sizes = np.array([each.turns for each in strata.values()]) / flagged
    return combine(lambda *parts: float(sizes @ parts), *shares) if shares else ZERO


def _possible_outcomes(sample: Sample, population: Population, usual: int) -> dict[int, Stratum]:
    placed = sample.placed[sample.flagged].any()
    return {n: each for n, each in population.outcomes.items() if placed or n == usual}


def turns_stood_for(sample: Sample, population: Population) -> Floats:
    """Weights with every correction in them: summed over the turns that were heard uncorrected,
    and divided by the population, they give that rate's estimate.
    """
    sample, _ = next(possible_ends(sample, population))
    judged, k = np.where(sample.unsure, 0, sample.weight), _overlooked(sample, population).estimate
    possible = _possible_outcomes(sample, population, PASSED)
    strata = [(sample.flag == n, each) for n, each in population.outcomes.items()]
    if any(each.turns and not judged[sample.flag == n].any() for n, each in possible.items()):
        strata = [(sample.flagged, population.flagged)]
    weights = np.zeros(len(judged))
    for within, stratum in ((~sample.flagged, population.unflagged), *strata):
        weights[within] = judged[within] * stratum.turns / (judged[within].sum() or 1)
    weights[sample.hallucination & ~sample.flagged] *= k.unflagged
    of_flags = population.flagged.turns / (sample.weight[sample.flagged].sum() or 1)
    return weights + sample.misplaced * sample.weight * of_flags * (k.misplaced - 1)


def _share(sample: Sample, within: Mask, event: Mask, stratum: Stratum, tail: float = TAIL) -> Rate:
    if not stratum.turns:
        return ZERO
    weights, unsure = sample.weight[within], sample.unsure[within]
    return share(weights, event[within], unsure, stratum.heaviest, tail=tail)


def _overlooked(sample: Sample, population: Population, tail: float = TAIL) -> Overlooked:
    factors = stands_for(sample.agent, population.sensitivity, tail)
    found_later = (sample.agent > 0) & ~sample.found_at_once

    def times(events: Mask, within: Mask, if_found_later: float) -> Floats:
        # With no find, the upper bound is still that of one that the same eyes could overlook.
        rows = events if events.any() else within
        if not rows.any():
            return np.ones(3)
        each = np.where((found_later & events)[rows, None], if_found_later, factors[rows])
        return np.average(each, 0, sample.weight[rows]).clip(min=1)

    unflagged = times(sample.hallucination & ~sample.flagged, ~sample.flagged, 1)
    # Every flagged turn that is called clean is read again. What that finds beside the flag is
    # part of what the first looks overlooked, and must not be counted twice.
    misplaced = times(sample.misplaced, sample.flagged, 0)
    return Overlooked(*map(Times, unflagged.tolist(), misplaced.tolist()))


def frequency(sample: Sample, population: Population, event: Mask) -> Rate:
    """The share of all turns that are hallucinations of some kind, such as a type or a pattern."""
    unflagged, flagged = population.unflagged, population.flagged

    def rate(sample: Sample, population: Population) -> Rate:
        return combine(
            lambda x, y, k: (
                (unflagged.turns * min(x * k.unflagged, 1) + flagged.turns * y) / population.turns
            ),
            _share(sample, ~sample.flagged, event & sample.hallucination, unflagged),
            _share(sample, sample.flagged, event & sample.hallucination, flagged),
            _overlooked(sample, population),
        )

    return spanning(*(rate(*end) for end in possible_ends(sample, population)))


def calibrate(sample: Sample, population: Population) -> tuple[Sample, Population] | None:
    """Scale each class's weights to its known size, so that the classes can be pooled.

    Finds on unflagged turns weigh more by what was overlooked. None if a class has no sample.
    """
    weights, factors = sample.weight.copy(), []
    for within, stratum in (
        (~sample.flagged, population.unflagged),
        (sample.flagged, population.flagged),
    ):
        if stratum.turns and not within.any():
            return None
        factors.append(stratum.turns / weights[within].sum() if stratum.turns else 1)
        weights[within] *= factors[-1]
    more = _overlooked(sample, population).estimate.unflagged
    found = sample.hallucination & ~sample.flagged
    rest = ~sample.hallucination & ~sample.flagged
    if more > 1 and (room := weights[rest].sum()) > (added := weights[found].sum() * (more - 1)):
        weights[found] *= more
        weights[rest] *= 1 - added / room
        factors[0] *= more
    return replace(sample, weight=weights), population.weighing(*factors)


class Says(NamedTuple):
    """What a detector that is not live made of each sampled turn."""

    flagged: Mask
    on_the_words: Mask


def pooled_rates(sample: Sample, population: Population, says: Says | None = None) -> Rates:
    """Rates from a calibrated sample alone, where the numbers of flags are not known.

    That is a shadow detector, which `says`, or a part of the sample such as a language.
    """
    return _spanning(_pooled_rates(*end, says) for end in possible_ends(sample, population))


def _pooled_rates(sample: Sample, population: Population, says: Says | None) -> Rates:
    heaviest, false = population.heaviest, sample.hallucination
    of_flag, of_quiet = population.flagged.heaviest, population.unflagged.heaviest
    flags, caught = sample.flagged, sample.caught
    if says is not None:
        flags, caught = says.flagged, says.on_the_words & false
        of_flag = of_quiet = heaviest
    everything = np.ones(len(false), bool)

    def rate(within: Mask, event: Mask, of_event: float, of_rest: float) -> Rate:
        return share(
            sample.weight[within],
            event[within],
            sample.unsure[within],
            of_rest or of_event,
            heaviest_event=of_event,
        )

    false_negative_rate = rate(false | sample.unsure, ~caught, of_quiet, of_flag)
    return Rates(
        prevalence=rate(everything, false, heaviest, heaviest),
        missed=rate(everything, false & ~caught, of_quiet, heaviest),
        heard_uncorrected=rate(everything, sample.heard, heaviest, heaviest),
        false_negative_rate=false_negative_rate,
        false_positive_rate=rate(~false, flags, of_flag, of_quiet),
        precision=rate(flags, caught, of_flag, of_flag),
        recall=complement(false_negative_rate),
    )


def with_more_reviews(sample: Sample, population: Population, times: int) -> Rates:
    """What the intervals would be if `times` as many reviews found the same rates."""
    repeated = sample[np.repeat(np.arange(len(sample.weight)), times)]
    return live_rates(
        replace(repeated, weight=repeated.weight / times), population.weighing(1 / times, 1 / times)
    )


def complement(rate: Rate) -> Rate:
    return Rate(None if rate.estimate is None else 1 - rate.estimate, 1 - rate.high, 1 - rate.low)


def _spanning(ends: Iterable[Rates]) -> Rates:
    table = [[getattr(rates, column.name) for column in fields(Rates)] for rates in ends]
    return Rates(*(spanning(*column) for column in zip(*table, strict=True)))
