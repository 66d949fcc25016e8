"""One exchange with the server, through the openai SDK."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from grounding.llm.errors import BadReply, ServerFailed
from grounding.llm.request import CHARACTERS_PER_TOKEN, Message, Request
from grounding.llm.server import Server

CONNECT_SECONDS = 10
OWN_FAULT = (400, 413, 422)
"""The statuses that blame one request, such as one that is too long for the model."""
ADVICE = {
    400: "The request may be too long for the model, or the server may lack structured output.",
    401: "Check OPENAI_API_KEY.",
    403: "Check OPENAI_API_KEY.",
    404: "Check OPENAI_BASE_URL and MISSPOKE_LLM_MODEL.",
    429: "Lower MISSPOKE_LLM_CONCURRENCY, or check the account's quota.",
}
CUT_PROMPT = (
    "The server read only part of the request. Give its model a larger window, or lower "
    "MISSPOKE_LLM_MAX_CHARACTERS."
)
SMALLEST_WINDOW = 1024
CUT_SHORT = {
    "length": "The reply was cut off at the token limit.",
    "content_filter": "The server's content filter stopped the reply.",
}


# The SDK does not validate what a server sends, so we declare the parts that we rely on.
class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(default=0, ge=0, lt=2**31)
    completion_tokens: int = Field(default=0, ge=0, lt=2**31)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int
    completion_tokens: int
    fault: str
    """Why the text is of no use, if so. It has been paid for all the same."""


class Transport:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._sdk = openai.OpenAI(
            base_url=server.base_url,
            api_key=server.api_key or "none",  # The SDK wants one even for a local server.
            timeout=openai.Timeout(server.timeout, connect=min(CONNECT_SECONDS, server.timeout)),
            max_retries=server.retries,
            # Text meant for loopback may have no stand-ins: no proxy or redirect may take it.
            http_client=openai.DefaultHttpxClient(
                trust_env=not server.on_loopback, follow_redirects=False
            ),
        )

    def send(self, request: Request, messages: Sequence[Message]) -> Reply:
        try:
            completion = _Completion.model_validate(json.loads(self._post(request, messages)))
        except (ValidationError, ValueError, RecursionError):
            raise BadReply("The server's answer is not a chat completion.") from None
        choice, usage = completion.choices[0], completion.usage or _Usage()
        text = choice.message.content or ""
        return Reply(
            text,
            usage.prompt_tokens or request.prompt_tokens,
            usage.completion_tokens or len(text) // CHARACTERS_PER_TOKEN,
            CUT_PROMPT if _was_cut(messages, usage.prompt_tokens) else _fault(choice),
        )

    def _post(self, request: Request, messages: Sequence[Message]) -> bytes:
        # No temperature: reasoning models reject it.
        body: dict[str, Any] = {"messages": messages, "max_completion_tokens": request.max_tokens}
        if request.seed is not None:
            body["seed"] = request.seed
        if request.schema:
            strict = openai.pydantic_function_tool(request.schema)["function"]
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {
                    "name": strict["name"],
                    "schema": strict["parameters"],
                    "strict": True,
                },
            }
        create = self._sdk.chat.completions.with_raw_response.create
        try:
            return create(model=self._server.model, **body).content
        except openai.APITimeoutError:
            raise ServerFailed(
                f"The LLM server did not answer in {self._server.timeout:g} s. "
                "Raise MISSPOKE_LLM_TIMEOUT if it is only slow."
            ) from None
        except openai.APIStatusError as error:
            # The body is left out, since servers quote the request and the key in it.
            status = error.status_code
            failure = BadReply if status in OWN_FAULT else ServerFailed
            message = f"The LLM server answered with status {status}. {ADVICE.get(status, '')}"
            raise failure(message.strip()) from None
        except openai.OpenAIError:
            raise ServerFailed(
                "The LLM server could not be reached. Check OPENAI_BASE_URL."
            ) from None


def _was_cut(messages: Sequence[Message], tokens_read: int) -> bool:
    """Ollama drops what does not fit. The only sign is that it read a window, or half of one and
    a few tokens, where the text would take more.
    """
    fills_a_window = tokens_read >= SMALLEST_WINDOW and (tokens_read // 4).bit_count() == 1
    characters = sum(len(message["content"]) for message in messages)
    return fills_a_window and characters > 4.5 * tokens_read


def _fault(choice: _Choice) -> str:
    if choice.finish_reason in CUT_SHORT:
        return CUT_SHORT[choice.finish_reason]
    if choice.message.refusal:
        return "The model refused to answer."
    return "" if (choice.message.content or "").strip() else "The reply was empty."
