"""One conversation: the history that the model sees, and the turns that the service is sent."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, Self

from grounding import schema
from grounding.detector import Context
from grounding.schema import Role, Turn
from guard.race import Race
from guard.repair import Message, Policy, Repair
from guard.reporter import Reporter
from guard.speech import Speech
from guard.tiers import Tiers

Model = Callable[[list[Message]], AsyncIterator[str]]
"""Messages in, tokens out."""


class Call:
    """Made by `Guard.call`. Use it as an async context manager, or await `end`."""

    def __init__(
        self, header: schema.Call, tiers: Tiers, policy: Policy, reporter: Reporter | None
    ) -> None:
        self.id = header.id
        self.tiers, self.policy = tiers, policy
        self._header, self._reporter = header, reporter
        self._loop = asyncio.get_running_loop()
        self._began = self._loop.time()
        self._turns: list[Turn] = []
        self._latest: tuple[int, Race] | None = None
        self._reports: set[asyncio.Task[None]] = set()
        self._introduced = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end()

    @property
    def history(self) -> list[Message]:
        """The prompt and the conversation so far, with no hint and nothing that was taken back."""
        return _messages(self._header.prompt, self.context().turns)

    def context(self) -> Context:
        if self._latest:
            index, race = self._latest
            self._turns[index] = Turn(role=Role.AGENT, text=race.history)
        turns = [turn for turn in self._turns if turn.text or turn.role is not Role.AGENT]
        header = self._header
        return Context(header.started_at, header.prompt, header.variables, turns)

    def add_caller(self, text: str) -> None:
        self.interrupt()
        self.add(Turn(role=Role.CALLER, text=text))

    def add_tool(self, name: str, result: Any, arguments: Any = None) -> None:
        """Retrieved passages go here too: a detector knows only what the call holds."""
        if not isinstance(result, str):
            result = json.dumps(result, ensure_ascii=False, default=str)
        self.add(Turn(role=Role.TOOL, name=name, arguments=arguments, text=result))

    def add(self, turn: Turn, *, said: str | None = None) -> None:
        """Record a finished turn. The history holds `said` in place of its text, if given."""
        self._report(turn, len(self._turns), self._offset_ms())
        self._turns.append(turn if said is None else Turn(role=turn.role, text=said))

    async def answer(self, model: Model, speech: Speech) -> Race:
        """Speak the model's answer, and return when it has been played or interrupted.

        A verdict that comes later still brings a correction, unless the call has moved on.
        """
        self.interrupt()
        context = self.context()
        messages = _messages(context.prompt, context.turns)

        def generate(repair: Repair | None) -> AsyncIterator[str]:
            return model([*messages, *(repair.messages() if repair else ())])

        race = Race(self.tiers, self.policy, context, generate, speech)
        self.follow(race)
        try:
            await race.spoken()
        except asyncio.CancelledError:
            race.stop()
            raise
        return race

    def follow(self, race: Race) -> None:
        """Make `race` the next turn, and report it once it has settled."""
        self.interrupt()
        index, offset_ms = len(self._turns), self._offset_ms()
        self._latest = index, race
        self._turns.append(Turn(role=Role.AGENT, text=""))

        async def report() -> None:
            await race.settled()
            if (turn := race.turn).text:
                self._report(turn, index, offset_ms)

        task = self._loop.create_task(report())
        self._reports.add(task)
        task.add_done_callback(self._reports.discard)

    def interrupt(self) -> None:
        """Barge-in. Call it as soon as the caller is heard, without waiting for their words."""
        if self._latest:
            (index, race), self._latest = self._latest, None
            race.stop()
            self._turns[index] = Turn(role=Role.AGENT, text=race.history)

    async def end(self) -> None:
        """Stop speaking, and hand the last turns to the reporter when their verdicts are in."""
        self.interrupt()
        await asyncio.gather(*self._reports)

    def _offset_ms(self) -> int:
        return round((self._loop.time() - self._began) * 1000)

    def _report(self, turn: Turn, index: int, offset_ms: int) -> None:
        if self._reporter is None:
            return
        turns = [turn.model_copy(update={"index": index, "offset_ms": offset_ms})]
        header = self._header
        if self._introduced:  # The prompt can be far longer than a turn, so it goes once.
            header = schema.Call(id=header.id, agent=header.agent, started_at=header.started_at)
        self._introduced = True
        self._reporter.send(header.model_copy(update={"turns": turns}))


def _messages(prompt: str, turns: Sequence[Turn]) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": prompt}] if prompt else []
    for number, turn in enumerate(turns):
        if turn.role is Role.TOOL:
            key = f"call{number:05}"
            function = {"name": turn.name, "arguments": json.dumps(turn.arguments or {})}
            calls = [{"id": key, "type": "function", "function": function}]
            messages.append({"role": "assistant", "content": None, "tool_calls": calls})
            messages.append({"role": "tool", "tool_call_id": key, "content": turn.text})
        else:
            role = "user" if turn.role is Role.CALLER else "assistant"
            messages.append({"role": role, "content": turn.text})
    return messages
