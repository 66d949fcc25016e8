"""Fits the weights of `local`, and writes them to grounding/local/weights.json.

    python -m benchmarks.fit_local DATA

People label turns, so a turn's severity is that of its worst sentence. Each set counts the same,
and so does each class within a set. The loss is the log loss, plus a ranking loss within each set.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.detector_sets import NLI_CACHE, RememberingNli, load_sets
from grounding.local.signals import Reader, Reading
from grounding.local.weights import WEIGHTS_FILE, Cause, Weights
from grounding.models.embeddings import load_embedder

Turns = list[tuple[bool, list[Reading]]]

WORDING = ["new_wording", "new_wording_in_turn"]
LOWERING = ["traced", "procedure", "tentative", "only_talk"]
"""These may only lower the severity, and all others may only raise it."""
NLI = ["contradiction", "not_entailed"]
EMBEDDINGS = ["ungrounded", "attribute", "added_attribute"]
SIGNALS = {
    Cause.UNSUPPORTED: [*WORDING, "ungrounded", "new_name", *LOWERING],
    Cause.CONTRADICTED: [*NLI, "new_negation", "new_name", *LOWERING],
    Cause.INVENTED: ["attribute", "added_attribute", "citation"],
}
VARIANTS = {"all": [], "no-nli": NLI, "words": NLI + EMBEDDINGS}
RANKING, SHRINKAGE = 2.0, 2e-5


def fit(sets: dict[str, Turns], left_out: list[str]) -> Weights:
    names = {cause: ["bias", *(s for s in SIGNALS[cause] if s not in left_out)] for cause in Cause}
    turns = [(name, *turn) for name, each in sets.items() for turn in each]
    sentences = [(place, reading) for place, turn in enumerate(turns) for reading in turn[2]]
    owners = np.array([place for place, _ in sentences])
    asserting = np.array([bool(reading.claim) for _, reading in sentences])
    floors = np.array([r.facts.severity * r.facts.hallucination for _, r in sentences])
    given = [{"bias": 1, **reading.signals} for _, reading in sentences]
    tables = [np.array([[g.get(n, 0) for n in names[c]] for g in given], float) for c in Cause]
    false = np.array([turn[1] for turn in turns])
    members = [np.array([turn[0] == name for turn in turns]) for name in sets]
    flat = [name for cause in Cause for name in names[cause]]
    cuts = np.cumsum([len(names[cause]) for cause in Cause])[:-1]
    is_weight = np.array([name != "bias" for name in flat])

    def loss(weights: NDArray) -> float:
        causes = [expit(t @ w) for t, w in zip(tables, np.split(weights, cuts), strict=True)]
        combined = np.maximum(1 - np.prod(1 - np.array(causes), axis=0), floors)
        worst = np.zeros(len(turns))
        np.maximum.at(worst, owners, combined * asserting)
        odds = logit(worst.clip(1e-5, 1 - 1e-5))
        losses = (_set_loss(odds[member & false], odds[member & ~false]) for member in members)
        return sum(losses) / len(sets) + SHRINKAGE * (weights[is_weight] ** 2).sum()

    start = [-4.0 if name == "bias" else -1.0 if name in LOWERING else 2.0 for name in flat]
    bounds = [(-20, 0) if value < 0 else (0, 20) for value in start]
    best = minimize(loss, start, bounds=bounds, method="L-BFGS-B").x
    return {
        cause: dict(zip(names[cause], weights.round(2).tolist(), strict=True))
        for cause, weights in zip(Cause, np.split(best, cuts), strict=True)
    }


def _set_loss(false: NDArray, clean: NDArray) -> float:
    loss = np.logaddexp(0, clean).mean() / 2
    if len(false):
        loss += np.logaddexp(0, -false).mean() / 2
        loss += RANKING * expit(3 * (clean[None, :] - false[:, None])).mean()
    return float(loss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    reader = Reader(load_embedder(), RememberingNli(NLI_CACHE))
    sets = {}
    for name, examples in load_sets(parser.parse_args().data, fitting=True).items():
        readings = iter(reader.read([case for example in examples for case in example.cases]))
        sets[name] = [(e.hallucination, [next(readings) for _ in e.cases]) for e in examples]
    fitted = {variant: fit(sets, left_out) for variant, left_out in VARIANTS.items()}
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
