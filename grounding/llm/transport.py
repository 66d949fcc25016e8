"""One request's exchanges with the server, through the openai SDK."""

from contextlib import suppress
from typing import Any

import openai

from grounding.llm.budget import Meter
from grounding.llm.completion import Completion
from grounding.llm.dialect import Dialect, Quirk, body_of, suggested_by, token_limit
from grounding.llm.errors import BadReply, ServerFailed
from grounding.llm.request import CHARACTERS_PER_TOKEN, Request
from grounding.llm.server import Server
from grounding.llm.window import Window

CONNECT_SECONDS = 10
OWN_FAULT = (400, 413, 422)
"""The statuses that blame one request, such as one that is too long for the model."""
ADVICE = {
    400: "The request may be too long for the model, or the model may not take tools.",
    401: "Check OPENAI_API_KEY.",
    403: "Check OPENAI_API_KEY.",
    404: "Check OPENAI_BASE_URL and MISSPOKE_LLM_MODEL.",
    429: "Lower MISSPOKE_LLM_CONCURRENCY, or check the account's quota.",
}
CUT_PROMPT = (
    "The server read only part of the request. Give its model a larger window (for Ollama, "
    "OLLAMA_CONTEXT_LENGTH), or lower MISSPOKE_LLM_MAX_CHARACTERS."
)
THOUGHT_TOO_LONG = (
    "The reply was cut off while the model was thinking. Lower MISSPOKE_LLM_REASONING_EFFORT, or "
    "raise MISSPOKE_LLM_THINKING_TOKENS."
)


class Refused(BadReply):
    def __init__(self, message: str, quirks: list[Quirk]) -> None:
        super().__init__(message)
        self.quirks = quirks


class Transport:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._dialect, self._window = Dialect(), Window()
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

    def send(self, request: Request, meter: Meter) -> Any:
        """The answer, as `Completion.answer` gives it."""
        reply, dialect = self._negotiate(request, self._dialect, meter)
        if Quirk.THINKS not in dialect and reply.ran_out_thinking(request.max_tokens):
            reply, dialect = self._negotiate(request, dialect | {Quirk.THINKS}, meter)
        if Quirk.IGNORES_SCHEMA not in dialect and reply.ignores_schema(request):
            with suppress(Refused):
                reply, dialect = self._negotiate(request, dialect | {Quirk.IGNORES_SCHEMA}, meter)
        # Whether our limit is too large depends on the length of each request.
        self._dialect |= dialect - {Quirk.SMALL_WINDOW}
        if reply.ran_out_thinking(request.max_tokens):
            raise BadReply(THOUGHT_TOO_LONG)
        brief = dialect - {Quirk.THINKS, Quirk.SMALL_WINDOW}
        if not self._window.held(request, reply, lambda probe: self._post(probe, brief, meter)):
            raise BadReply(CUT_PROMPT)
        return reply.answer(request)

    def _negotiate(
        self, request: Request, dialect: Dialect, meter: Meter
    ) -> tuple[Completion, Dialect]:
        """The reply, and the dialect in which the server took the request."""
        try:
            return self._post(request, dialect, meter), dialect
        except Refused as refusal:
            sent = body_of(request, self._server, dialect)
            for quirk in refusal.quirks:
                if body_of(request, self._server, dialect | {quirk}) != sent:
                    return self._negotiate(request, dialect | {quirk}, meter)
            raise

    def _post(self, request: Request, dialect: Dialect, meter: Meter) -> Completion:
        with meter.reserving(request.prompt_tokens + token_limit(request, self._server, dialect)):
            reply = Completion.parse(self._create(body_of(request, self._server, dialect)))
            meter.read += reply.tokens_read or request.prompt_tokens
            meter.written += reply.tokens_written or len(reply.text) // CHARACTERS_PER_TOKEN
        return reply

    def _create(self, body: dict[str, Any]) -> bytes:
        try:
            return self._sdk.chat.completions.with_raw_response.create(**body).content
        except openai.APITimeoutError:
            raise ServerFailed(
                f"The LLM server did not answer in {self._server.timeout:g} s. "
                "Raise MISSPOKE_LLM_TIMEOUT if it is only slow."
            ) from None
        except openai.APIStatusError as error:
            # The body is left out, since servers quote the request and the key in it.
            status = error.status_code
            message = f"The LLM server answered with status {status}. {ADVICE.get(status, '')}"
            if status in OWN_FAULT:
                raise Refused(message.strip(), suggested_by(error.message)) from None
            raise ServerFailed(message.strip()) from None
        except openai.OpenAIError:
            raise ServerFailed(
                "The LLM server could not be reached. Check OPENAI_BASE_URL."
            ) from None
