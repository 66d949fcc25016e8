"""A processor that runs the model's answers through the race, on their way to the voice."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from typing import Any

from pipecat.frames.frames import (
    AggregatedTextFrame,
    CancelFrame,
    Frame,
    FunctionCallsStartedFrame,
    InterruptionFrame,
    LLMFullResponseEndFrame,
    LLMFullResponseStartFrame,
    LLMTextFrame,
)
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.llm_service import LLMService

from grounding.schema import Role, Turn
from guard.call import Call
from guard.pipecat.history import turns_of
from guard.pipecat.speech import HeldSpeech
from guard.race import Race
from guard.repair import Repair


@dataclass
class Answer:
    race: Race = field(init=False)
    player: asyncio.Task[None] = field(init=False)
    tokens: asyncio.Queue[str | None] = field(default_factory=asyncio.Queue)


class GuardProcessor(FrameProcessor):
    """Put it right after `llm` in the pipeline. `context` is the one that the aggregators share."""

    def __init__(self, call: Call, llm: LLMService[Any], context: LLMContext) -> None:
        super().__init__()
        self._call, self._llm, self._context = call, llm, context
        self._answer: Answer | None = None
        self._reported: Counter[tuple[Role, str]] = Counter()
        self._tools_running = asyncio.Event()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        match frame:
            case InterruptionFrame() | CancelFrame():
                await self._stop()
            case FunctionCallsStartedFrame():  # It overtakes the frames of its own answer.
                self._tools_running.set()
            case LLMFullResponseStartFrame():
                await self._stop()
                self._answer = self._begin()
            case LLMTextFrame() if self._answer:
                self._answer.tokens.put_nowait(frame.text)
                return
            case LLMFullResponseEndFrame() if self._answer:
                await self._finish(self._answer)
        await self.push_frame(frame, direction)

    def _begin(self) -> Answer:
        answer, speech, call = Answer(), HeldSpeech(self._say), self._call
        messages, header = list(self._context.get_messages()), call.context()
        turns = [turn for turn in turns_of(messages) if turn.text != header.prompt]
        self._report(turns)

        async def generate(repair: Repair | None) -> AsyncIterator[str]:
            if repair:  # Outside the pipeline, so that its hint never enters the history.
                asked: list[Any] = [*messages, *repair.messages()]
                yield await self._llm.run_inference(LLMContext(asked)) or ""
            else:
                while (token := await answer.tokens.get()) is not None:
                    yield token

        answer.race = Race(call.tiers, call.policy, replace(header, turns=turns), generate, speech)
        answer.player = self.create_task(speech.play())
        call.follow(answer.race)
        return answer

    def _report(self, turns: list[Turn]) -> None:
        """By their words and not their places, since an application may trim its context."""
        seen: Counter[tuple[Role, str]] = Counter()
        for turn in turns:
            seen[key := (turn.role, turn.text)] += 1
            if turn.role != Role.AGENT and seen[key] > self._reported[key]:
                self._call.add(turn)
        self._reported = seen

    async def _finish(self, answer: Answer) -> None:
        """The answer stays open for a late correction, unless a tool's result waits behind it."""
        answer.tokens.put_nowait(None)
        await answer.race.spoken()
        ends = [
            asyncio.ensure_future(e) for e in (answer.race.settled(), self._tools_running.wait())
        ]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in ends:
                each.cancel()
        self._tools_running.clear()
        await self._stop()

    async def _stop(self) -> None:
        if answer := self._answer:
            self._answer = None
            self._call.interrupt()
            await self.cancel_task(answer.player)

    async def _say(self, sentence: str) -> None:
        """As a whole sentence, or the voice would wait for the next one to be sure of its end."""
        await self.push_frame(AggregatedTextFrame(sentence.strip(), "sentence"))
