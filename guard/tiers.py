"""The three tiers as one detector, run so that none of them can stall or break a call."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, cast

from grounding.detector import Case, Detector, Judgement, NotJudged
from guard.rules import Rules
from guard.topics import Topics

logger = logging.getLogger(__name__)

TOPIC_WAIT = 0.025
"""Speech waits this long for the second tier. After that, its answer joins the race."""

TOPIC_THREADS = 2
MAX_DETECTOR_THREADS = 256
CLEAN = Judgement(hallucination=False, severity=0.0)


class AsyncDetector(Protocol):
    """A `Detector` that can be cancelled in mid-judgement, which a thread cannot."""

    @property
    def name(self) -> str: ...

    @property
    def threshold(self) -> float: ...

    async def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]: ...


class Tiers:
    def __init__(
        self,
        rules: Rules,
        topics: Topics | None,
        detector: Detector | AsyncDetector | None,
        name: str | None,
        threshold: float | None,
        timeout: float,
    ) -> None:
        if threshold is None:
            threshold = detector.threshold if detector else 0.5
        if not 0 <= threshold <= 1:
            raise ValueError(f"The threshold is a severity from 0 to 1, not {threshold}.")
        self.rules, self.topics, self.detector = rules, topics, detector
        self.name = name or (f"guard+{detector.name}" if detector else "guard@1")
        self.threshold = threshold
        self._timeout = timeout
        # Apart, so that detectors which hang cannot keep the second tier from its thread.
        self._topic_threads = ThreadPoolExecutor(TOPIC_THREADS, "guard-topics")
        self._may_look_ahead = threading.Semaphore(TOPIC_THREADS)
        self._detector_threads = ThreadPoolExecutor(MAX_DETECTOR_THREADS, "guard-detector")

    def flags(self, judgement: Judgement | NotJudged | None) -> bool:
        return isinstance(judgement, Judgement) and judgement.is_flag(self.threshold)

    def look_ahead(self, unfinished: str) -> None:
        """Start the second tier on a sentence that is still being written, if a thread is free."""
        window = self.topics.newest_window(unfinished) if self.topics else None
        if self.topics and window and self._may_look_ahead.acquire(blocking=False):
            work = self._topic_threads.submit(self.topics.closest, window)
            work.add_done_callback(lambda _: self._may_look_ahead.release())

    async def topic(self, sentence: str) -> Judgement | None:
        if not self.topics:
            return None
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self._timeout):
                return await loop.run_in_executor(self._topic_threads, self.topics.check, sentence)
        except Exception as error:
            logger.warning("A sentence was not checked for topics: %r", error)
            return None

    async def detect(
        self, cases: Sequence[Case], detector: Detector | AsyncDetector | None = None
    ) -> Sequence[Judgement | NotJudged]:
        """One answer for each case, from the third tier unless another detector is given."""
        if not (detector := detector or self.detector):
            return [CLEAN] * len(cases)
        try:
            async with asyncio.timeout(self._timeout):
                answers = await self._judge(detector, cases)
            if len(answers) != len(cases):
                raise ValueError(f"{len(answers)} answers to {len(cases)} cases")
            for answer in answers:
                if not isinstance(answer, NotJudged) and not 0 <= answer.severity <= 1:
                    raise ValueError(f"a severity of {answer.severity} is not from 0 to 1")
        except Exception as error:  # A detector is anyone's code.
            logger.warning("%s did not judge a sentence: %r", detector.name, error)
            return [NotJudged(repr(error))] * len(cases)
        return answers

    async def _judge(
        self, detector: Detector | AsyncDetector, cases: Sequence[Case]
    ) -> list[Judgement | NotJudged]:
        if inspect.iscoroutinefunction(detector.judge):
            return await detector.judge(cases)
        judge = cast(Detector, detector).judge
        return await asyncio.get_running_loop().run_in_executor(
            self._detector_threads, judge, cases
        )
