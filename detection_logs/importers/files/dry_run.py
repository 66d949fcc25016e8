"""Makes a dry run exact without holding one long transaction, which would stop live senders."""

import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction

from detection_logs.importers.transcript import Raw
from detection_logs.write_path import write_raw


class DryRun:
    """Each batch is rolled back. What earlier batches gave its calls is first written again."""

    def __init__(self) -> None:
        self.earlier = sqlite3.connect("")  # A private file, which goes when it is closed.
        self.earlier.execute("CREATE TABLE item (call TEXT, raw BLOB)")
        self.earlier.execute("CREATE INDEX item_call ON item (call)")

    @contextmanager
    def batch(self, raws: Sequence[Raw]) -> Iterator[None]:
        query = "SELECT raw FROM item WHERE call = ? ORDER BY rowid"
        rows = [row for key in set(map(_key, raws)) for row in self.earlier.execute(query, [key])]
        with transaction.atomic():
            write_raw([pickle.loads(raw) for (raw,) in rows], sender="dry run")
            yield
            transaction.set_rollback(True)

    def remember(self, raws: Sequence[Raw]) -> None:
        rows = [(_key(raw), pickle.dumps(raw)) for raw in raws]
        self.earlier.executemany("INSERT INTO item VALUES (?, ?)", rows)

    def close(self) -> None:
        self.earlier.close()


def _key(raw: Raw) -> str:
    key = raw.get("id", raw.get("call"))
    return ascii(str(key)) if isinstance(key, str | int) else ""
