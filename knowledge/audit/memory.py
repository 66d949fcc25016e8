"""What the models said of each text, kept so that an audit redoes only what changed."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grounding.embeddings import load_embedder

Vectors = NDArray[np.float32]
KEEP_DAYS = 30
BATCH = 512


class Memory:
    """A file that is safe to delete. It holds hashes and numbers, and no text."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)

    def embed(self, texts: Sequence[str]) -> Vectors:
        model = os.environ.get("MISSPOKE_EMBEDDING_MODEL", "")
        return self.recall(f"embedding {model}", texts, lambda new: load_embedder().embed(new))

    def recall(
        self, model: str, texts: Sequence[str], compute: Callable[[list[str]], Vectors]
    ) -> Vectors:
        """One row for each text. `compute` is given only those that were not seen before."""
        keys = {text: hashlib.sha256(f"{model}\0{text}".encode()).digest() for text in texts}
        today = datetime.now(UTC).toordinal()
        with closing(sqlite3.connect(self._path or ":memory:", timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, row, used)")
            rows = {}
            for text, key in keys.items():
                if row := store.execute("SELECT row FROM rows WHERE key = ?", [key]).fetchone():
                    rows[text] = np.frombuffer(row[0], dtype=np.float32)
            new = sorted(keys.keys() - rows.keys(), key=lambda text: (len(text), text))
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                rows.update(zip(batch, compute(batch), strict=True))
                with store:
                    made = [(keys[text], rows[text].tobytes(), today) for text in batch]
                    store.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", made)
            with store:
                used = [(today, key) for key in keys.values()]
                store.executemany("UPDATE rows SET used = ?1 WHERE key = ?2 AND used < ?1", used)
                if new:
                    store.execute("DELETE FROM rows WHERE used < ?", [today - KEEP_DAYS])
        return np.array([rows[text] for text in texts], dtype=np.float32)
