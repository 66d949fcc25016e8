"""From signals to one severity. `python -m benchmarks.fit_local` writes weights.json."""

import json
import math
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
THRESHOLD = 0.5

Weights = Mapping[str, Mapping[str, float]]
"""For each cause, a logistic model: its `bias` and the weight of each signal."""


class Cause(StrEnum):
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    INVENTED = "invented"
    """An attribute, a source or a review."""


def load_weights(variant: str) -> Weights:
    return json.loads(WEIGHTS_FILE.read_bytes())[variant]


def chances(weights: Weights, signals: Mapping[str, float]) -> dict[Cause, float]:
    def chance(model: Mapping[str, float]) -> float:
        given = {"bias": 1.0, **signals}
        return 1 / (
            1 + math.exp(-sum(weight * given.get(name, 0) for name, weight in model.items()))
        )

    return {Cause(cause): chance(model) for cause, model in weights.items()}
