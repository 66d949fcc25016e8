"""Embeddings, kept so that an audit redoes only what changed, and the search among them."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.models.embeddings import load_embedder

Vectors = NDArray[np.float32]
KEEP_DAYS = 30
BATCH = 512


class Memory:
    """A file that is safe to delete, or nothing. Its keys are hashes."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)

    def embed(self, texts: Sequence[str]) -> Vectors:
        job = f"embedding {os.environ.get('MISSPOKE_EMBEDDING_MODEL', '')}"
        keys = {text: hashlib.sha256(f"{job}\0{text}".encode()).digest() for text in texts}
        today = datetime.now(UTC).toordinal()
        with closing(sqlite3.connect(self._path or ":memory:", timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, used, result)")
            results = {}
            for text, key in keys.items():
                if row := store.execute("SELECT result FROM kept WHERE key = ?", [key]).fetchone():
                    results[text] = row[0]
            new = sorted(keys.keys() - results.keys(), key=lambda text: (len(text), text))
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                results.update(zip(batch, map(bytes, load_embedder().embed(batch)), strict=True))
                with store:
                    made = [(keys[text], today, results[text]) for text in batch]
                    store.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", made)
            with store:
                used = [(today, key) for key in keys.values()]
                store.executemany("UPDATE kept SET used = ?1 WHERE key = ?2 AND used < ?1", used)
                if new:
                    store.execute("DELETE FROM kept WHERE used < ?", [today - KEEP_DAYS])
        rows = np.frombuffer(b"".join(results[text] for text in texts), np.float32)
        return rows.reshape(len(texts), -1 if texts else 0)


def nearest(queries: Vectors, items: Vectors, count: int) -> Iterator[dict[int, float]]:
    """For each query, its `count` closest items with their cosines, closest first."""
    for start in range(0, len(queries), BATCH // 4):
        for row in queries[start : start + BATCH // 4] @ items.T:
            best = np.sort(np.argpartition(-row, min(count, len(row)) - 1)[:count])
            yield {int(n): float(row[n]) for n in best[np.argsort(-row[best], kind="stable")]}
