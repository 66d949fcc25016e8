"""Where replies are cached and usage is recorded. The service hands in a store of its own."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Protocol

from grounding.llm.request import Request

MAX_REPLIES_IN_MEMORY = 1_000


@dataclass(frozen=True)
class Usage:
    """What one request to the server cost."""

    model: str
    prompt_tokens: int
    completion_tokens: int
    latency_ms: int
    error: str = ""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Store(Protocol):
    """It is used only from the thread that called the client."""

    def get(self, key: str, request: Request) -> str | None: ...

    def put(self, key: str, request: Request, reply: str) -> None: ...

    def record(self, request: Request, usage: Usage) -> None: ...


class MemoryStore:
    """Keeps the latest replies, and the totals of the usage."""

    def __init__(self) -> None:
        self._replies: OrderedDict[str, str] = OrderedDict()
        self.requests = self.tokens = 0

    def get(self, key: str, request: Request) -> str | None:
        return self._replies.get(key)

    def put(self, key: str, request: Request, reply: str) -> None:
        self._replies[key] = reply
        if len(self._replies) > MAX_REPLIES_IN_MEMORY:
            self._replies.popitem(last=False)

    def record(self, request: Request, usage: Usage) -> None:
        self.requests += 1
        self.tokens += usage.tokens
