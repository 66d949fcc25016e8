"""Natural-language inference: does one text follow from another, or contradict it?"""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from grounding.fields import storable
from grounding.models.embeddings import ModelUnavailable
from grounding.models.revisions import REVISIONS

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MAX_TOKENS = 384
MAX_CHARACTERS = MAX_TOKENS * 16
BATCH_SIZE = 16


class Inference(NamedTuple):
    """Three probabilities that sum to one."""

    contradiction: float
    entailment: float
    neutral: float


class Nli:
    def __init__(self, model: str) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        revision = REVISIONS.get(model)
        self._tokenizer = AutoTokenizer.from_pretrained(model, revision=revision)
        # Half precision is over twice as fast where the processor has it, and far slower elsewhere.
        has_bf16 = torch.cpu.get_capabilities().get("avx512_bf16")
        dtype = torch.bfloat16 if has_bf16 else torch.float32
        self._model = AutoModelForSequenceClassification.from_pretrained(
            model, dtype=dtype, revision=revision
        )
        columns = {label.lower(): column for column, label in self._model.config.id2label.items()}
        self._columns = [columns[label] for label in Inference._fields]

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """One inference for each (premise, hypothesis), in order. Long pairs are cut."""
        # Pairs of like length share a batch, which spares padding.
        distinct = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
        scored: dict[tuple[str, str], Inference] = {}
        for start in range(0, len(distinct), BATCH_SIZE):
            batch = distinct[start : start + BATCH_SIZE]
            scored.update(zip(batch, self._score_batch(batch), strict=True))
        return [scored[pair] for pair in pairs]

    def _score_batch(self, pairs: list[tuple[str, str]]) -> list[Inference]:
        import torch

        inputs = self._tokenizer(
            [storable(premise[:MAX_CHARACTERS]) for premise, _ in pairs],
            [storable(hypothesis[:MAX_CHARACTERS]) for _, hypothesis in pairs],
            padding=True,
            truncation=True,
            max_length=MAX_TOKENS,
            return_tensors="pt",
        )
        with torch.inference_mode():
            probabilities = self._model(**inputs).logits.float().softmax(dim=1)
        return [Inference(*row) for row in probabilities[:, self._columns].tolist()]


def nli_model() -> str:
    return os.environ.get("MISSPOKE_NLI_MODEL") or DEFAULT_MODEL


def load_nli() -> Nli | None:
    """None without the `models` extra."""
    if not (find_spec("torch") and find_spec("transformers")):
        return None
    return _load(nli_model())


@cache
def _load(model: str) -> Nli:
    try:
        return Nli(model)
    except Exception as error:  # The hub, transformers and safetensors share no narrower class.
        raise ModelUnavailable(
            f"The NLI model {model!r} could not be loaded: {error}. Set MISSPOKE_NLI_MODEL to the "
            "Hugging Face name or the folder of a model whose labels are contradiction, "
            "entailment and neutral."
        ) from error
