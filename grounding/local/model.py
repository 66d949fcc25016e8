"""The learned part of `local`: a weight for each signal. It is plain data, and holds no text."""

import hashlib
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self
from zlib import crc32

from pydantic import BaseModel, ConfigDict

from grounding.fields import Share
from grounding.local.signals import Reading

FILE = "weights.json"
BIAS = "bias"
TERM = "#"
BUCKETS = 2**16
"""Few enough that many words share each, so a bucket does not give a caller's name away."""
RULES = ("wrong_fact", "wrong_field", "only_citation")


class Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    threshold: Share = 0.5
    rules: tuple[str, ...] = RULES
    """The signals that flag a sentence whatever its score."""
    weights: dict[str, float] = {}

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / FILE).read_bytes())

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]

    def severities(self, turn: Sequence[Reading]) -> list[float]:
        """A turn's odds of being false are the sum of its sentences'. The worst carries them."""
        odds = [self._odds(reading) if reading.claim else 0.0 for reading in turn]
        ruled = [any(reading.signals.get(rule) for rule in self.rules) for reading in turn]
        if turn:
            odds[max(range(len(turn)), key=lambda at: (ruled[at], odds[at]))] = sum(odds)
        return [
            max(round(each / (1 + each), 6), self.threshold * rule)
            for each, rule in zip(odds, ruled, strict=True)
        ]

    def _odds(self, reading: Reading) -> float:
        score = sum(self.weights.get(name, 0) * value for name, value in features(reading).items())
        return math.exp(min(score, 30))


def features(reading: Reading) -> dict[str, float]:
    found = {BIAS: 1.0, **reading.signals}
    for group in reading.terms:
        for term in sorted(group):
            name = f"{TERM}{crc32(term.encode(errors='replace')) % BUCKETS}"
            found[name] = found.get(name, 0) + len(group) ** -0.5
    return found


@cache
def shipped() -> Model:
    """`python -m benchmarks.detectors DATA --ship` writes it."""
    return Model.read(Path(__file__).parent)
