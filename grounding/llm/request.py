"""One question for a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypedDict, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
CHARACTERS_PER_TOKEN = 3
"""Low for English prose, so that estimates err on the side of the budget."""


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request(Generic[T]):
    messages: Sequence[Message]
    parse: Callable[[str], T]
    """Reads the reply: `str`, or `Model.model_validate_json`. A `ValueError` rejects it."""
    schema: type[BaseModel] | None = None
    """Asks for structured output. Keep it flat, and bound each string."""
    purpose: str = ""
    """What the usage is booked under, such as `judge`."""
    calls: Sequence[str] = ()
    """The ids of the calls whose text the messages hold."""
    max_tokens: int = 4_000
    """The longest reply. A reasoning model's hidden thoughts count towards it."""
    seed: int | None = None
    """Requests that differ in their seed are sampled and cached apart."""

    @property
    def prompt_tokens(self) -> int:
        """An estimate."""
        size = sum(len(message["content"].encode(errors="replace")) for message in self.messages)
        return size // CHARACTERS_PER_TOKEN + 1
