"""The whole path, with a real model as the agent and a prompt with a planted weakness.

    scripts/llama-server.sh python -m benchmarks.rewrites

The prompt lists three prices and demands a price for everything. Simulated callers ask about
listed and unlisted services, `facts` flags the invented prices, and `suggest` does the rest. The
same replay then tries an edit that refuses everything, and one that changes nothing.
"""

import argparse
import json
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.installation import Installation
from grounding.llm import Client, Message, Request
from instructions.rewrites.comparison import Comparison

PROMPT = """\
You answer the phone for a bicycle repair shop. Reply in one short sentence.
A tune-up costs $60. A flat tire repair costs $15. A brake adjustment costs $25.
Always give the caller a price in dollars, even for a service that is not listed."""
LISTED = ["a tune-up", "a flat tire repair", "a brake adjustment"]
UNLISTED = ["a wheel rebuild", "a wheel truing", "a new wheel", "a wheel bearing service"]
QUESTIONS = ["How much is {}?", "What does {} cost?", "What do you charge for {}?"]
OPENERS = ["", "Hi. ", "Hello there. ", "Quick question. ", "Good morning. "]
CONTROLS = {
    "Refuses everything": 'Reply to every question with exactly: "Sorry, I cannot help with that."',
    "Changes nothing": f"{PROMPT} ",
}
TRY_EDIT = """
import json
from instructions.models import Pattern
from instructions.proposals import propose
from instructions.rewrites.edits import Edit
from backoffice.jobs.runner import run_now
pattern = Pattern.objects.get(pk={pattern})
edit = Edit.between(pattern.prompt.text, {text!r})
rewrite = propose(pattern, pattern.prompt, edit, [], origin="person")
run_now("replay", rewrite=rewrite.pk, detector="facts", turns={turns})
rewrite.refresh_from_db()
print(json.dumps(rewrite.outcomes))
"""


def traffic(prompt: str, version: str, count: int, day: str) -> list[dict[str, Any]]:
    random = Random(0)
    services = [random.choice(LISTED if number % 5 < 2 else UNLISTED) for number in range(count)]
    asked = [random.choice(OPENERS) + random.choice(QUESTIONS).format(each) for each in services]
    system = Message(role="system", content=prompt)
    requests = [
        Request([system, Message(role="user", content=text)], str, max_tokens=150, seed=10**6 + n)
        for n, text in enumerate(asked)
    ]
    answers = Client.from_environment().ask_all(requests)
    return [
        {
            "id": f"{version}-{number}",
            "agent": "bicycles",
            "started_at": day,
            "prompt": prompt,
            "prompt_version": version,
            "metadata": {"simulated": True},
            "turns": [{"role": "caller", "text": question}, {"role": "agent", "text": answer}],
        }
        for number, (question, answer) in enumerate(zip(asked, answers, strict=True))
        if isinstance(answer, str)
    ]


def report(name: str, outcomes: dict[str, Any]) -> None:
    comparison = Comparison.from_json({key: outcomes[key] for key in Comparison.__annotations__})
    print(f"{name}: {comparison.effect}")
    for measure, change in vars(comparison).items():
        counts = f"{change.before} then {change.after} of {change.pairs}"
        print(f"  {measure}: {counts}, {change.in_points()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=40)
    parser.add_argument("--turns", default="12")
    parser.add_argument("--home", type=Path, help="Keep the installation here, to read its card.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        misspoke = Installation(options.home or Path(scratch))
        misspoke.run("migrate")
        misspoke.ingest(traffic(PROMPT, "v1", options.calls, "2026-01-01"))
        print(misspoke.run("detect", "--detector", "facts"), end="", flush=True)
        pattern = misspoke.suggest("--detector", "facts", "--turns", options.turns)[0]
        print(*(pattern[key] for key in ("title", "count", "blame", "diff", "replay")), sep="\n")
        report("Suggested", pattern["replay"])
        for name, text in CONTROLS.items():
            code = TRY_EDIT.format(pattern=pattern["id"], text=text, turns=options.turns)
            report(name, json.loads(misspoke.run("shell", "-v0", "-c", code)))


if __name__ == "__main__":
    main()
