"""Scores detectors on labelled turns that nothing was fitted on.

    python -m benchmarks.detectors DATA [--detector overlap|facts|local|local-no-nli|llm|FOLDER]...

A turn is flagged if any sentence is, and its score is its highest severity. `overlap`, the
baseline, is the share of a turn's words that no tool result has; its threshold is the one that does
best on each set's fitting side.
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks.detector_sets import (
    NLI_CACHE,
    Example,
    RememberingEmbedder,
    RememberingNli,
    load_sets,
)
from grounding import load_detector
from grounding.detector import Detector, Judgement
from grounding.local import LocalDetector
from grounding.models.embeddings import load_embedder
from grounding.models.nli import load_nli
from grounding.schema import Role

DEFAULTS = ["overlap", "facts", "local-no-nli", "local"]
TIMED_TURNS = 5
EMBEDDER = RememberingEmbedder()
RESAMPLES = 200


class Scored(NamedTuple):
    example: Example
    severity: float
    flagged: bool


def overlap(example: Example) -> float:
    turns = example.cases[0].context.turns if example.cases else []
    source = " ".join(turn.text for turn in turns if turn.role == Role.TOOL)
    known = set(re.findall(r"\w+", source.lower()))
    said = re.findall(r"\w+", " ".join(case.sentence for case in example.cases).lower())
    return sum(word not in known for word in said) / max(1, len(said))


def score_overlap(examples: list[Example], fitting: list[Example]) -> list[Scored]:
    alarms, hits, cuts = roc_curve([e.hallucination for e in fitting], list(map(overlap, fitting)))
    cut = cuts[np.argmax(hits - alarms)]
    return [Scored(example, share := overlap(example), share >= cut) for example in examples]


def score(detector: Detector, examples: Sequence[Example]) -> list[Scored]:
    """A turn that was not judged is left out, unless one of its sentences was flagged."""
    results = iter(detector.judge([case for example in examples for case in example.cases]))
    scored = []
    for example in examples:
        answers = [next(results) for _ in example.cases]
        judged = [answer for answer in answers if isinstance(answer, Judgement)]
        flagged = any(each.is_flag(detector.threshold) for each in judged)
        if flagged or len(judged) == len(answers):
            scored.append(Scored(example, max((j.severity for j in judged), default=0), flagged))
    return scored


def figures(scored: list[Scored]) -> str:
    """Balanced accuracy, AUC with a 95% bootstrap interval over turns, false-positive rate."""
    false = np.array([each.example.hallucination for each in scored], dtype=bool)
    severity, flagged = (np.array([each[column] for each in scored]) for column in (1, 2))
    if false.all():
        return "- | - | -"
    alarms = flagged[~false].mean()
    if not false.any():
        return f"- | - | {alarms:.2f}"
    draws = np.random.default_rng(0).integers(len(false), size=(RESAMPLES, len(false)))
    aucs = [roc_auc_score(false[d], severity[d]) for d in draws if 0 < false[d].mean() < 1]
    low, high = np.percentile(aucs, [2.5, 97.5])
    balanced, auc = (flagged[false].mean() + 1 - alarms) / 2, roc_auc_score(false, severity)
    return f"{balanced:.2f} | {auc:.2f} ({low:.2f}–{high:.2f}) | {alarms:.2f}"


def run(spec: str, examples: list[Example], fitting: list[Example]) -> tuple[list[Scored], float]:
    """The scores, and the sentences a second."""
    if spec == "overlap":
        return timed(partial(score_overlap, fitting=fitting), examples)
    if spec not in ("local", "local-no-nli"):
        return timed(partial(score, load_detector(spec)), examples)
    # The models are slow, so they are timed on a sample and then scored with what is remembered.
    fresh = LocalDetector(load_embedder(), load_nli() if spec == "local" else None)
    _, speed = timed(partial(score, fresh), sample(examples, TIMED_TURNS))
    nli = RememberingNli(NLI_CACHE) if spec == "local" else None
    return score(LocalDetector(EMBEDDER, nli), examples), speed


def timed(
    work: Callable[[list[Example]], list[Scored]], examples: list[Example]
) -> tuple[list[Scored], float]:
    began = time.perf_counter()
    scored = work(examples)
    return scored, sum(len(example.cases) for example in examples) / (time.perf_counter() - began)


def sample(examples: list[Example], count: int | None) -> list[Example]:
    return random.Random(0).sample(examples, min(count, len(examples))) if count else examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--detector", action="append")
    parser.add_argument("--set", action="append", help="only this set")
    parser.add_argument("--turns", type=int, help="a random sample of this many from each set")
    options = parser.parse_args()
    fitting = load_sets(options.data, fitting=True)
    print("| Set | Detector | Turns judged | Balanced accuracy | AUC | FPR | Sentences a second |")
    print("|---|---|---|---|---|---|---|")
    for name, every in load_sets(options.data, fitting=False).items():
        for spec in options.detector or DEFAULTS:
            examples = sample(every, options.turns)
            unfit = spec == "overlap" and not any(each.hallucination for each in fitting[name])
            if unfit or name not in (options.set or [name]):
                continue
            scored, speed = run(spec, examples, fitting[name])
            count = f"{len(scored)} of {len(examples)}"
            print(f"| {name} | {spec} | {count} | {figures(scored)} | {speed:,.1f} |", flush=True)
            # In BEGIN the model that wrote a turn largely predicts its label.
            for model in sorted({each.example.agent for each in scored}) if name == "BEGIN" else []:
                part = [each for each in scored if each.example.agent == model]
                print(f"| {name}, {model} | {spec} | {len(part)} | {figures(part)} | |")


if __name__ == "__main__":
    main()
