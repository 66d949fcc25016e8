"""Fits the weights of the audit's signals, and writes them to knowledge/audit/weights.json.

    python -m benchmarks.fit_audit DATA

The cases name sentences, and a sentence or a table's row may hold several values. So of the pairs
of claims that a conflict covers, only the likeliest counts. All other pairs count as no conflict.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.audit_data import (
    BANK_CONFLICTS,
    CASES,
    FITTED,
    FITTED_PLANTS,
    names_both,
    plant,
    read_bank,
    read_rows,
    read_trade,
)
from detection_logs.documents.article import Article
from knowledge.audit.claims import Claim
from knowledge.audit.comparison import Comparison
from knowledge.audit.contradictions import WEIGHTS_FILE
from knowledge.audit.memory import Memory
from knowledge.audit.statements import read_statements
from knowledge.audit.subjects import Subjects

Example = tuple[str, dict[str, float]]
"""The conflict that a pair belongs to, or nothing, and its signals."""
RAISING = ("cosine", "shared_words", "own_title")
SHRINKAGE = 0.05


def examples(
    articles: Sequence[Article], conflict_of: Callable[[Claim, Claim], str | None], memory: Memory
) -> Iterator[Example]:
    statements = [statement for article in articles for statement in read_statements(article)]
    comparison = Comparison(statements, Subjects(statements), memory)
    for pair in comparison.disagreements():
        if (conflict := conflict_of(*pair)) is not None:
            yield conflict, comparison.signals(*pair)


def listed_conflict(conflicts: list[list[str]], one: Claim, other: Claim) -> str:
    quotes = one.statement.quote, other.statement.quote
    return next((str(each) for each in conflicts if names_both(quotes, each)), "")


def planted_conflict(plants: dict[str, dict[str, str]], one: Claim, other: Claim) -> str | None:
    """None for the bank's own conflicts, and for a plant against some other statement."""
    for planted, original in ((one, other), (other, one)):
        if row := plants.get(planted.statement.quote):
            there = original.statement.document.startswith(row["against"].rsplit("_", 1)[0])
            meant = row["value"] in original.statement.quote or planted.value.word
            return row["text"] if there and meant else None
    quotes = one.statement.quote, other.statement.quote
    return None if any(names_both(quotes, real) for real in BANK_CONFLICTS.values()) else ""


def fit(found: list[Example]) -> dict[str, float]:
    names = ["bias", *found[0][1]]
    table = np.array([[1, *signals.values()] for _, signals in found], float)
    conflicts, groups = np.unique([conflict for conflict, _ in found], return_inverse=True)
    real = conflicts[groups] != ""

    def loss(weights: NDArray) -> float:
        odds, likeliest = table @ weights, np.full(len(conflicts), -np.inf)
        np.maximum.at(likeliest, groups[real], odds[real])
        wrong = np.logaddexp(0, odds[~real]).sum() + np.logaddexp(0, -likeliest[1:]).sum()
        return wrong + SHRINKAGE * (weights[1:] ** 2).sum()

    start = [4.0 if name in RAISING else -4.0 if name == "bias" else -1.0 for name in names]
    bounds = [(-20, 20), *((0, 20) if value > 0 else (-20, 0) for value in start[1:])]
    best = minimize(loss, start, bounds=bounds, method="L-BFGS-B").x
    return dict(zip(names, best.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--memory", type=Path, help="a file that keeps embeddings between runs")
    options = parser.parse_args()
    memory = Memory(options.memory)
    plants = [row for name in FITTED_PLANTS for row in read_rows(CASES / f"{name}.jsonl")]
    planted = partial(planted_conflict, {row["text"]: row for row in plants})
    found = list(examples(plant(read_bank(options.data), plants), planted, memory))
    for articles, conflicts in map(read_trade, FITTED):
        found += examples(articles, partial(listed_conflict, conflicts), memory)
    WEIGHTS_FILE.write_text(json.dumps(fit(found), indent=2) + "\n")


if __name__ == "__main__":
    main()
