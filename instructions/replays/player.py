"""A model plays the agent for one turn, tool calls and all."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grounding.cases import CallContext
from grounding.llm import BadReply, Client, LlmError, Request, Step
from grounding.schema import Role, Turn
from instructions.replays.moments import Moment, messages_of

MAX_STEPS = 5
MAX_TOKENS = 2_000


@dataclass
class Take:
    """One playing of one turn under one prompt."""

    moment: Moment
    prompt: str
    repeat: int = 0
    turns: list[Turn] = field(default_factory=list)
    """What the agent has said, and what its tools have returned."""
    waits_for: str = ""
    """The tool whose call the recording could not answer, which ended the turn."""
    failure: str = ""

    @property
    def text(self) -> str:
        return " ".join(turn.text for turn in self.turns if turn.role == Role.AGENT)

    @property
    def results(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.role == Role.TOOL]

    def context(self, prompt: str) -> CallContext:
        """All that the agent saw, for a judge."""
        opening = self.moment.opening(prompt)
        return replace(opening, turns=[*opening.turns, *self.results])

    def request(self) -> Request[Step]:
        opening = self.moment.opening(self.prompt)
        return Request(
            messages_of(replace(opening, turns=[*opening.turns, *self.turns])),
            Step.model_validate_json,
            purpose="replay",
            calls=[opening.call_id],
            max_tokens=MAX_TOKENS,
            # Both prompts get the same seed, so that less of their difference is chance.
            seed=(self.moment.turn_id * 101 + self.repeat) % 2**31,
            tools=self.moment.tools.definitions,
        )

    def advance(self, step: Step) -> bool:
        """Whether the agent has more to do."""
        if text := step.text.strip():
            self.turns.append(Turn.model_construct(role=Role.AGENT, text=text))
        for call in step.tool_calls:
            if (result := self.moment.tools.result_of(call)) is None:
                self.waits_for = call.name
                return False
            self.turns.append(Turn.model_construct(role=Role.TOOL, text=result, **dict(call)))
        return bool(step.tool_calls)


def play(agent: Client, takes: Sequence[Take]) -> None:
    """Raises an `LlmError` if the server fails or the budget runs out."""
    for _ in range(MAX_STEPS):
        steps, unfinished = agent.ask_all([take.request() for take in takes]), []
        for take, step in zip(takes, steps, strict=True):
            if isinstance(step, BadReply):
                take.failure = str(step)
            elif isinstance(step, LlmError):
                raise step
            elif take.advance(step):
                unfinished.append(take)
        takes = unfinished
    for take in takes:
        take.failure = f"The agent was still calling tools after {MAX_STEPS} steps."
