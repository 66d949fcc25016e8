"""Pairs of claims that seem to be about one thing and give it different values."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from knowledge.audit.claims import WORDING, Claim
from knowledge.audit.comparison import Comparison

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Of a logistic model. `python -m benchmarks.fit_audit` writes it."""
BAR = -1.0
"""The log odds from which a pair is a finding: about one chance in four."""
NEAR_MISS = -2.5


@dataclass(frozen=True)
class Pair:
    one: Claim
    other: Claim
    margin: float
    """How far the log odds of a contradiction are above the bar; below zero, a near miss."""
    remark: str = ""
    confirmed: bool = False
    """Whether NLI or the LLM sees a contradiction."""

    @property
    def is_finding(self) -> bool:
        return self.confirmed or (self.margin >= 0 and self.one.value.family != WORDING)


def find_pairs(comparison: Comparison) -> list[Pair]:
    """Every pair that comes near the bar, likeliest first."""
    pairs = _near_the_bar(comparison, json.loads(WEIGHTS_FILE.read_bytes()))
    return sorted(pairs, key=lambda pair: -pair.margin)


def _near_the_bar(comparison: Comparison, weights: Mapping[str, float]) -> Iterator[Pair]:
    def weigh(signals: Mapping[str, float]) -> float:
        return sum(weights[name] * signal for name, signal in signals.items())

    for one, other in comparison.disagreements():
        margin = weights["bias"] - BAR + weigh(comparison.setting(one, other))
        # Most pairs fall short even if their words are the same, and need not be read further.
        if margin + weights["covered"] > NEAR_MISS and comparison.may_be_one_fact(one, other):
            margin += weigh(comparison.wording(one, other))
            if margin > NEAR_MISS:
                margin += weigh(comparison.company(one, other))
            if margin > NEAR_MISS:
                yield Pair(one, other, margin)
