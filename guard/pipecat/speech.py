"""Speech for Pipecat, which cannot take back one sentence of those that a voice has been given.

So sentences are held here, and each goes to the voice shortly before the one ahead of it ends.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

LETTERS_A_SECOND = 20
"""A brisk voice. A slower one only gets its sentences earlier than it needs them."""
LEAD = 0.8
"""The seconds that a voice may take to begin a sentence."""


class HeldSpeech:
    """A sentence that has gone to the voice counts as heard, whole."""

    def __init__(self, say: Callable[[str], Awaitable[None]]) -> None:
        self._say = say
        self._held: deque[str] = deque()
        self._played = 0
        self._changed, self._idle = asyncio.Event(), asyncio.Event()
        self._idle.set()

    def queue(self, text: str) -> int:
        start = self._end()
        self._held.append(text)
        self._idle.clear()
        self._changed.set()
        return start

    def played(self) -> int:
        return self._played

    def drop(self, start: int) -> int:
        while self._held and self._end() > start:
            self._held.pop()
        return self._end()

    async def drained(self) -> None:
        await self._idle.wait()

    async def play(self) -> None:
        """Run until cancelled."""
        clock, silent_at = asyncio.get_running_loop().time, 0.0
        while True:
            await self._changed.wait()
            await asyncio.sleep(silent_at - LEAD - clock())
            if self._held:
                self._played += len(text := self._held.popleft())
                silent_at = max(silent_at, clock()) + len(text) / LETTERS_A_SECOND
                await self._say(text)
            if not self._held:
                self._changed.clear()
                self._idle.set()

    def _end(self) -> int:
        return self._played + sum(map(len, self._held))
