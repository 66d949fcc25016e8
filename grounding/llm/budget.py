"""A limit on the tokens that one job may spend."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from grounding.llm.errors import BudgetSpent
from grounding.llm.server import whole_number

DEFAULT_TOKENS = 2_000_000


class Budget:
    """A request reserves the most that it can cost, so concurrent ones cannot overspend."""

    def __init__(self, tokens: int, spent: int = 0) -> None:
        self.tokens, self.spent = tokens, spent
        self.refusal: BudgetSpent | None = None
        """Set once a request has been turned away."""
        self._reserved = 0
        self._settled = threading.Condition()

    @classmethod
    def from_environment(cls) -> "Budget":
        return cls(whole_number("MISSPOKE_LLM_BUDGET", DEFAULT_TOKENS))

    def reserve(self, tokens: int) -> None:
        with self._settled:
            # Requests in flight mostly cost less than they reserved, so wait for them first.
            self._settled.wait_for(lambda: self._fits(tokens) or not self._reserved)
            if not self._fits(tokens):
                self.refusal = BudgetSpent(
                    f"The budget of {self.tokens:,} tokens does not cover the next request "
                    f"({self.spent:,} are spent). Raise MISSPOKE_LLM_BUDGET, or run the job again."
                )
                raise self.refusal
            self._reserved += tokens

    def settle(self, reserved: int, spent: int) -> None:
        with self._settled:
            self._reserved -= reserved
            self.spent += spent
            self._settled.notify_all()

    def _fits(self, tokens: int) -> bool:
        return self.spent + self._reserved + tokens <= self.tokens


@dataclass
class Meter:
    """The tokens of one request, which may take several exchanges."""

    budget: Budget | None
    read: int = 0
    written: int = 0

    @contextmanager
    def reserving(self, most: int) -> Iterator[None]:
        before = self.read + self.written
        if self.budget:
            self.budget.reserve(most)
        try:
            yield
        finally:
            if self.budget:
                self.budget.settle(most, self.read + self.written - before)
