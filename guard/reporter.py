"""Sends calls to the ingest API from threads of its own, by way of a spool on disk."""

import hashlib
import logging
import os
import random
import sqlite3
import threading
import time
from multiprocessing.util import Finalize
from pathlib import Path
from queue import SimpleQueue
from typing import Self

import platformdirs

from grounding.schema import Call
from guard.masks import Masks
from guard.spool import Spool, Undelivered

logger = logging.getLogger(__name__)

BATCH_ITEMS = 500
BATCH_BYTES = 4 * 1024 * 1024
MAX_WAITING = 100_000
MAX_PAUSE = 30.0


class Reporter:
    """`send` only appends to a queue. One thread writes the spool and another empties it, so a
    service that hangs does not keep anything from reaching the disk.

    An entry leaves the spool once the service has answered for it. The API is idempotent, so
    sending one twice is harmless.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        spool: Path | str | None = None,
        max_bytes: int = 256 * 1024 * 1024,
        interval: float = 1.0,
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"The service's address starts with http:// or https://, not {url!r}.")
        if not (key := key.strip()):
            raise ValueError("The key is empty. Make one: misspoke api_key NAME --scope ingest")
        self.sent = 0
        self.refused = 0
        """Items that the service found fault with. Sending them again would not help."""
        self.lost = 0
        """Items that came while the spool was full."""
        self._url, self._key, self._interval = url.rstrip("/"), key, interval
        path = Path(spool) if spool else _default_spool(self._url)
        self._inbox, self._outbox = Spool(path, max_bytes), Spool(path, max_bytes)
        self._starting = threading.Lock()
        self._start()

    def _start(self) -> None:
        """Once in each process that sends, since a fork inherits no threads."""
        from guard.ingest import Ingest  # Its HTTP client would double the time of `import guard`.

        self._ingest = Ingest(self._url, self._key)
        self._waiting: SimpleQueue[Call | None] = SimpleQueue()
        self._closing, self._abandoned = threading.Event(), threading.Event()
        self._emptied = False
        self._writer = threading.Thread(target=self._write, name="guard-spool", daemon=True)
        self._sender = threading.Thread(target=self._deliver, name="guard-report", daemon=True)
        self._writer.start()
        self._sender.start()
        # A worker of `multiprocessing` skips `atexit`, but every process runs these.
        self._at_exit = Finalize(None, self.close, exitpriority=0)
        self._process = os.getpid()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, call: Call) -> None:
        """Take a call, or a piece of one. This never waits and never raises."""
        if self._process != os.getpid():
            with self._starting:
                if self._process != os.getpid():
                    self._start()
        if self._closing.is_set() or self._waiting.qsize() >= MAX_WAITING:
            self._lose("the reporter is closed or cannot keep up")
        else:
            self._waiting.put(call)

    def close(self, timeout: float = 5.0) -> bool:
        """Deliver for up to `timeout` seconds. False if some is left for the next start."""
        if self._process != os.getpid():
            return True  # A fork that has sent nothing.
        self._at_exit.cancel()
        self._waiting.put(None)
        self._writer.join()
        self._closing.set()
        self._sender.join(timeout)
        self._abandoned.set()
        return self._emptied

    def _write(self) -> None:
        masks = Masks()
        while (call := self._waiting.get()) is not None:
            try:
                self._inbox.add(masks.body_of(call))
            except (sqlite3.Error, ValueError) as error:
                self._lose(str(error))
        self._inbox.close()

    def _lose(self, reason: str) -> None:
        self.lost += 1
        if self.lost.bit_count() == 1:  # At 1, 2, 4, 8...: an outage must not flood the log.
            logger.error("%d turns could not be spooled and are lost: %s", self.lost, reason)

    def _deliver(self) -> None:
        pause = self._interval
        while not self._abandoned.is_set():
            closing = self._closing.is_set()
            try:
                while not self._abandoned.is_set() and self._send_batch():
                    pass
                if closing and not self._outbox.oldest(1, 0):
                    self._emptied = True
                    break
                pause = wait = self._interval
            except (Undelivered, sqlite3.Error) as error:
                pause = min(pause * 2, MAX_PAUSE)
                wait = max(random.uniform(pause / 2, pause), getattr(error, "retry_after", 0))
                logger.warning("Reports wait in the spool; next try in %.1f s: %s", wait, error)
            if closing:
                time.sleep(min(wait, 0.25))
            else:
                self._closing.wait(wait)
        self._outbox.close()
        self._ingest.close()

    def _send_batch(self) -> bool:
        """True if the batch was full, so that more is probably waiting."""
        if not (entries := self._outbox.oldest(BATCH_ITEMS, BATCH_BYTES)):
            return False
        bodies = [entry.body for entry in entries]
        refusals = self._ingest.post(bodies)
        self._outbox.remove(entries)
        for refusal in refusals:
            logger.error("The service refused a turn: %s", refusal)
        self.sent += len(entries) - len(refusals)
        self.refused += len(refusals)
        return len(entries) == BATCH_ITEMS or sum(map(len, bodies)) > BATCH_BYTES // 2


def _default_spool(url: str) -> Path:
    home = os.environ.get("MISSPOKE_HOME") or platformdirs.user_data_dir("misspoke")
    return Path(home, f"spool-{hashlib.sha256(url.encode()).hexdigest()[:12]}.sqlite3")
