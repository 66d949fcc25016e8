"""Lets small writes that arrive together share one transaction, and go before large ones."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from threading import Condition, Lock
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

PACE_SECONDS = 0.015
"""Between groups, while several are writing. A group costs about the same whatever its size."""
ENOUGH = 4
"""So many writers need not wait for more. Each holds one of the server's few threads."""
LATELY_SECONDS = 0.1
REST, MAX_REST_SECONDS = 3, 2.0
"""After a large write, the next one waits so many times as long as it took."""


class GroupCommit(Generic[Item, Result]):
    """One thread stores for all that are waiting. A lone writer waits for nobody."""

    def __init__(self, store: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._store = store
        self._waiting: list[tuple[Sequence[Item], Future[list[Result]]]] = []
        self._busy, self._changed, self._large = False, Condition(), Lock()
        self._ended = self._next_group = self._next_large = -math.inf

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """For a large write. While small ones are arriving, large ones take turns and rest.

        Each query of a small write must win the interpreter back from every large one under way.
        """
        if not self._busy and time.monotonic() > self._ended + LATELY_SECONDS:
            yield
            return
        with self._large:
            time.sleep(max(0, self._next_large - time.monotonic()))
            began = time.monotonic()
            yield
            ended = time.monotonic()
            self._next_large = ended + min(REST * (ended - began), MAX_REST_SECONDS)

    def submit(self, items: Sequence[Item]) -> list[Result]:
        """The result of each item, once it is committed. A failure is the whole group's."""
        mine: Future[list[Result]] = Future()
        with self._changed:
            self._waiting.append((items, mine))
            if len(self._waiting) == ENOUGH:
                self._changed.notify_all()
            self._changed.wait_for(lambda: mine.done() or not self._busy)
            if mine.done():
                return mine.result()
            self._busy = True
            pause = max(0, self._next_group - time.monotonic())
            self._changed.wait_for(lambda: len(self._waiting) >= ENOUGH, pause)
            group, self._waiting = self._waiting, []
        try:
            results = iter(self._store([item for part, _ in group for item in part]))
            for part, future in group:
                future.set_result(list(islice(results, len(part))))
        except BaseException as error:
            for _, future in group:
                future.set_exception(error)
        with self._changed:
            self._busy, self._ended = False, time.monotonic()
            if len(group) + len(self._waiting) > 1:
                self._next_group = self._ended + PACE_SECONDS
            self._changed.notify_all()
        return mine.result()
