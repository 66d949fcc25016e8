"""Asks a model: from the cache if it can, within the budget, and with personal data swapped."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import ValidationError

from grounding.fields import storable
from grounding.llm.budget import Budget, Meter
from grounding.llm.errors import BadReply, BudgetSpent, LlmError, ServerFailed
from grounding.llm.request import Request, T
from grounding.llm.server import Server
from grounding.llm.store import MemoryStore, Store, Usage
from grounding.llm.swaps import outgoing, restored

if TYPE_CHECKING:
    from grounding.llm.transport import Transport

MAX_FAILURES_IN_A_ROW = 3
REST_SECONDS = 30
"""How long a server that keeps failing is left alone. Requests fail at once meanwhile."""


class Client:
    def __init__(
        self, server: Server, *, store: Store | None = None, budget: Budget | None = None
    ) -> None:
        self.server, self.budget = server, budget
        self.store = store or MemoryStore()
        self._failures: list[ServerFailed] = []
        self._rest_until = 0.0

    @classmethod
    def from_environment(
        cls, *, store: Store | None = None, budget: Budget | None = None
    ) -> "Client":
        """Raises `NotConfigured` if the environment names no model."""
        return cls(Server.from_environment(), store=store, budget=budget)

    @property
    def halt(self) -> LlmError | None:
        """Why a job should stop asking: the budget is spent, or the server keeps failing."""
        return self._outage() or (self.budget.refusal if self.budget else None)

    def ask(self, request: Request[T]) -> T:
        """The parsed reply. Raises an `LlmError`."""
        [answer] = self.ask_all([request])
        if isinstance(answer, LlmError):
            raise answer
        return answer

    def ask_all(self, requests: Sequence[Request[T]]) -> list[T | LlmError]:
        """One answer for each request, in order. A failure is returned, and never cached."""
        answers: dict[int, T | LlmError] = {}
        waiting: dict[str, list[int]] = defaultdict(list)
        for place, request in enumerate(requests):
            key = self._key(request)
            if (cached := self.store.get(key, request)) is not None:
                answers[place] = _parsed(request, cached)
            if cached is None or isinstance(answers[place], LlmError):
                waiting[key].append(place)

        pool = ThreadPoolExecutor(self.server.concurrency)
        try:
            sent = {
                pool.submit(self._exchange, self._transport, requests[places[0]]): key
                for key, places in waiting.items()
            }
            for future in as_completed(sent):
                key, (reply, usage) = sent[future], future.result()
                if usage:
                    self.store.record(requests[waiting[key][0]], usage)
                for place in waiting[key]:
                    answers[place] = self._accept(key, requests[place], reply)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [answers[place] for place in range(len(requests))]

    @cached_property
    def _transport(self) -> "Transport":
        from grounding.llm.transport import Transport

        return Transport(self.server)

    def _outage(self) -> ServerFailed | None:
        failures = self._failures
        return failures[-1] if failures and time.monotonic() < self._rest_until else None

    def _key(self, request: Request) -> str:
        schema = request.schema.model_json_schema() if request.schema else None
        asked: list[object] = [
            self.server.base_url,
            self.server.model,
            request.messages,
            schema,
            request.seed,
        ]
        asked += [request.tools, self.server.reasoning_effort]
        return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()

    def _accept(self, key: str, request: Request[T], reply: str | LlmError) -> T | LlmError:
        if isinstance(reply, LlmError):
            return reply
        answer = _parsed(request, reply)
        if not isinstance(answer, LlmError):
            self.store.put(key, request, reply)
        return answer

    def _exchange(
        self, transport: "Transport", request: Request
    ) -> tuple[str | LlmError, Usage | None]:
        """Runs in the pool, so it leaves the store alone. No usage means that nothing was sent."""
        if outage := self._outage():
            return outage, None
        sent, stand_ins = outgoing(request, swap=self.server.needs_stand_ins)
        meter, began = Meter(self.budget), time.monotonic()
        reply: str | LlmError
        try:
            answer = restored(transport.send(sent, meter), stand_ins)
            as_json = not isinstance(answer, str)
            reply = storable(json.dumps(answer, ensure_ascii=False)) if as_json else answer
        except RecursionError:
            reply = BadReply("The reply is nested too deeply.")
        except LlmError as error:
            reply = error
        if isinstance(reply, BudgetSpent) and not meter.read:
            return reply, None
        self._note(reply)
        fault = str(reply) if isinstance(reply, LlmError) else ""
        return reply, Usage(self.server.model, meter.read, meter.written, _since(began), fault)

    def _note(self, reply: str | LlmError) -> None:
        failures = [*self._failures, reply] if isinstance(reply, ServerFailed) else []
        self._failures = failures[-MAX_FAILURES_IN_A_ROW:]
        if len(failures) >= MAX_FAILURES_IN_A_ROW:
            self._rest_until = time.monotonic() + REST_SECONDS


def _since(began: float) -> int:
    return round((time.monotonic() - began) * 1000)


def _parsed(request: Request[T], reply: str) -> T | BadReply:
    try:
        return request.parse(reply)
    except ValidationError:  # Its message would quote the reply.
        return BadReply("The reply does not fit the schema.")
    except ValueError as error:
        return BadReply(str(error))
