"""One question for a model."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
CHARACTERS_PER_TOKEN = 3
"""Low for English prose, so that estimates err on the side of the budget."""


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: NotRequired[list[dict[str, Any]]]
    tool_call_id: NotRequired[str]


class ToolCall(BaseModel):
    name: str
    arguments: dict[str, Any]

    def with_result(self, result: str, number: int, said: str = "") -> list[Message]:
        """The two messages of a call that was made. `number` tells a request's calls apart."""
        key = f"call{number:05d}"  # Mistral's models take only ids of nine letters and digits.
        function = {"name": self.name, "arguments": json.dumps(self.arguments, ensure_ascii=False)}
        calls = [{"id": key, "type": "function", "function": function}]
        return [
            Message(role="assistant", content=said, tool_calls=calls),
            Message(role="tool", content=result, tool_call_id=key),
        ]


class Step(BaseModel):
    """What a model that has tools does next."""

    text: str
    tool_calls: list[ToolCall]


@dataclass(frozen=True)
class Request(Generic[T]):
    messages: Sequence[Message]
    parse: Callable[[str], T]
    """Reads the reply: `str`, or `Model.model_validate_json`. A `ValueError` rejects it."""
    schema: type[BaseModel] | None = None
    """Asks for structured output. Bound each string, but only `parse` can enforce a bound."""
    purpose: str = ""
    """What the usage is booked under, such as `judge`."""
    calls: Sequence[str] = ()
    """The ids of the calls whose text the messages hold."""
    max_tokens: int = 4_000
    """The longest answer. A model that runs out while it thinks is given more for that."""
    seed: int | None = None
    """Requests that differ in their seed are sampled and cached apart."""
    tools: Sequence[Mapping[str, Any]] | None = None
    """Definitions in OpenAI's form. With a list, even an empty one, the reply is a `Step`."""

    @property
    def texts(self) -> list[str]:
        """What the messages say, tools' arguments included."""
        calls = [call for message in self.messages for call in message.get("tool_calls", ())]
        said = [message["content"] for message in self.messages]
        return said + [call["function"]["arguments"] for call in calls]

    @property
    def prompt_tokens(self) -> int:
        """An estimate."""
        texts = [*self.texts, json.dumps(self.tools) if self.tools else ""]
        return sum(len(text.encode(errors="replace")) for text in texts) // CHARACTERS_PER_TOKEN + 1
