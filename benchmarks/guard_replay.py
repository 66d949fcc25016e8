"""The share of false spans that the caller never hears, by the detector's delay.

python -m benchmarks.guard_replay DATA

The tau-bench answers are replayed on a virtual clock. The errors are planted, and the detector
is always right, so this measures the race and not a detector.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.guard_answers import FIRST_TOKEN_SECONDS, WORDS_PER_SECOND, Answer, answers, verdict
from grounding.detector import Case, Judgement, NotJudged
from grounding.schema import Outcome
from guard import Guard
from guard.chunks import sentences_of
from guard.repair import Message
from guard.simulation import SimulatedSpeech, VirtualLoop, stream

DELAYS = (0.005, 0.025, 0.1, 0.3, 1, 2, 3)
SHORT_ANSWER = 30


@dataclass(frozen=True)
class Oracle:
    span: str
    delay: float
    name = "oracle@1"
    threshold = 0.5

    async def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        await asyncio.sleep(self.delay)
        return [verdict(case, self.span) for case in cases]


class TimedSpeech(SimulatedSpeech):
    first_audio: float | None = None

    def queue(self, text: str) -> int:
        self.first_audio = self.first_audio or asyncio.get_running_loop().time()
        return super().queue(text)


def write(text: str) -> AsyncIterator[str]:
    return stream(text, WORDS_PER_SECOND, FIRST_TOKEN_SECONDS)


async def unguarded(answer: Answer) -> float:
    """The seconds until the first sentence is complete, when a plain agent would speak it."""
    clock = asyncio.get_running_loop().time
    began, sentences = clock(), sentences_of(write(answer.false))
    await anext(sentences)
    await sentences.aclose()
    return clock() - began


async def race(answer: Answer, delay: float) -> tuple[Outcome | None, float]:
    def model(messages: list[Message]) -> AsyncIterator[str]:
        return write(answer.true if messages else answer.false)

    began, speech = asyncio.get_running_loop().time(), TimedSpeech()
    result = await Guard(Oracle(answer.span, delay)).call("airline").answer(model, speech)
    await result.settled()
    outcome = next((each.outcome for each in result.turn.verdicts if each.flagged), None)
    if outcome is Outcome.BLOCKED and answer.span in speech.heard:
        raise AssertionError(f"{answer.span!r} was blocked, yet heard in {speech.heard!r}")
    return outcome, (speech.first_audio or 0) - began


async def replay(planted: list[Answer]) -> None:
    short = np.array([len(answer.false.split()) <= SHORT_ANSWER for answer in planted])
    plain = np.array([await unguarded(answer) for answer in planted])
    words = np.median([len(answer.false.split()) for answer in planted])
    print(
        f"{len(planted)} answers, median {words:.0f} words; {short.sum()} of up to {SHORT_ANSWER}"
    )
    print(f"Unguarded, the first audio comes after a median of {np.median(plain) * 1000:.0f} ms.")
    print("Checking first blocks every span, and adds the detector's delay to every answer.")
    print("delay  blocked  of short  corrected  longest added wait  first audio, checking first")
    for delay in DELAYS:
        outcomes, waits = zip(*[await race(answer, delay) for answer in planted], strict=True)
        blocked = np.array([outcome is Outcome.BLOCKED for outcome in outcomes])
        print(
            f"{delay:5}  {blocked.mean():7.1%}  {blocked[short].mean():8.1%}"
            f"  {outcomes.count(Outcome.CORRECTED) / len(planted):9.1%}"
            f"  {abs(waits - plain).max() * 1000:15.0f} ms"
            f"  {(np.median(plain) + delay) * 1000:24.0f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    planted = [answer for answer in answers(parser.parse_args().data) if answer.span]
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(replay(planted))


if __name__ == "__main__":
    main()
