"""Three simulated calls, with a blocked, a corrected and a missed hallucination, on the dashboard.

python -m examples.guarded_calls [--exit]

It needs no keys. The model and the voice are scripted; the guard, the fact checker and the
service are real.
"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path

from examples.service import Service
from grounding.detector import Case, Judgement, NotJudged
from grounding.facts.checker import FactChecker
from guard import Guard, Reporter
from guard.repair import Message
from guard.simulation import SimulatedSpeech, stream

AGENT = "benefits (simulated)"
PROMPT = "You answer questions about our health plans. Say only what the plan says."
PLAN = {"specialist_copay_usd": 40, "deductible_usd": 500}
# The caller's question, the model's first answer, and its repair.
SCRIPTS = {
    "blocked": (
        "What do I pay to see a specialist?",
        "Let me check your plan for you. Your specialist copay is $15.",
        "Your specialist copay is $40.",
    ),
    "corrected": ("What is my deductible?", "It's $250 on your plan.", "Your deductible is $500."),
    "missed": ("Is acupuncture covered?", "Yes, acupuncture is fully covered.", ""),
}


class SlowFactChecker(FactChecker):
    """As slow as an LLM judge. Otherwise it would block nearly everything that it finds."""

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        time.sleep(1.5)
        return super().judge(cases)


async def converse(guard: Guard, name: str, question: str, *drafts: str) -> None:
    written = iter(drafts)

    def model(messages: list[Message]) -> AsyncIterator[str]:
        return stream(next(written))

    async with guard.call(AGENT, PROMPT, id=name, metadata={"simulated": True}) as call:
        call.add_caller(question)
        call.add_tool("get_plan", PLAN)
        race = await call.answer(model, SimulatedSpeech())
        await race.settled()
    print(f"\n{name}\n  model:   {race.turn.text}\n  heard:   {race.heard}")
    print(f"  history: {race.history}")


async def converse_all(guard: Guard) -> None:
    await asyncio.gather(*(converse(guard, name, *script) for name, script in SCRIPTS.items()))


def review(service: Service) -> None:
    """Only a review can show what a detector missed. The script knows that all three are false."""
    labels = [
        {"call": name, "turn": 2, "reviewer": "simulated", "hallucination": True}
        for name in SCRIPTS
    ]
    service.api.post("/labels", json=labels).raise_for_status()
    counts = service.api.get("/rates").raise_for_status().json()["as_reviewed"]
    print(f"\nThe service counts {counts['tp']} caught and {counts['fn']} missed: {service.url}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exit", action="store_true", help="do not keep the dashboard open")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, suppress(KeyboardInterrupt):
        service = Service(Path(home))
        service.start()
        try:
            with Reporter(service.url, service.key, spool=Path(home, "spool")) as reporter:
                asyncio.run(converse_all(Guard(SlowFactChecker(), reporter=reporter)))
            review(service)
            if not options.exit:
                print("Sign in with the password above. Ctrl-C stops it and deletes its data.")
                service.wait()
        finally:
            service.stop()


if __name__ == "__main__":
    main()
