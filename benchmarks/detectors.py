"""Scores `local` on public sets, beside word overlap.

    python -m benchmarks.detectors DATA                  the table in the docs
    python -m benchmarks.detectors DATA --ship           also writes the shipped weights
    python -m benchmarks.detectors DATA --detector NAME  any detector as it is, such as llm

"Trained" is what `misspoke train` does, on four fifths of a set's groups, scored on the rest, five
times over. "Shipped" is the fit on public sets, with this set left out.
"""

import argparse
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from benchmarks.detector_sets import Example, load_sets
from grounding import load_detector, local
from grounding.detector import Detector, Judgement
from grounding.local.model import RULES, Model
from grounding.local.signals import read_turn
from grounding.schema import Role
from training.trainers.local import FOLDS, PULLS, LabelledTurn, Table, fit
from training.trainers.plan import FALSE_ALARMS

Sets = dict[str, list[LabelledTurn]]
NOT_FITTED = "SummEdits"
"""Its false summaries have fewer new words than its true ones, which no real traffic shares."""
TURNS_A_SET = 500
FEW = 300


def overlap(example: Example) -> float:
    """The share of a turn's words that no tool result has."""
    turns = example.cases[0].context.turns if example.cases else []
    source = " ".join(turn.text for turn in turns if turn.role == Role.TOOL)
    known = set(re.findall(r"\w+", source.lower()))
    said = re.findall(r"\w+", " ".join(case.sentence for case in example.cases).lower())
    return sum(word not in known for word in said) / max(1, len(said))


def read(examples: Sequence[Example]) -> list[LabelledTurn]:
    return [LabelledTurn(read_turn(e.cases), e.false, e.group, e.marked) for e in examples]


def fit_shipped(sets: Sets) -> Model:
    """Each set counts the same, and so does each class in it. No set's words are weighed."""
    names = np.array([name for name, turns in sets.items() if name != NOT_FITTED for _ in turns])
    table = Table(
        [turn for name in dict.fromkeys(names) for turn in sets[name]], Model(), terms=False
    )
    cells = np.unique(np.char.add(names, table.false.astype(str)), return_inverse=True)[1]
    weights = table.fit(TURNS_A_SET / 2 / np.bincount(cells)[cells], PULLS[-1])
    chances = np.where(table.fires(*RULES), 1, table.chances(weights))
    clean = [chances[(names == name) & ~table.false] for name in set(names)]
    threshold = max(np.quantile(each, 1 - FALSE_ALARMS, method="higher") for each in clean)
    return Model(threshold=round(threshold, 3), weights=table.named(weights))


def scores(model: Model, turns: Sequence[LabelledTurn]) -> NDArray:
    """Each turn's severity, and whether it is flagged."""
    worst = np.array([max(model.severities(turn.readings), default=0) for turn in turns])
    return np.column_stack([worst, worst >= model.threshold])


def folds_of(turns: Sequence[LabelledTurn | Example]) -> NDArray:
    groups = sorted({turn.group for turn in turns})
    random.Random(0).shuffle(groups)
    return np.array([groups.index(turn.group) % FOLDS for turn in turns])


def trained(turns: list[LabelledTurn], start: Model, most: int | None = None) -> NDArray:
    folds, found = folds_of(turns), np.zeros((len(turns), 2))
    for fold in range(FOLDS):
        seen, unseen = (
            [turns[at] for at in np.flatnonzero(side)] for side in (folds != fold, folds == fold)
        )
        seen = random.Random(fold).sample(seen, min(most or len(seen), len(seen)))
        found[folds == fold] = scores(fit(seen, start).model, unseen)
    return found


def judged(detector: Detector, examples: Sequence[Example]) -> NDArray:
    """A sentence that was not judged counts as clean."""
    answers = iter(detector.judge([case for example in examples for case in example.cases]))
    found = np.zeros((len(examples), 2))
    for row, example in zip(found, examples, strict=True):
        for answer in [next(answers) for _ in example.cases]:
            if isinstance(answer, Judgement):
                row[:] = np.maximum(row, [answer.severity, answer.is_flag(detector.threshold)])
    return found


def auc(examples: Sequence[Example], severities: NDArray) -> str:
    """The mean over the fifths, since each has a model and a scale of its own."""
    false, folds = np.array([example.false for example in examples]), folds_of(examples)
    parts = [part for fold in range(FOLDS) if 0 < false[part := folds == fold].sum() < part.sum()]
    aucs = [roc_auc_score(false[part], severities[part]) for part in parts]
    return f"{np.mean(aucs):.3f}" if aucs else "-"


def figures(examples: Sequence[Example], found: NDArray) -> str:
    false = np.array([example.false for example in examples])
    caught = f"{found[false, 1].mean():.0%}" if false.any() else "-"
    return f"{auc(examples, found[:, 0])} | {caught} | {found[~false, 1].mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ship", action="store_true")
    parser.add_argument("--detector")
    parser.add_argument("--turns", type=int, help="with --detector: this many from each set")
    options = parser.parse_args()
    every = load_sets(options.data)
    if options.detector:
        print("| Set | Turns | AUC | Caught | False alarms |")
        for name, examples in every.items():
            some = random.Random(0).sample(examples, min(options.turns or 10**9, len(examples)))
            found = judged(load_detector(options.detector), some)
            print(f"| {name} | {len(some)} | {figures(some, found)} |")
        return
    sets = {name: read(examples) for name, examples in every.items()}
    if options.ship:
        fit_shipped(sets).write(Path(local.__file__).parent)
    rates = "Caught | False alarms"
    print(f"| Set | Turns | Overlap | Shipped | {rates} | {FEW} labels | Trained | {rates} |")
    for name, turns in sets.items():
        examples = every[name]
        start = fit_shipped({other: each for other, each in sets.items() if other != name})
        row = [name, f"{len(turns):,}", auc(examples, np.array(list(map(overlap, examples))))]
        row.append(figures(examples, scores(start, turns)))
        if any(turn.false for turn in turns):
            row.append(auc(examples, trained(turns, start, FEW)[:, 0]))
            row.append(figures(examples, trained(turns, start)))
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
