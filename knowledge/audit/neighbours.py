"""Nearest neighbours without comparing every pair."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from knowledge.audit.memory import Vectors

Rows = NDArray[np.intp]
LEAF_SIZE = 1_000
TREES = 3


def nearest(queries: Vectors, items: Vectors, count: int) -> list[dict[int, float]]:
    """For each query, about its `count` closest items, with their cosines.

    Items are halved along random directions until few remain, and a query meets only those of its
    own leaf. Several such trees make up for the neighbours that one of them parts.
    """
    found: list[dict[int, float]] = [{} for _ in queries]
    random = np.random.default_rng(0)
    everything = np.arange(len(queries)), np.arange(len(items))
    for _ in range(TREES if len(items) > LEAF_SIZE else min(len(items), 1)):
        for asking, leaf in _leaves(queries, items, *everything, random):
            cosines = queries[asking] @ items[leaf].T
            best = np.argsort(-cosines, axis=1, kind="stable")[:, :count]
            for query, row, columns in zip(asking, cosines, best, strict=True):
                found[query].update(zip(leaf[columns].tolist(), row[columns].tolist(), strict=True))
    return [dict(sorted(row.items(), key=lambda item: -item[1])[:count]) for row in found]


def _leaves(
    queries: Vectors, items: Vectors, asking: Rows, rows: Rows, random: np.random.Generator
) -> Iterator[tuple[Rows, Rows]]:
    if len(rows) <= LEAF_SIZE:
        yield asking, rows
    elif len(asking):
        one, other = random.choice(rows, 2, replace=False)
        direction = items[one] - items[other]
        heights = items[rows] @ direction
        lower, upper = np.array_split(rows[np.argsort(heights, kind="stable")], 2)
        below = queries[asking] @ direction <= np.median(heights)
        yield from _leaves(queries, items, asking[below], lower, random)
        yield from _leaves(queries, items, asking[~below], upper, random)
