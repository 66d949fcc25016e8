"""Lets small writes that arrive together share one transaction, and go before large ones."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import islice
from threading import Condition, Lock
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CROWD = 3
"""So many writers in one group mean that they are queueing."""
CALM_SECONDS, PATIENCE_SECONDS = 0.2, 2.0


class GroupCommit(Generic[Item, Result]):
    """One thread stores for all that are waiting. Nobody waits for a group to fill."""

    def __init__(self, store: Callable[[Sequence[Item]], Sequence[Result]]) -> None:
        self._store = store
        self._waiting: list[tuple[Sequence[Item], Future[list[Result]]]] = []
        self._busy, self._changed = False, Condition()
        self._calm_at, self._giving_way = 0.0, Lock()

    def give_way(self) -> None:
        """Hold a large write back while small ones queue, though not for ever.

        Those held back leave one at a time, or they would make the next crowd together.
        """
        with self._giving_way:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while (pause := min(self._calm_at, deadline) - time.monotonic()) > 0:
                time.sleep(pause)

    def submit(self, items: Sequence[Item]) -> list[Result]:
        """The result of each item, once it is committed. A failure is the whole group's."""
        mine: Future[list[Result]] = Future()
        with self._changed:
            self._waiting.append((items, mine))
            self._changed.wait_for(lambda: mine.done() or not self._busy)
            if mine.done():
                return mine.result()
            group, self._waiting, self._busy = self._waiting, [], True
        if len(group) >= CROWD:
            self._calm_at = time.monotonic() + CALM_SECONDS
        try:
            results = iter(self._store([item for part, _ in group for item in part]))
            for part, future in group:
                future.set_result(list(islice(results, len(part))))
        except BaseException as error:
            for _, future in group:
                future.set_exception(error)
        with self._changed:
            self._busy = False
            self._changed.notify_all()
        return mine.result()
