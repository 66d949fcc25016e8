"""A bounded queue on disk, which the processes of one agent can share."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PAGE_BYTES = 4096


class Undelivered(Exception):
    """The entries have to stay in the spool for another try."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Entry(NamedTuple):
    id: int
    body: bytes


class Spool:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not `touch`: closing a descriptor would release the locks of our other connections.
        if not path.exists():
            path.touch(mode=0o600)
        self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self._db.executescript(f"""
            PRAGMA page_size = {PAGE_BYTES};
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            -- AUTOINCREMENT, or a slow sender could delete a new entry that reused a sent one's id.
            CREATE TABLE IF NOT EXISTS entry (id INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB);
            PRAGMA max_page_count = {max(max_bytes // PAGE_BYTES, 1)};
        """)

    def add(self, body: bytes) -> None:
        """Raises `sqlite3.Error` when the spool, or the disk, is full."""
        self._db.execute("INSERT INTO entry (body) VALUES (?)", (body,))

    def oldest(self, count: int, max_bytes: int) -> list[Entry]:
        """Up to `count` entries within `max_bytes`, and always one if there is any."""
        entries: list[Entry] = []
        rows = self._db.execute("SELECT id, body FROM entry ORDER BY id LIMIT ?", (count,))
        for row in map(Entry._make, rows):
            max_bytes -= len(row.body)
            if entries and max_bytes < 0:
                break
            entries.append(row)
        rows.close()
        return entries

    def remove(self, entries: Sequence[Entry]) -> None:
        """Remove what `oldest` gave."""
        self._db.execute("DELETE FROM entry WHERE id <= ?", (entries[-1].id,))

    def close(self) -> None:
        self._db.close()
