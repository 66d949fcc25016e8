"""Fits `local` to labelled turns, and sets its threshold on turns that each fit did not see."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import roc_auc_score

from grounding.local.model import BIAS, RULES, TERM, Model, features
from grounding.local.signals import Reading
from training.trainers.plan import FALSE_ALARMS

Pulls = tuple[float, float]

FOLDS = 5
PULLS = [(1.0, 0.5), (4.0, 2.0), (30.0, 4.0)]
"""How hard the weights of signals and of words are drawn to their starting values."""
FREE = {BIAS: 0.01, "unshared": 0.3, "log_unshared": 0.3, "sentences": 0.3}
"""These are hardly drawn, so where nothing else helps the fit comes down to word overlap."""
MIN_OF_A_CLASS = 5


@dataclass(frozen=True)
class LabelledTurn:
    readings: Sequence[Reading]
    false: bool
    group: str
    """Turns of one group are never on both sides of a test."""
    marked: Collection[int] = ()
    """The places of its false sentences, where spans tell."""
    weight: float = 0.0
    """How many turns it stands for, or 0 outside the random sample."""


class Table:
    """A row for each sentence that claims something."""

    def __init__(self, turns: Sequence[LabelledTurn], start: Model, *, terms: bool = True) -> None:
        self.turns, self.start = turns, start
        rows, owners, marks = [], [], []
        for place, turn in enumerate(turns):
            for chunk, reading in enumerate(turn.readings):
                if reading.claim:
                    rows.append(features(reading) if terms else {BIAS: 1, **reading.signals})
                    owners.append(place)
                    marks.append(chunk in turn.marked)
        columns = DictVectorizer()
        self.matrix = columns.fit_transform([*rows, {BIAS: 1, **start.weights}])[:-1]
        self.names: list[str] = columns.feature_names_
        self.owners, self.marks = np.array(owners, int), np.array(marks, float)
        self.false = np.array([turn.false for turn in turns])
        self._sizes = np.bincount(self.owners, minlength=len(turns))
        self.claims = self._sizes > 0
        self._squares = self.matrix.power(2)
        self.prior = np.array([start.weights.get(name, 0.0) for name in self.names])

    def fit(self, counts: NDArray, pulls: Pulls) -> NDArray:
        """`counts` says how much each turn counts.

        The loss is the log loss of turns, whose odds are the sum of their sentences' odds, plus
        that of telling which sentences of a false turn are the false ones.
        """
        pull = np.array([FREE.get(name, pulls[name[0] == TERM]) for name in self.names])
        counts = counts * self.claims
        marked = self.marks / np.bincount(self.owners, self.marks, len(counts)).clip(1)[self.owners]
        marked *= counts[self.owners]
        placed = np.bincount(self.owners, marked, len(counts))

        # Signals are in every row and words in few. On one scale, the search takes far fewer steps.
        shares = counts[self.owners] / self._sizes[self.owners]
        scale = (pull + self._squares.T @ shares / 50) ** -0.5

        def loss(steps: NDArray) -> tuple[float, NDArray]:
            drift = steps * scale
            rows, turns = self._log_odds(self.prior + drift)
            value = counts @ (np.logaddexp(0, turns) - self.false * turns)
            value += placed @ turns - marked @ rows + pull @ drift**2 / 2
            by_turn = counts * (expit(turns) - self.false) + placed
            by_row = by_turn[self.owners] * np.exp(rows - turns[self.owners]) - marked
            return value, (self.matrix.T @ by_row + pull * drift) * scale

        best = minimize(loss, 0 * scale, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
        return self.prior + best.x * scale

    def chances(self, weights: NDArray) -> NDArray:
        return expit(self._log_odds(weights)[1]) * self.claims

    def unseen_chances(self, pulls: Pulls, share: float = 1.0) -> NDArray:
        """Each turn's, from a fit on the other groups, or on a random share of their turns."""
        used = np.random.default_rng(0).permutation(len(self.turns)) < share * len(self.turns)
        groups = sorted({turn.group for turn in self.turns}, key=lot)
        fold_of = {group: place % FOLDS for place, group in enumerate(groups)}
        folds = np.array([fold_of[turn.group] for turn in self.turns])
        found = np.zeros(len(folds))
        for fold in set(fold_of.values()):
            weights = self.fit(used & (folds != fold), pulls)
            found[folds == fold] = self.chances(weights)[folds == fold]
        return found

    def fires(self, *rules: str) -> NDArray:
        return np.array(
            [
                any(each.signals.get(rule) for each in turn.readings for rule in rules)
                for turn in self.turns
            ]
        )

    def named(self, weights: NDArray) -> dict[str, float]:
        rounded = zip(self.names, weights.round(3).tolist(), strict=True)
        return {name: weight for name, weight in rounded if weight}

    def _log_odds(self, weights: NDArray) -> tuple[NDArray, NDArray]:
        rows = (self.matrix @ weights).clip(-60, 60)
        return rows, np.log(np.bincount(self.owners, np.exp(rows), len(self.false)) + 1e-30)


