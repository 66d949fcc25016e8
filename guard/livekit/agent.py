"""An `Agent` whose answers run through the race."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from livekit import rtc
from livekit.agents import (
    Agent,
    ConversationItemAddedEvent,
    FunctionToolsExecutedEvent,
    ModelSettings,
    llm,
)
from livekit.agents.utils import aio
from livekit.agents.voice.transcription.filters import filter_emoji, filter_markdown

from grounding.schema import Role, Turn
from guard.call import Call
from guard.livekit.history import context_of, insertions, tool_turn
from guard.livekit.speech import PacedSpeech
from guard.race import Race
from guard.repair import Repair


@dataclass
class Answer:
    speech: PacedSpeech
    inserted: dict[str, Turn]
    race: Race = field(init=False)
    chunks: aio.Chan[llm.ChatChunk | str] = field(default_factory=aio.Chan)
    """What LiveKit itself must see of the model's output: tool calls and usage."""
    on_air: asyncio.Event = field(default_factory=asyncio.Event)
    called_tools: bool = False


class GuardedAgent(Agent):
    """Subclass this in place of `Agent`. Overrides of `on_enter` and `on_exit` call `super()`."""

    def __init__(self, call: Call, **options: Any) -> None:
        super().__init__(**{"instructions": call.context().prompt, **options})
        self.call = call
        # LiveKit hands the three nodes of one answer the same settings object, and nothing else
        # tells an answer from a speculative one beside it, or from `session.say`.
        self._answers: dict[int, Answer] = {}
        self._speaking: Race | None = None
        self._reported: set[str] = set()

    async def on_enter(self) -> None:
        self.session.on("conversation_item_added", self._on_message)
        self.session.on("function_tools_executed", self._on_tools)

    async def on_exit(self) -> None:
        self.session.off("conversation_item_added", self._on_message)
        self.session.off("function_tools_executed", self._on_tools)

    async def llm_node(
        self, chat_ctx: llm.ChatContext, tools: list[llm.Tool], model_settings: ModelSettings
    ) -> AsyncIterator[llm.ChatChunk | str]:
        output = self.session.output
        voiced = output.audio is not None and output.audio_enabled
        inserted = insertions(chat_ctx, self.session.history)
        answer = Answer(PacedSpeech(self._synthesize if voiced else None), inserted)
        answer.race = Race(
            self.call.tiers,
            self.call.policy,
            context_of(chat_ctx, self.call.context(), inserted),
            lambda repair: self._generate(answer, repair, chat_ctx, tools, model_settings),
            answer.speech,
        )
        self._answers[id(model_settings)] = answer
        conductor = asyncio.create_task(self._conduct(answer))
        try:
            async for chunk in answer.chunks:
                yield chunk
            await conductor
        finally:
            answer.race.stop()
            conductor.cancel()
            answer.speech.close()
            del self._answers[id(model_settings)]

    def tts_node(self, text: AsyncIterable[str], model_settings: ModelSettings) -> Any:
        if answer := self._answers.get(id(model_settings)):
            return answer.speech.frames
        return Agent.default.tts_node(self, text, model_settings)

    def transcription_node(self, text: AsyncIterable[str], model_settings: ModelSettings) -> Any:
        """LiveKit calls this when it is about to play, and never for an answer that it discards."""
        if not (answer := self._answers.get(id(model_settings))):
            self._speaking = None
            return Agent.default.transcription_node(self, text, model_settings)
        for key, turn in answer.inserted.items():  # Reviewers need them too.
            if key not in self._reported:
                self.call.add(turn)
        self._reported |= answer.inserted.keys()
        self.call.follow(answer.race)
        self._speaking = answer.race
        answer.on_air.set()
        return answer.speech.words

    async def _conduct(self, answer: Answer) -> None:
        async def play() -> None:
            await answer.speech.begun.wait()
            answer.chunks.send_nowait(" ")  # LiveKit starts its other nodes on the first text.
            await answer.on_air.wait()
            await answer.speech.play()

        async def finish() -> None:
            await answer.race.spoken()
            if not answer.called_tools:  # A tool's reply must not wait for a late verdict.
                await answer.race.settled()

        tasks = [asyncio.create_task(play()), asyncio.create_task(finish())]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            answer.chunks.close()
            await aio.cancel_and_wait(*tasks)

    async def _generate(
        self,
        answer: Answer,
        repair: Repair | None,
        chat: llm.ChatContext,
        tools: list[llm.Tool],
        settings: ModelSettings,
    ) -> AsyncIterator[str]:
        if repair:
            chat = chat.copy()
            for message in repair.messages():
                chat.add_message(role=message["role"], content=message["content"])
        if answer.called_tools:  # They are running already, and must not run twice.
            settings = ModelSettings(tool_choice="none")
        async with aclosing(Agent.default.llm_node(self, chat, tools, settings)) as chunks:
            async for chunk in chunks:
                if not isinstance(chunk, llm.ChatChunk):
                    continue
                if delta := chunk.delta:
                    answer.called_tools |= bool(delta.tool_calls)
                    chunk = chunk.model_copy(
                        update={"delta": delta.model_copy(update={"content": None})}
                    )
                answer.chunks.send_nowait(chunk)
                if delta and delta.content:
                    yield delta.content

    def _synthesize(self, sentence: str) -> AsyncIterable[rtc.AudioFrame]:
        async def text() -> AsyncIterator[str]:
            yield sentence

        return Agent.default.tts_node(self, filter_emoji(filter_markdown(text())), ModelSettings())

    def _on_message(self, event: ConversationItemAddedEvent) -> None:
        item = event.item
        if not isinstance(item, llm.ChatMessage) or not (text := item.text_content):
            return
        if item.role == "user":
            self.call.add(Turn(role=Role.CALLER, text=text))
        elif item.role == "assistant":
            race, self._speaking = self._speaking, None
            if race is None:
                self.call.add(Turn(role=Role.AGENT, text=text))
            else:  # LiveKit's own text is the better record of an interruption.
                item.content = [text.strip() if race.history == race.heard else race.history]

    def _on_tools(self, event: FunctionToolsExecutedEvent) -> None:
        for request, result in event.zipped():
            self.call.add(tool_turn(request, result))
