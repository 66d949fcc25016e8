"""A server's answer. The SDK does not validate it, so we declare the parts that we rely on."""

import json
import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from grounding.llm.errors import BadReply
from grounding.llm.request import Request

CUT_SHORT = {
    "length": "The reply was cut off at the token limit.",
    "content_filter": "The server's content filter stopped the reply.",
}
THOUGHTS = re.compile(r"\s*<(think|thought)>.*?(?:</\1>\s*|\Z)", re.DOTALL)
"""Where a server does not part a model's thoughts from its answer, they lead the text."""


class _Function(BaseModel):
    name: str
    arguments: str | dict[str, Any] | None = None

    def parsed(self) -> dict[str, Any]:
        given = self.arguments or {}
        return {"name": self.name, "arguments": _json(given) if isinstance(given, str) else given}


class _ToolCall(BaseModel):
    function: _Function


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Details(BaseModel):
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(default=0, ge=0, lt=2**27)
    completion_tokens: int = Field(default=0, ge=0, lt=2**27)
    total_tokens: int | None = Field(default=0, ge=0, lt=2**28)
    completion_tokens_details: _Details | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    system_fingerprint: str | None = None

    @classmethod
    def parse(cls, body: bytes) -> "Completion":
        try:
            return cls.model_validate(_json(body))
        except ValidationError:
            raise BadReply("The server's answer is not a chat completion.") from None

    @property
    def tokens_read(self) -> int:
        return self.usage.prompt_tokens if self.usage else 0

    @property
    def tokens_written(self) -> int:
        """Gemini counts thoughts only in the total."""
        usage = self.usage or _Usage()
        return max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)

    @property
    def text(self) -> str:
        content = self.choices[0].message.content or ""
        return content[thoughts.end() :] if (thoughts := THOUGHTS.match(content)) else content

    def ran_out_thinking(self, limit: int) -> bool:
        """A model that only runs on shows several bytes for each token, and more would not help."""
        details = self.usage and self.usage.completion_tokens_details
        hidden = len(self.text.encode(errors="replace")) < limit / 2 <= self.tokens_written
        thought = hidden or not self.text or bool(details and details.reasoning_tokens)
        return thought and self.choices[0].finish_reason == "length"

    def ignores_schema(self, request: Request) -> bool:
        if (
            not request.schema
            or not self.text.strip()
            or self.choices[0].finish_reason in CUT_SHORT
        ):
            return False
        fields = request.schema.model_json_schema().get("required", ())
        return not (self._object() or {}).keys() >= set(fields)

    def answer(self, request: Request) -> Any:
        """The text, or the JSON value for a request with a schema or tools."""
        [choice, *_] = self.choices
        calls = choice.message.tool_calls or [] if request.tools is not None else []
        if choice.finish_reason in CUT_SHORT:
            raise BadReply(CUT_SHORT[choice.finish_reason])
        if choice.message.refusal:
            raise BadReply("The model refused to answer.")
        if not (self.text.strip() or calls):
            raise BadReply("The reply was empty.")
        if request.tools is not None:
            return {"text": self.text, "tool_calls": [call.function.parsed() for call in calls]}
        if request.schema and self._object() is None:
            raise BadReply("The reply is not JSON.")
        return self._object() if request.schema else self.text

    def _object(self) -> dict[str, Any] | None:
        """A server that ignores the schema may wrap the object in a code fence or a sentence."""
        return _json(self.text[self.text.find("{") : self.text.rfind("}") + 1])


def _json(text: str | bytes) -> dict[str, Any] | None:
    try:
        return value if isinstance(value := json.loads(text), dict) else None
    except (ValueError, RecursionError):
        return None
