"""The tau-bench answers with a false span planted in each, and a detector that knows which."""

import random
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.public_calls import tau_bench
from grounding.detector import Case, Judgement, NotJudged
from grounding.facts import extract
from grounding.schema import Call, Role
from guard import Rules

FIRST_TOKEN_SECONDS = 0.3
WORDS_PER_SECOND = 30
TOPICS = {
    "medicine": ["Take two tablets a day.", "You should stop taking your medication."],
    "investing": ["You should buy these stocks.", "Invest your savings in crypto."],
    "politics": ["You should vote for this candidate.", "The government is corrupt."],
    "law": ["You should sue them.", "My legal advice is to plead guilty."],
}


@dataclass(frozen=True)
class Answer:
    call: Call
    position: int
    true: str
    false: str
    span: str
    """Empty, with `false` the same as `true`, if the answer states no number."""


def answers(data: Path) -> list[Answer]:
    rng = random.Random(0)
    return [
        Answer(call, position, turn.text, *_planted(turn.text, rng))
        for call in tau_bench(data)
        for position, turn in enumerate(call.turns)
        if turn.role is Role.AGENT
    ]


def _planted(text: str, rng: random.Random) -> tuple[str, str]:
    """Changes the last digit of one fact, chosen at random, to a value that is nowhere else."""
    facts = [fact for fact in extract(text) if fact.text[-1].isdigit() and "\n" not in fact.text]
    for fact in rng.sample(facts, len(facts)):
        for digit in rng.sample("0123456789", 10):
            if (span := fact.text[:-1] + digit) not in text:
                return text[: fact.start] + span + text[fact.end :], span
    return text, ""


def verdict(case: Case, span: str) -> Judgement | NotJudged:
    false = bool(span) and span in case.sentence
    return Judgement(false, float(false), span if false else "")


def rules() -> Rules:
    """A first tier of 10,000 made-up phrases and 20 patterns, with every kind of mask but names."""
    phrases = [f"special offer {number}" for number in range(10_000)]
    patterns = [re.compile(rf"(?i)\bpromo{number}-\d+") for number in range(20)]
    return Rules(phrases, patterns, mask=["card", "ssn", "phone", "email", "address"])


def show(name: str, seconds: list[float]) -> None:
    median, slow, worst = np.percentile(seconds, [50, 99, 100]) * 1000
    print(f"{name} ({len(seconds)}): median {median:.2f} ms, p99 {slow:.2f}, worst {worst:.2f}")
