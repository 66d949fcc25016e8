"""Simulated calls at production rates, for the speed benchmarks."""

from datetime import date
from random import Random
from typing import Any

AGENT_TURNS_A_CALL = 10
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("a", "e", "io", "ou") for c in "lmnrstx"]


def simulated_call(random: Random, key: str, day: date) -> dict[str, Any]:
    """Ten caller turns, and ten agent turns with a verdict each."""
    turns: list[dict[str, Any]] = []
    for _ in range(AGENT_TURNS_A_CALL):
        flagged = random.random() < 0.0375
        verdict = {
            "detector": "judge@1",
            "hallucination": flagged,
            "severity": round(0.7 + 0.3 * random.random() if flagged else 0.7 * random.random(), 3),
            "latency_ms": random.randrange(800, 3000),
        }
        answer = f"{' '.join(random.choices(WORDS, k=18))} costs ${random.randrange(500)}."
        turns.append({"role": "caller", "text": " ".join(random.choices(WORDS, k=9))})
        turns.append({"role": "agent", "text": answer, "verdicts": [verdict]})
    return {
        "id": key,
        "agent": random.choice(["benefits", "hotel", "broadband"]),
        "started_at": f"{day}T{random.randrange(24):02}:{random.randrange(60):02}:00",
        "prompt": "You answer callers' questions. " * 30,
        "prompt_version": "v1",
        "metadata": {"simulated": True, "language": random.choice(["en", "en", "es"])},
        "turns": turns,
    }