@dataclass(frozen=True)
class Fit:
    model: Model
    table: Table
    pulls: Pulls
    unseen: NDArray
    """Each turn's severity from a fit that left its group out."""


def fit(turns: Sequence[LabelledTurn], start: Model, false_alarms: float = FALSE_ALARMS) -> Fit:
    table, weights = Table(turns, start), sample_weights(turns)
    tried = {pulls: table.unseen_chances(pulls) for pulls in PULLS}
    pulls = max(tried, key=lambda each: roc_auc_score(table.false, tried[each]))
    unseen = tried[pulls]
    rules = _trusted_rules(table, weights, false_alarms)
    ruled = table.fires(*rules)
    threshold = best_threshold(unseen, ruled, table.false, weights, false_alarms)
    fitted = table.named(table.fit(np.ones(len(turns)), pulls))
    model = Model(threshold=threshold, rules=rules, weights=fitted)
    return Fit(model, table, pulls, np.maximum(unseen, threshold * ruled))


def report_on(fitted: Fit) -> dict[str, Any]:
    """Every figure is from turns that the fit which scored them did not see."""
    table, turns = fitted.table, fitted.table.turns
    false, weights = table.false, sample_weights(turns)
    flagged = fitted.unseen >= fitted.model.threshold
    floor = fitted.model.threshold * table.fires(*fitted.model.rules)
    most = len(turns) * (1 - 1 / FOLDS)

    def auc(scores: NDArray) -> float:
        return round(float(roc_auc_score(false, scores, sample_weight=weights)), 3)

    def point(share: float) -> tuple[int, float]:
        chances = table.unseen_chances(fitted.pulls, share) if share else table.chances(table.prior)
        return round(share * most), auc(np.maximum(chances, floor))

    overlap = [max(each.signals.get("unshared", 0) for each in turn.readings) for turn in turns]
    return {
        "labels": len(turns),
        "false": int(false.sum()),
        "weighted": has_sample(turns),
        "auc": auc(fitted.unseen),
        "overlap_auc": auc(np.array(overlap)),
        "recall": float(np.average(flagged[false], weights=weights[false])),
        "false_positive_rate": float(np.average(flagged[~false], weights=weights[~false])),
        "curve": [*map(point, (0, 1 / 8, 1 / 4, 1 / 2)), (round(most), auc(fitted.unseen))],
    }


def has_sample(turns: Sequence[LabelledTurn]) -> bool:
    sampled = [turn.false for turn in turns if turn.weight]
    return min(sampled.count(True), sampled.count(False)) >= MIN_OF_A_CLASS


def sample_weights(turns: Sequence[LabelledTurn]) -> NDArray:
    """Those of the random sample. With too little of one, every label counts the same."""
    return np.array([turn.weight for turn in turns]) if has_sample(turns) else np.ones(len(turns))


def _trusted_rules(table: Table, weights: NDArray, false_alarms: float) -> tuple[str, ...]:
    """A rule stands until reviews show it mostly wrong, or it takes half of the false alarms."""
    clean = ~table.false

    def stands(fired: NDArray) -> bool:
        mostly_wrong = (fired & clean).sum() > (fired & ~clean).sum() + 2
        return not mostly_wrong and weights @ (fired & clean) <= false_alarms / 2 * (
            weights @ clean
        )

    return tuple(rule for rule in RULES if stands(table.fires(rule)))


def best_threshold(
    chances: NDArray, ruled: NDArray, false: NDArray, weights: NDArray, false_alarms: float
) -> float:
    """The one with the best F1, of those that flag at most `false_alarms` of the clean turns."""
    values, ranks = np.unique(np.where(ruled, 2.0, chances), return_inverse=True)
    hits, alarms = (
        np.append(np.cumsum(np.bincount(ranks, weights * side)[::-1])[::-1], 0)
        for side in (false, ~false)
    )
    f1 = 2 * hits / (hits + alarms + hits[0])
    best = int(np.argmax(np.where(alarms <= false_alarms * alarms[0], f1, -1)))
    edges = np.concatenate([[0], values.clip(max=1), [1]])
    return max(round(float(edges[best] + edges[best + 1]) / 2, 6), 1e-6)


def lot(group: str) -> int:
    return crc32(group.encode(errors="replace"))
