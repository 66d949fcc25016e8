"""A small model that reads the evidence and the sentence together, and gives one score."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from grounding.detector import Case, Judgement, NotJudged
from grounding.fields import storable
from grounding.judge.context_window import GAP, excerpt
from grounding.schema import Role
from grounding.trained.card import Card

MAX_TOKENS = 384
EVIDENCE_CHARACTERS = 1_000
BATCH_SIZE = 8

Pair = tuple[str, str]


def pair_of(case: Case) -> Pair:
    """What bears most on the sentence, and the sentence. The agent's own words are no evidence."""
    context = case.context
    sources = [
        context.prompt,
        json.dumps(context.variables, ensure_ascii=False, sort_keys=True) * bool(context.variables),
        *(turn.text for turn in context.turns if turn.role != Role.AGENT),
        *context.passages,
    ]
    evidence = excerpt("\n".join(filter(None, sources)), case.sentence, EVIDENCE_CHARACTERS)
    return storable(evidence.replace(GAP, " ")), storable(case.sentence)


def encode(tokenizer: Any, pairs: Sequence[Pair], **options: Any) -> Any:
    evidence, sentences = map(list, zip(*pairs, strict=True))
    return tokenizer(
        evidence,
        sentences,
        truncation=True,
        max_length=MAX_TOKENS,
        split_special_tokens=True,
        **options,
    )


def odds_of_false(logits: torch.Tensor, config: Any) -> torch.Tensor:
    """Log odds. An NLI model or a reranker keeps its head, so training starts from its skill."""
    if logits.shape[1] == 1:
        return -logits[:, 0]
    labels = {label.lower(): column for column, label in config.id2label.items()}
    supported = labels.get("entailment", 0)
    others = [column for column in labels.values() if column != supported]
    return logits[:, others].logsumexp(dim=1) - logits[:, supported]


@torch.inference_mode()
def severities(model: Any, tokenizer: Any, pairs: Sequence[Pair]) -> list[float]:
    # Pairs of like length share a batch, which spares padding.
    distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
    scored: dict[Pair, float] = {}
    for start in range(0, len(distinct), BATCH_SIZE):
        batch = distinct[start : start + BATCH_SIZE]
        inputs = encode(tokenizer, batch, padding=True, return_tensors="pt").to(model.device)
        odds = odds_of_false(model(**inputs).logits.double(), model.config)
        scored.update(zip(batch, odds.sigmoid().tolist(), strict=True))
    return [scored[pair] for pair in pairs]


@dataclass
class CrossEncoder:
    name: str
    threshold: float
    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        model = AutoModelForSequenceClassification.from_pretrained(folder)
        model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        return cls(card.name, card.threshold, model, AutoTokenizer.from_pretrained(folder))

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        scores = severities(self.model, self.tokenizer, [pair_of(case) for case in cases])
        return [Judgement(score >= self.threshold, score) for score in scores]
