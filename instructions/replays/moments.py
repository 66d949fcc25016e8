"""A recorded agent turn, with all that it takes to play it again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grounding.cases import CallContext
from grounding.llm import Message, ToolCall
from grounding.schema import Role, Turn
from instructions.replays.tools import Toolbox, name_of
from instructions.rewrites.edits import merged

CONNECTED = "(The call has connected.)"
"""Some servers want the user to speak first."""


@dataclass(frozen=True, eq=False)
class Moment:
    turn_id: int
    context: CallContext
    said: str
    mistake: str = ""
    """The false words. A clean turn has none."""
    is_marked: bool = False
    """Whether someone marked those words. Otherwise they are a guess, and any may be false."""
    template: str = ""
    """The text of the call's version, where the call's own prompt was filled in from it."""
    tools: Toolbox = field(default_factory=Toolbox)

    def under(self, prompt: str) -> CallContext:
        """The context with another prompt, which gets what was filled in for this caller."""
        if self.template:
            prompt = merged(self.template, prompt, self.context.prompt).text
        return replace(self.context, prompt=prompt)

    def opening(self, prompt: str) -> CallContext:
        """Where the agent began to speak. A model will not go on from its own last message."""
        context, end = self.under(prompt), len(self.context.turns)
        while end and context.turns[end - 1].role == Role.AGENT:
            end -= 1
        return replace(context, turns=context.turns[:end])


def messages_of(context: CallContext) -> list[Message]:
    notes = [f"This call began on {context.started_at:%A, %Y-%m-%d, at %H:%M}."]
    if context.variables:
        notes.append(f"Values for this call: {json.dumps(context.variables, ensure_ascii=False)}")
    system = Message(role="system", content="\n\n".join([context.prompt, *notes]))
    return [system, *_conversation(context.turns)]


def _conversation(turns: Sequence[Turn]) -> list[Message]:
    """Roles alternate, as some chat templates demand."""
    spoken = [turn for turn in turns if turn.role == Role.TOOL or turn.text.strip()]
    if not spoken or spoken[0].role != Role.CALLER:
        spoken.insert(0, Turn(role=Role.CALLER, text=CONNECTED))
    messages: list[Message] = []
    for number, turn in enumerate(spoken):
        last = messages[-1]["role"] if messages else None
        if turn.role == Role.TOOL:
            said = messages.pop()["content"] if last == "assistant" else ""
            arguments = turn.arguments if isinstance(turn.arguments, dict) else {}
            call = ToolCall(name=name_of(turn), arguments=arguments)
            messages += call.with_result(turn.text, number, said)
        elif last == ("user" if turn.role == Role.CALLER else "assistant"):
            messages[-1]["content"] += f"\n{turn.text}"
        elif turn.role == Role.CALLER:
            messages.append(Message(role="user", content=turn.text))
        else:
            messages.append(Message(role="assistant", content=turn.text))
    return messages
