"""A model on any OpenAI-compatible server, for `Call.answer` and for `Gate`."""

from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Any

from guard.repair import Message
from guard.tools import Choice, Tool

if TYPE_CHECKING:
    from openai import AsyncOpenAI


class OpenAIModel:
    """`options`, such as `temperature`, go with every request."""

    def __init__(self, client: "AsyncOpenAI", model: str, **options: Any) -> None:
        self._create: Any = client.chat.completions.create
        self._options = {"model": model, **options}

    async def __call__(self, messages: list[Message]) -> AsyncIterator[str]:
        async with await self._create(messages=messages, stream=True, **self._options) as stream:
            async for chunk in stream:
                if chunk.choices and chunk.choices[0].delta.content:
                    yield chunk.choices[0].delta.content

    async def pick(self, messages: list[Message], tools: Sequence[Tool]) -> list[Choice]:
        definitions = [tool.definition() for tool in tools]
        reply = await self._create(messages=messages, tools=definitions, **self._options)
        calls = reply.choices[0].message.tool_calls or ()
        return [Choice(call.function.name, call.function.arguments) for call in calls]
