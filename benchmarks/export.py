"""Times `misspoke export` on simulated calls, in a process of its own.

    python -m benchmarks.export [--examples 100000] [--keep FOLDER]

Each call has a prompt, a caller who gives a name, a tool result, and one reviewed turn of two
sentences, which are two examples. Nothing is dropped for balance.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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


def misspoke(home: Path, *arguments: str) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "misspoke", *arguments]
    environment = os.environ | {"MISSPOKE_HOME": str(home), "TQDM_DISABLE": "1"}
    _, status, used = os.wait4(subprocess.Popen(command, env=environment).pid, 0)
    if status:
        sys.exit("The command failed.")
    print(
        f"{arguments[0]}: {time.perf_counter() - start:.0f} s, "
        f"{used.ru_utime + used.ru_stime:.0f} s of processor, {used.ru_maxrss / 1024:.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="A folder in which to keep the calls.")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        home, chance = options.keep or Path(temporary), random.Random(0)
        home.mkdir(exist_ok=True)
        if not (path := home / "calls.jsonl").exists():
            with path.open("w", encoding="utf-8") as file:
                for number in range(options.examples // 2):
                    file.write(json.dumps(simulated_call(number, chance)) + "\n")
            misspoke(home, "ingest", str(path))
        misspoke(home, "export", "--format", "sft", "--no-balance", "--out", str(home / "out"))


if __name__ == "__main__":
    main()
