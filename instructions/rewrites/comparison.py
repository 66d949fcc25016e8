"""Paired outcomes under two prompts, and what they come to."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import scipy

Z = 1.96
HELPS_LEVEL, HARMS_LEVEL = 0.01, 0.025
"""One-sided. To call a useless edit helpful is the worse error."""
MIN_CLEAN = 10
TOLERATED_RISE = 0.1
MIN_BROKEN = 3


class Effect(StrEnum):
    HELPS = "helps"
    HARMS = "harms"
    UNCLEAR = "not enough evidence"


@dataclass(frozen=True)
class Change:
    """How often something happens to the same turns under the old and the new prompt."""

    pairs: int
    both: int
    only_old: int
    only_new: int

    @classmethod
    def of(cls, outcomes: Iterable[tuple[bool, bool]]) -> "Change":
        rows = list(outcomes)
        return cls(len(rows), *map(rows.count, [(True, True), (True, False), (False, True)]))

    @property
    def before(self) -> int:
        return self.both + self.only_old

    @property
    def after(self) -> int:
        return self.both + self.only_new

    @property
    def estimate(self) -> float:
        return (self.after - self.before) / self.pairs if self.pairs else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """95%, by Bonett and Price's (2012) adjusted Wald interval for paired proportions."""
        size = self.pairs + 2
        up, down = (self.only_new + 1) / size, (self.only_old + 1) / size
        margin = Z * math.sqrt((up + down - (up - down) ** 2) / size)
        return max(-1, up - down - margin), min(1, up - down + margin)

    def in_points(self) -> str:
        low, high = self.interval
        return f"{100 * self.estimate:+.0f} points ({100 * low:+.0f} to {100 * high:+.0f})"

    @property
    def fell(self) -> bool:
        """By McNemar's exact test, as is `rose`."""
        return bool(
            scipy.special.bdtr(self.only_new, self.only_new + self.only_old, 0.5) < HELPS_LEVEL
        )

    @property
    def rose(self) -> bool:
        return bool(
            scipy.special.bdtr(self.only_old, self.only_new + self.only_old, 0.5) < HARMS_LEVEL
        )


@dataclass(frozen=True)
class Comparison:
    failures: Change
    """Errors on the pattern's held-out turns."""
    new_errors: Change
    """Errors on clean turns."""
    refusals: Change
    """On clean turns, since on a failure "I don't know" may be the right answer."""
    hedging: Change
    """On all turns."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Comparison":
        return cls(**{name: Change(**counts) for name, counts in stored.items()})

    @property
    def effect(self) -> Effect:
        side_effects = (self.new_errors, self.refusals, self.hedging)
        # Too few clean turns for the test must not excuse an agent that stops answering.
        silenced = self.refusals.only_new >= MIN_BROKEN and self.refusals.estimate > 0.5
        if silenced or any(change.rose for change in (self.failures, *side_effects)):
            return Effect.HARMS
        safe = all(change.estimate <= TOLERATED_RISE for change in side_effects)
        if self.failures.fell and safe and self.new_errors.pairs >= MIN_CLEAN:
            return Effect.HELPS
        return Effect.UNCLEAR
