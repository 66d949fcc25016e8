"""A bounded queue on disk, which the processes of one agent can share."""

import os
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing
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
    """One connection, for one thread at a time. It is opened again after a fork."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not `touch`: closing a descriptor would release the locks of our other connections.
        if not path.exists():
            path.touch(mode=0o600)
        self._path, self._max_bytes = path, max_bytes
        self._db: sqlite3.Connection | None = None
        with _in_use:
            self._open()

    def add(self, body: bytes) -> None:
        """Raises `sqlite3.Error` when the spool, or the disk, is full."""
        with _in_use:
            self._open().execute("INSERT INTO entry (body) VALUES (?)", (body,))

    def oldest(self, count: int, max_bytes: int) -> list[Entry]:
        """Up to `count` entries within `max_bytes`, and always one if there is any."""
        entries: list[Entry] = []
        query = "SELECT id, body FROM entry ORDER BY id LIMIT ?"
        with _in_use, closing(self._open().execute(query, (count,))) as rows:
            for row in map(Entry._make, rows):
                max_bytes -= len(row.body)
                if entries and max_bytes < 0:
                    break
                entries.append(row)
        return entries

    def remove(self, entries: Sequence[Entry]) -> None:
        """Remove what `oldest` gave."""
        with _in_use:
            self._open().execute("DELETE FROM entry WHERE id <= ?", (entries[-1].id,))

    def close(self) -> None:
        with _in_use:
            if self._db:
                self._db.close()
            self._db = None
            _opened.discard(self)

    def _open(self) -> sqlite3.Connection:
        if self._db:
            return self._db
        db = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        db.executescript(f"""
            PRAGMA page_size = {PAGE_BYTES};
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA secure_delete = ON;
            -- AUTOINCREMENT, or a slow sender could delete a new entry that reused a sent one's id.
            CREATE TABLE IF NOT EXISTS entry (id INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB);
            PRAGMA max_page_count = {max(self._max_bytes // PAGE_BYTES, 1)};
        """)
        self._db = db
        _opened.add(self)
        return db


_in_use = threading.RLock()
_opened: set[Spool] = set()


def _close_all() -> None:
    """A child that inherits an open connection believes that it holds the parent's locks."""
    _in_use.acquire()
    for spool in list(_opened):
        spool.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_all, after_in_parent=_in_use.release, after_in_child=_in_use.release
    )
