"""A scripted OpenAI-compatible server on loopback.

    with LlmServer() as llm:
        llm.configure(monkeypatch)            # or llm.server(), or llm.environment
        llm.script({"a": 1}, "text", Reply(status=500))   # one for each request, in order
        llm.default = lambda body: "text"     # once the script has run out
        ...
        assert "Hello" in llm.prompts[0]

A reply is a text, a dict (sent as JSON text), a `Reply`, or a function from the request's body to
one of those.
"""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from grounding.llm import Server

MODEL = "scripted"


@dataclass
class Reply:
    content: str | dict | None = None
    finish_reason: str = "stop"
    refusal: str | None = None
    usage: tuple[int, int] | None = (100, 20)
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    """The whole body, in place of a chat completion."""
    delay: float = 0
    hang_up: bool = False
    error: str = "Scripted failure"
    tool_calls: dict = field(default_factory=dict)
    """Each tool's name, with its arguments."""
    fingerprint: str | None = None

    def body(self):
        if self.raw is not None:
            return self.raw
        if self.status != 200:
            return json.dumps({"error": {"message": self.error}}).encode()
        content = json.dumps(self.content) if isinstance(self.content, dict) else self.content
        message = {"role": "assistant", "content": content, "refusal": self.refusal}
        if self.tool_calls:
            message["tool_calls"] = [
                {
                    "id": name,
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(given)},
                }
                for name, given in self.tool_calls.items()
            ]
        completion = {
            "system_fingerprint": self.fingerprint,
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": MODEL,
            "choices": [{"index": 0, "message": message, "finish_reason": self.finish_reason}],
        }
        if self.usage:
            names = ("prompt_tokens", "completion_tokens", "total_tokens")
            completion["usage"] = dict(zip(names, (*self.usage, sum(self.usage)), strict=True))
        return json.dumps(completion).encode()


def verdict(span="", **fields):
    """The judge's answer: an accusation of `span`, or clean without one."""
    return {
        "reason": "The record says otherwise." if span else "The record supports it.",
        "hallucination": bool(span),
        "span": span,
        "type": "context_contradiction" if span else "none",
        "claim": "numerical" if span else "none",
        "severity": 0.9 if span else 0.05,
    } | fields


def sentence_of(body):
    """The sentence that a request asks the judge about."""
    return body["messages"][-1]["content"].rpartition("<sentence>\n")[2].rpartition("\n</")[0]


class LlmServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.environment = {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": "none",
            "MISSPOKE_LLM_MODEL": MODEL,
        }
        self.default = Reply(status=400)
        self.requests = []
        self.most_at_once = 0
        self._in_flight = 0
        self._script = deque()
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        self._script.extend(replies)

    def server(self, **options):
        return Server(self.url, MODEL, **options)

    def configure(self, monkeypatch):
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    @property
    def prompts(self):
        """The text of each request so far."""
        return ["\n".join(each["content"] for each in body["messages"]) for body in self.requests]

    def answer(self, body):
        with self._lock:
            self.requests.append(body)
            reply = self._script.popleft() if self._script else self.default
            self._in_flight += 1
            self.most_at_once = max(self.most_at_once, self._in_flight)
        reply = reply(body) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self._closing.wait(reply.delay)
        with self._lock:
            self._in_flight -= 1
        return reply


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if reply.hang_up:
            return
        body = reply.body()
        # The SDK obeys retry-after-ms, which keeps its retries quick.
        headers = {"Content-Type": "application/json", "retry-after-ms": "1"} | reply.headers
        try:
            self.send_response(reply.status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The client has given up waiting.

    def log_message(self, *arguments):
        pass
