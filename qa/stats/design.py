"""Who gets reviewed, in which order, and what each review weighs.

This is order sampling with exponential keys (Rosén 1997; Cohen and Kaplan 2007). Every prefix of
the order is a sample with known weights, so reviewers may stop early or go on for longer.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

BANDS = 7
UNCHECKED_BAND = 6
UNFLAGGED_BANDS, FLAGGED_BANDS = [0, 1, 2, 3, UNCHECKED_BAND], [4, 5]
UNFLAGGED_CUTS, FLAGGED_CUTS = (50, 80, 95), (50,)
FLAGGED_SHARE = 0.2
LEAST_MULTIPLIER = 0.75
SMALLEST_SAMPLE = 10


def uniform(seed: str, call: str, index: int) -> float:
    """A turn's number in (0, 1], the same in every draw."""
    digest = blake2b(f"{seed}\0{call}\0{index}".encode(), digest_size=8).digest()
    return ((int.from_bytes(digest) >> 11) + 1) / 2**53


def assign_bands(
    flagged: Mask,
    severity: Floats,
    second_opinion: Floats | None = None,
    unchecked: Mask | None = None,
) -> Ints:
    """A missing severity is NaN. `second_opinion` is a shadow's severity for the same turns."""
    score = np.nan_to_num(severity, nan=-1.0)
    quiet = ~flagged if unchecked is None else ~flagged & ~unchecked
    unflagged = score[quiet]
    if second_opinion is not None:
        unflagged = scipy.stats.rankdata(unflagged) + scipy.stats.rankdata(second_opinion[quiet])
    bands = np.full(len(flagged), UNCHECKED_BAND)
    bands[quiet] = _band(unflagged, UNFLAGGED_CUTS)
    bands[flagged] = _band(score[flagged], FLAGGED_CUTS) + FLAGGED_BANDS[0]
    return bands


def _band(scores: Floats, percentiles: Sequence[int]) -> Ints:
    cuts = np.percentile(scores, percentiles) if len(scores) else np.empty(0)
    return np.searchsorted(cuts, scores, side="left")


def band_sizes(turns: Ints, errors: Ints, labels: Ints) -> Floats:
    """The size of one turn in each band, from the detector's errors among earlier labels."""
    sizes = np.zeros(BANDS)
    for bands, share in ((UNFLAGGED_BANDS, 1 - FLAGGED_SHARE), (FLAGGED_BANDS, FLAGGED_SHARE)):
        count, wrong, seen = turns[bands], errors[bands], labels[bands]
        if count.any():
            pooled = (wrong.sum() + 1) / (seen.sum() + 2)
            spread = np.sqrt((wrong + 1) / (seen + 1 / pooled))
            multiplier = np.maximum(LEAST_MULTIPLIER, spread / np.average(spread, weights=count))
            sizes[bands] = share * multiplier / (count @ multiplier)
    return sizes


def order_keys(uniforms: Floats, sizes: Floats) -> Floats:
    return -np.log(uniforms) / sizes


def band_weights(sizes: Floats, tau: float) -> Floats:
    """`tau` is the key of the first turn with no label, and infinite if there is none."""
    weights = np.zeros(len(sizes))
    if tau > 0:
        weights[sizes > 0] = -1 / np.expm1(-sizes[sizes > 0] * tau)
    return weights


def split_budget(
    reviews: int, traffic: Sequence[int], room: Sequence[int], least: int = SMALLEST_SAMPLE
) -> list[int]:
    """Share reviews in proportion to traffic, each queue getting from `least` to its `room`."""
    turns, most = np.maximum(traffic, 1), np.array(room, np.int64)
    fewest = np.minimum(least, most)
    total = np.clip(min(reviews, int(most.sum())), fewest.sum(), None)
    low, high = 0.0, float(most.max(initial=0))
    for _ in range(80):
        rate = (low + high) / 2
        fits = np.clip(rate * turns, fewest, most).sum() <= total
        low, high = (rate, high) if fits else (low, rate)
    exact = np.clip(low * turns, fewest, most)
    shares = np.floor(exact).astype(np.int64)
    shares[np.argsort(shares - exact, kind="stable")[: total - shares.sum()]] += 1
    return shares.tolist()
