"""A clock, a voice and a model that only keep time, for trying an agent without audio or keys."""

import asyncio
import re
import selectors
from bisect import bisect_left, bisect_right
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

WORD = re.compile(r"\s*\S+\s*")
TOKEN = re.compile(r"\s*\w{1,6}|\s*[^\w\s]|\s+")


class VirtualLoop(asyncio.SelectorEventLoop):
    """Skips to its next timer instead of sleeping, so it suits no work in threads or on sockets."""

    def __init__(self) -> None:
        self._skipping = _SkippingSelector()
        super().__init__(self._skipping)

    def time(self) -> float:
        return self._skipping.skipped


class _SkippingSelector(selectors.SelectSelector):
    skipped = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        self.skipped += timeout or 0
        return super().select(None) if timeout is None else []


class SimulatedSpeech:
    """A `Speech` in which every word takes the same time on the event loop's clock."""

    def __init__(self, words_per_minute: float = 150) -> None:
        self._word_seconds = 60 / words_per_minute
        self._text = ""
        self._begins: list[float] = []
        self._ends: list[int] = []
        self._dropped = asyncio.Event()

    @property
    def heard(self) -> str:
        return self._text[: self.played()].strip()

    def queue(self, text: str) -> int:
        start = len(self._text)
        self._text += text
        begins = max(_now(), self._silent_from())
        for count, word in enumerate(WORD.finditer(text)):
            self._begins.append(begins + count * self._word_seconds)
            self._ends.append(start + word.end())
        return start

    def played(self) -> int:
        begun = bisect_right(self._begins, _now())
        return self._ends[begun - 1] if begun else 0

    def drop(self, start: int) -> int:
        words = bisect_left(self._ends, max(start, self.played()) + 1)
        del self._begins[words:], self._ends[words:]
        self._text = self._text[: self._ends[-1] if words else 0]
        self._dropped.set()
        return len(self._text)

    async def drained(self) -> None:
        while (left := self._silent_from() - _now()) > 1e-3:
            self._dropped.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._dropped.wait()

    def _silent_from(self) -> float:
        return self._begins[-1] + self._word_seconds if self._begins else 0


async def stream(text: str, words_per_second: float = 30, delay: float = 0) -> AsyncIterator[str]:
    """`text` in tokens of a few characters, after `delay` seconds, at a model's pace."""
    tokens = TOKEN.findall(text)
    pause = len(text.split()) / words_per_second / max(len(tokens), 1)
    await asyncio.sleep(delay)
    for token in tokens:
        await asyncio.sleep(pause)
        yield token


def _now() -> float:
    return asyncio.get_running_loop().time()
