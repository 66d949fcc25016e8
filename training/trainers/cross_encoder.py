"""Fine-tunes a cross-encoder on a `raw` dataset, and sets its threshold on `validation`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
)

from grounding.trained.cross_encoder import encode, odds_of_false, pair_of, severities
from training.datasets.formats import case_of
from training.datasets.recipe import Split
from training.rewards import FALSE_ALARM_COST, MISS_COST
from training.trainers import common
from training.trainers.plan import Plan, Workplace, read_rows

LEARNING_RATE = 3e-5


def train(plan: Plan, data: Path, place: Workplace, report: common.Report) -> None:
    tokenizer = common.load(AutoTokenizer, plan.model)
    model = common.load(AutoModelForSequenceClassification, plan.model, dtype=torch.float32)
    # Most of a small model is its vocabulary, of which a few thousand examples touch little.
    model.get_input_embeddings().requires_grad_(False)

    def loss(outputs: Any, labels: torch.Tensor, **_: Any) -> torch.Tensor:
        odds = odds_of_false(outputs.logits, model.config)
        return torch.nn.functional.binary_cross_entropy_with_logits(odds, labels.to(odds.dtype))

    rows = read_rows(data, Split.TRAIN)
    inputs = encode(tokenizer, [pair_of(case_of(row)) for row in rows])
    trainer = Trainer(
        model,
        TrainingArguments(
            **common.settings(plan, place, LEARNING_RATE),
            train_sampling_strategy="group_by_length",
        ),
        train_dataset=Dataset.from_dict(
            {**inputs, "labels": [int(row["hallucination"]) for row in rows]}
        ),
        processing_class=tokenizer,
        compute_loss_func=loss,
    )
    common.fit(trainer, plan, place, report)
    if trainer.is_world_process_zero():
        rows = read_rows(data, Split.VALIDATION)[: common.MAX_VALIDATION_ROWS]
        scores = severities(model.eval(), tokenizer, [pair_of(case_of(row)) for row in rows])
        common.finish(plan, place.result, threshold=cheapest_threshold(scores, rows))


def cheapest_threshold(scores: Sequence[float], rows: Sequence[dict[str, Any]]) -> float:
    """Training saw even classes. The sampling weights bring back those of production."""
    false = np.array([row["hallucination"] for row in rows], bool)
    weights = np.array([row["weight"] for row in rows], float)
    if not (weights[false].any() and weights[~false].any()):
        weights = np.ones(len(rows))
    if false.all() or not false.any():
        return 0.5
    values, ranks = np.unique(scores, return_inverse=True)
    gains = np.bincount(ranks, weights * np.where(false, -MISS_COST, FALSE_ALARM_COST))
    # Each cut stops flagging one more value.
    cuts = (values + np.append(values[1:], 1)) / 2
    return float(cuts[np.argmax(np.cumsum(gains))])
