"""Average-linkage clustering, in blocks so that memory does not grow with the square."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import MiniBatchKMeans

from grounding.models.embeddings import Embedder
from grounding.schema import Claim, Type
from instructions.groups.mistakes import MIN_CALLS, Mistake
from instructions.groups.vectors import Vectors, encode

Rows = NDArray[np.intp]

MIN_SHARE = 1 / 2_500
"""Among very many hallucinations, a few are alike by chance."""
BLOCK = 4_000
UNLIKE_TYPE, UNLIKE_CLAIM = 0.06, 0.12
"""Added to the distance where both are known and differ. Detectors mix them up, so it is small."""
WORDY = 0.12
"""Added for each doubling in length: the longer one agent's texts, the more alike they all are."""


def group(mistakes: Sequence[Mistake], embedder: Embedder | None) -> list[list[Mistake]]:
    """The groups that recur, largest first. One-off errors are in none."""
    if len(mistakes) < MIN_CALLS:
        return []
    vectors, length, alike = encode(mistakes, embedder)
    kinds = np.array(
        [[m.type == x for x in Type] + [m.claim == x for x in Claim] for m in mistakes], np.float32
    )
    groups = [
        block[rows]
        for block in _blocks(vectors, np.arange(len(mistakes)))
        for rows in _link(vectors[block], kinds[block], length[block], alike)
    ]
    if len(mistakes) > BLOCK:
        # The mean cosine between two groups is the product of their means, so they link as points.
        parts = sorted(groups, key=len, reverse=True)[:BLOCK]
        means = [
            np.array([x[part].mean(axis=0) for part in parts]) for x in (vectors, kinds, length)
        ]
        linked = _link(means[0], means[1], means[2], alike)
        groups = [np.concatenate([parts[at] for at in rows]) for rows in linked]
    least = max(MIN_CALLS, MIN_SHARE * len(mistakes))
    found = [[mistakes[row] for row in np.sort(rows)] for rows in groups]
    recurring = [each for each in found if len({m.call_id for m in each}) >= least]
    return sorted(recurring, key=len, reverse=True)


def _blocks(vectors: Vectors, rows: Rows) -> Iterator[Rows]:
    if len(rows) <= BLOCK:
        yield rows
        return
    count = 2 * len(rows) // BLOCK
    labels = MiniBatchKMeans(count, random_state=0).fit_predict(vectors[rows])
    if np.bincount(labels).max() > 0.9 * len(rows):  # They are nearly all the same.
        labels = np.arange(len(rows)) % count
    for part in _split(labels):
        yield from _blocks(vectors, rows[part])


def _link(vectors: Vectors, kinds: Vectors, length: Vectors, alike: float) -> list[Rows]:
    if len(vectors) == 1:
        return [np.arange(1)]
    distances = 1 - vectors @ vectors.T
    distances += WORDY * (length[:, None] + length) / 2
    types, claims = np.hsplit(kinds, [len(Type)])
    for cost, kind in ((UNLIKE_TYPE, types), (UNLIKE_CLAIM, claims)):
        distances += cost * kind @ (kind.sum(axis=1, keepdims=True) - kind).T
    tree = linkage(squareform(distances, checks=False).clip(0), "average")
    return _split(fcluster(tree, 1 - alike, "distance"))


def _split(labels: NDArray[np.integer]) -> list[Rows]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
