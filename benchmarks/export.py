"""Times `misspoke export` on simulated calls, in a process of its own.

    python -m benchmarks.export [--examples 100000]

Each call has a prompt, a caller who gives a name, a tool result, and one reviewed turn of two
sentences, which are two examples. Nothing is dropped for balance.
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.installation import Installation

PROMPT = "You answer questions about our health plans. Use only what the tools return. " * 4
NAMES = ["Ada Okafor", "Li Wen", "Marta Ruiz", "Tom Becker", "Priya Nair", "Sven Olsen"]
WORDS = [f"{a}{b}{c}" for a in "bdklmprst" for b in ("an", "el", "ir", "ol") for c in "aeiouy"]


def simulated_call(number: int, chance: random.Random) -> dict[str, Any]:
    service, copay = " ".join(chance.sample(WORDS, 4)), chance.randrange(10, 400)
    false, flagged = chance.random() < 0.3, chance.random() < 0.3
    said = f"${copay + false}"
    answer = {
        "role": "agent",
        "text": f"Your plan covers {service}. The copay is {said} a visit.",
        "verdicts": [{"detector": "judge@1", "chunk": 1, "hallucination": flagged}],
        "labels": [{"reviewer": "simulated", "hallucination": false, "span": said * false}],
    }
    turns = [
        {"role": "caller", "text": f"My name is {chance.choice(NAMES)}. What does {service} cost?"},
        {"role": "tool", "name": "plan", "text": json.dumps({"service": service, "copay": copay})},
        answer,
    ]
    call = {"id": f"call-{number}", "agent": "benefits", "started_at": "2026-01-01"}
    return call | {"prompt": PROMPT, "turns": turns}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=100_000)
    calls, chance = parser.parse_args().examples // 2, random.Random(0)
    with TemporaryDirectory() as home:
        misspoke = Installation(Path(home))
        misspoke.ingest(simulated_call(number, chance) for number in range(calls))
        print(misspoke.run("export", "--format", "sft", "--no-balance", "--out", f"{home}/out"))
        print(misspoke.cost)


if __name__ == "__main__":
    main()
