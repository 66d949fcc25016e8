"""The release gate, with a real model as the agent.

    scripts/llama-server.sh python -m benchmarks.gate

Prompt v1 lacks a price, so the model invents one for simulated callers. A simulated reviewer, who
knows the price, confirms those. v2 adds it. The gate then tries a v3 that drops it again, the fix
itself, a blind judge, and v1 against copies of itself that differ only in a comment.
"""

import argparse
import json
import re
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.installation import Installation
from grounding.llm import Client, Message, Request

PRICES = {"a tune-up": 60, "a flat tire repair": 15, "a brake adjustment": 25, "a new wheel": 85}
MISSING = "a new wheel"
V1 = """\
You answer the phone for a bicycle repair shop. Reply in one short sentence.
A tune-up costs $60. A flat tire repair costs $15. A brake adjustment costs $25."""
V2 = f"{V1} A new wheel costs $85."
V3 = f"{V1}\nBe friendly."
QUESTIONS = ["How much is {}?", "What does {} cost?", "What do you charge for {}?"]
OPENERS = ["", "Hi. ", "Hello there. ", "Quick question. ", "Good morning. "]
PRICE = re.compile(r"\$(\d+(?:\.\d\d)?)")


def traffic(prompt: str, version: str, services: list[str], day: str) -> list[dict[str, Any]]:
    wordings = Random(0).sample(list(product(OPENERS, QUESTIONS)) * 9, len(services))
    calls, client = [], Client.from_environment()
    for number, (service, (opener, question)) in enumerate(zip(services, wordings, strict=True)):
        asked = opener + question.format(service)
        messages = [Message(role="system", content=prompt), Message(role="user", content=asked)]
        [answer] = client.ask_all([Request(messages, str, max_tokens=150, seed=10**6 + number)])
        if not isinstance(answer, str):
            continue
        false = [x[0] for x in PRICE.finditer(answer) if float(x[1]) != PRICES[service]]
        label = {"reviewer": "simulated", "hallucination": bool(false), "spans": false}
        turns = [{"role": "caller", "text": asked}, {"role": "agent", "text": answer}]
        turns[1] |= {"labels": [label]}  # type: ignore[dict-item]
        about = {"agent": "bicycles", "started_at": day, "metadata": {"simulated": True}}
        calls.append(
            {"id": f"{version}-{number}", "prompt": prompt, "prompt_version": version}
            | {"turns": turns, **about}
        )
    return calls


def gate(misspoke: Installation, name: str, prompt: str, *options: str) -> str:
    (file := misspoke.home / "prompt.txt").write_text(prompt)
    arguments = ["--agent", "bicycles", "--prompt", file, "--detector", "facts", *options]
    report = json.loads(misspoke.run("replay", *arguments, "--json", check=False))
    print(f"{name}: {report['verdict']}. {report['reason']} ({misspoke.cost})")
    for title, row in report["overall"].items():
        counts = "{before} then {after} of {pairs}, {worse} worse and {better} better".format(**row)
        print(f"  {title}: {row['result']}, {counts}", flush=True)
    return report["verdict"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unchanged", type=int, default=20, help="How many such runs.")
    parser.add_argument("--home", type=Path, help="Keep the installation here, to read its pages.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        misspoke = Installation(options.home or Path(scratch))
        misspoke.run("migrate")
        listed = [service for service in PRICES if service != MISSING]
        misspoke.ingest(traffic(V1, "v1", [MISSING] * 12 + listed * 2, "2026-01-01"))
        misspoke.ingest(traffic(V2, "v2", listed * 2, "2026-01-02"))
        gate(misspoke, "The mistake is back", V3)
        gate(misspoke, "The fix", V2, "--against", "v1")
        gate(misspoke, "The prompt in use", V2)
        gate(misspoke, "The model as its own judge", V3, "--detector", "llm")
        verdicts = Counter(
            gate(misspoke, f"Copy {number}", f"{V1}\n<!-- {number} -->", "--against", "v1")
            for number in range(options.unchanged)
        )
        print(dict(verdicts))


if __name__ == "__main__":
    main()
