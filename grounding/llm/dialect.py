"""How servers differ in what they take.

A gateway hides whose server it is, so no quirk is tied to an address or a model's name. A request
goes out in its fullest form. What comes back suggests a quirk, and the request is sent again.
"""

import json
import re
from enum import Enum, auto
from typing import Any

import openai

from grounding.llm.request import Request
from grounding.llm.server import Server

BOUNDS = frozenset(
    {"minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "default"}
)
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google's docs say to send with a tool call that Gemini did not make itself."""


class Quirk(Enum):
    NO_SEED = auto()
    NO_EFFORT = auto()
    SIGNED_TOOL_CALLS = auto()
    SMALL_WINDOW = auto()
    COMPLETION_TOKENS = auto()
    NO_BOUNDS = auto()
    NO_RESPONSE_FORMAT = auto()
    IGNORES_SCHEMA = auto()
    THINKS = auto()


REFUSALS = {
    Quirk.NO_SEED: r"\bseed\b",
    Quirk.NO_EFFORT: r"reasoning.effort|support thinking|think value",
    Quirk.SIGNED_TOOL_CALLS: r"thought.?signature",
    Quirk.SMALL_WINDOW: r"max_\w*tokens.{0,40}too large|in the completion",
    Quirk.COMPLETION_TOKENS: r"max_completion_tokens",
    Quirk.NO_BOUNDS: r"schema|max_?length|maximum'|max_?items|grammar",
    Quirk.NO_RESPONSE_FORMAT: r"response.format|json_schema",
}
"""The words of a refusal that suggest each quirk, in the order in which they are tried."""
Dialect = frozenset[Quirk]


def suggested_by(refusal: str) -> list[Quirk]:
    return [quirk for quirk, words in REFUSALS.items() if re.search(words, refusal, re.IGNORECASE)]


def token_limit(request: Request, server: Server, dialect: Dialect) -> int:
    return request.max_tokens + (server.thinking_tokens if Quirk.THINKS in dialect else 0)


def body_of(request: Request, server: Server, dialect: Dialect) -> dict[str, Any]:
    """There is no temperature, since reasoning models reject it."""
    messages: list[dict[str, Any]] = [dict(message) for message in request.messages]
    body: dict[str, Any] = {"model": server.model, "messages": messages}
    # Ollama ignores the newer name, while OpenAI refuses the older one aloud. A server that finds
    # our limit too large stops at a lower one of its own.
    if Quirk.SMALL_WINDOW not in dialect:
        name = "max_completion_tokens" if Quirk.COMPLETION_TOKENS in dialect else "max_tokens"
        body[name] = token_limit(request, server, dialect)
    if request.seed is not None and Quirk.NO_SEED not in dialect:
        body["seed"] = request.seed
    if server.reasoning_effort and Quirk.NO_EFFORT not in dialect:
        body["reasoning_effort"] = server.reasoning_effort
    if request.tools:
        body["tools"] = request.tools
    if Quirk.SIGNED_TOOL_CALLS in dialect:
        for message in messages:
            if calls := message.get("tool_calls"):
                message["tool_calls"] = [call | {"extra_content": UNSIGNED} for call in calls]
    if request.schema:
        strict = openai.pydantic_function_tool(request.schema)["function"]
        schema = strict["parameters"]
        if dialect & {Quirk.IGNORES_SCHEMA, Quirk.NO_RESPONSE_FORMAT}:
            asked = f"Answer with one JSON object that fits this schema: {json.dumps(schema)}"
            messages[0]["content"] += f"\n\n{asked}"
        if Quirk.NO_RESPONSE_FORMAT not in dialect:
            schema = _unbounded(schema) if Quirk.NO_BOUNDS in dialect else schema
            named = {"name": strict["name"], "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def _unbounded(schema: Any, *, holds_names: bool = False) -> Any:
    """A field may itself be called `pattern` or `format`."""
    if isinstance(schema, list):
        return [_unbounded(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _unbounded(value, holds_names=not holds_names and key in ("properties", "$defs"))
        for key, value in schema.items()
        if holds_names or key not in BOUNDS
    }
