"""Finds calls that are near-duplicates, by MinHash (Broder 1997), and keeps them in one split."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from hashlib import blake2b, shake_128
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from training.datasets.recipe import Split

WORD = re.compile(r"\w+")
HASHES = 128
ALIKE = 0.75
"""The share of their pairs of words that two near-duplicates have in common."""
MIN_OPENING_WORDS = 20
PAIRS_AT_ONCE = 4_096
BRIDGE = "bridge"
SHARES = {Split.TRAIN: 0.8, Split.VALIDATION: 0.1, Split.TEST: 0.1}
# Fingerprints are stored, so these and their layout must never change.
FACTORS = np.frombuffer(shake_128(b"minhash").digest(4 * HASHES), "<u4") | 1
FINGERPRINT = np.dtype([("minhash", "<u2", HASHES), ("opening", "<u8"), ("conversation", "<u8")])


def fingerprint(turns: Sequence[tuple[str, str]], conversation: str = "") -> bytes:
    """Of a call's (role, text) turns. The prompt is left out, since all calls share it."""
    spoken = [WORD.findall(text.lower()) for _, text in turns]
    words = np.array([0, *(crc32(word.encode()) for each in spoken for word in each), 0], "u4")
    pairs = words[:-1] * np.uint32(0x9E3779B1) + words[1:]
    lowest = np.minimum.reduce(
        [
            (pairs[start : start + PAIRS_AT_ONCE, None] * FACTORS).min(axis=0)
            for start in range(0, len(pairs), PAIRS_AT_ONCE)
        ]
    )
    # The same question with the same evidence is one example, however it was answered.
    opening: list[str] = []
    for (role, _), each in zip(turns, spoken, strict=True):
        if role != "agent":
            opening += each
        elif opening:
            break
    telling = " ".join(opening) if len(opening) >= MIN_OPENING_WORDS else ""
    return (lowest >> 4).astype("<u2").tobytes() + _digest(telling) + _digest(conversation)


def assign(keys: Sequence[str], fingerprints: bytes, splits: Sequence[str]) -> list[str]:
    """`splits` with its blanks filled. Those that are given never change.

    A split spreads from each call to its near-duplicates. A call that two reach is a BRIDGE.
    """
    placed = list(splits)
    links = _links(np.frombuffer(fingerprints, FINGERPRINT)).tocsr()

    def neighbours(call: int) -> list[int]:
        return links.indices[links.indptr[call] : links.indptr[call + 1]].tolist()

    def spread(sources: Sequence[int]) -> None:
        waiting = deque(sources)
        while waiting:
            for call in neighbours(waiting.popleft()):
                if not placed[call]:
                    near = {placed[other] for other in neighbours(call)} - {"", BRIDGE}
                    placed[call] = near.pop() if len(near) == 1 else BRIDGE
                    waiting += [call] * (placed[call] != BRIDGE)

    spread([call for call, split in enumerate(splits) if split and split != BRIDGE])
    for call in sorted(range(len(keys)), key=keys.__getitem__):
        if not placed[call]:
            placed[call] = _by_lot(keys[call])
            spread([call])
    return placed


def _links(prints: NDArray[np.void]) -> coo_array:
    minhash = np.ascontiguousarray(prints["minhash"])
    quads, size = minhash.view("<u8"), len(prints)
    links = np.empty(0, np.int64)
    for band in range(quads.shape[1]):
        pairs = np.setdiff1d(_sharing(quads[:, band] * np.uint64(31) + quads[:, band - 1]), links)
        links = np.concatenate([links, *_alike(pairs, minhash)])
    for name in ("opening", "conversation"):
        pairs = _sharing(prints[name])
        links = np.concatenate([links, pairs[prints[name][pairs // size] != 0]])
    one, other = np.divmod(links, size)
    both_ways = np.concatenate([one, other]), np.concatenate([other, one])
    return coo_array((np.ones(2 * len(links), bool), both_ways), shape=(size, size))


def _sharing(buckets: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Each call with the first and the previous of its bucket, as `call * size + other`."""
    order = np.argsort(buckets, kind="stable")
    ordered = buckets[order]
    later = np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
    others = order[np.searchsorted(ordered, ordered[later])], order[later - 1]
    return np.concatenate([order[later] * len(buckets) + other for other in others])


def _alike(pairs: NDArray[np.int64], minhash: NDArray[np.uint16]) -> Iterator[NDArray[np.int64]]:
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        some = pairs[start : start + PAIRS_AT_ONCE]
        one, other = np.divmod(some, len(minhash))
        yield some[np.count_nonzero(minhash[one] == minhash[other], axis=1) >= ALIKE * HASHES]


def _by_lot(key: str) -> str:
    lot = int.from_bytes(_digest(key)) / 2**64
    for split, share in SHARES.items():
        if (lot := lot - share) < 0:
            return split
    return Split.TRAIN


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest() if text else bytes(8)
