"""Times the guard on the real clock, through one answer."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.guard_answers import (
    FIRST_TOKEN_SECONDS,
    WORDS_PER_SECOND,
    verdict,
)
from grounding.detector import Case, Judgement, NotJudged
from guard import Call, Race
from guard.repair import Message
from guard.simulation import SimulatedSpeech, stream

Times = dict[str, list[float]]


class RemoteDetector:
    """Blocks its thread for a second, as an LLM client does."""

    name = "oracle@1"
    threshold = 0.5

    def __init__(self) -> None:
        self.lies: dict[int, str] = {}

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        time.sleep(1)
        return [verdict(case, self.lies[case.context.variables["caller"]]) for case in cases]


class Stopwatch(SimulatedSpeech):
    """The model and the voice of one answer, which time the guard between them.

    It adds the time until the model is asked, and from the token that ends the first sentence
    until that sentence is queued.
    """

    def __init__(self, drafts: list[str], times: Times, haste: float) -> None:
        super().__init__()
        self._drafts, self._times = iter(drafts), times
        self._pace = WORDS_PER_SECOND * haste, FIRST_TOKEN_SECONDS / haste
        self._mark = clocks()
        self._before: NDArray[np.float64] | None = None
        self._spoke = False

    def model(self, messages: list[Message]) -> AsyncIterator[str]:
        if self._before is None:
            self._before = clocks() - self._mark
        return self._write(next(self._drafts))

    async def _write(self, draft: str) -> AsyncIterator[str]:
        async for token in stream(draft, *self._pace):
            if not self._spoke:
                self._mark = clocks()
            yield token
        self._mark = clocks()

    def queue(self, text: str) -> int:
        if not self._spoke and self._before is not None:
            after = clocks() - self._mark
            record(self._times, "added to first audio", self._before + after)
            record(self._times, "of which from token to speech", after)
        self._spoke = True
        return super().queue(text)


def clocks() -> NDArray[np.float64]:
    """The wall clock, and the loop's processor time, which leaves out other programs."""
    return np.array([time.perf_counter(), time.thread_time()])


def record(times: Times, name: str, spent: NDArray[np.float64]) -> None:
    times[name].append(spent[0])
    times[f"{name}, processor time"].append(spent[1])


async def take_turn(
    call: Call, drafts: list[str], patience: float, times: Times, haste: float = 1
) -> Race:
    """The caller interrupts after `patience` seconds. `haste` speeds the model up."""
    interrupted = []

    def interrupt() -> None:
        interrupted.append(clocks())
        call.interrupt()

    timer = asyncio.get_running_loop().call_later(patience, interrupt)
    watch = Stopwatch(drafts, times, haste)
    race = await call.answer(watch.model, watch)
    timer.cancel()
    if interrupted:
        await race.settled()
        record(times, "barge-in", clocks() - interrupted[0])
    return race
