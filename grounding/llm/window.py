"""Finds out whether a server read all of a request.

Ollama says nothing when a request does not fit. It drops the oldest messages other than the
system's, and then tokens from the front. Either way, words added to the oldest such message do not
raise its count of the tokens that it read. So a doubtful request is sent again with such words.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from grounding.llm.completion import Completion
from grounding.llm.request import Request

SMALLEST_WINDOW = 1024
PROBE_TOKENS = 16
WORD = re.compile(r"[^\W\d_]+|\d{1,3}")
"""Tokenizers give each of these a token or more."""


class Window:
    def __init__(self) -> None:
        self._fits = SMALLEST_WINDOW
        """The most estimated tokens that a request is known to have had, and been read whole."""

    def held(
        self, request: Request, reply: Completion, send: Callable[[Request], Completion]
    ) -> bool:
        size = request.prompt_tokens + reply.tokens_written
        if not self._in_doubt(request, reply, size):
            return True
        # As many words as the reply had tokens: it too pushes the start out of a full window.
        added = reply.tokens_written + PROBE_TOKENS
        messages = [message.copy() for message in request.messages]
        oldest = next((each for each in messages if each["role"] != "system"), messages[0])
        oldest["content"] += " a" * added
        probe = send(replace(request, messages=messages, max_tokens=PROBE_TOKENS))
        whole = probe.tokens_read - reply.tokens_read >= added - PROBE_TOKENS / 2
        self._fits = max(self._fits, size if whole else 0)
        return whole

    def _in_doubt(self, request: Request, reply: Completion, size: int) -> bool:
        read = reply.tokens_read
        if reply.system_fingerprint == "fp_ollama" and size > self._fits:
            return True
        # Behind a gateway: it read a window, or half of one and a few tokens, or too little.
        fills_a_window = (read // 4).bit_count() == 1 and size > 0.75 * read
        return read >= SMALLEST_WINDOW and (
            fills_a_window or read < sum(len(WORD.findall(text)) for text in request.texts)
        )
