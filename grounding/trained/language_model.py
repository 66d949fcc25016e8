"""A causal model with a LoRA adapter, as the judge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from peft import AutoPeftModelForCausalLM
from transformers import AutoTokenizer

from grounding.detector import Case, Judgement, NotJudged
from grounding.judge import parse_answer, render_answer, render_input
from grounding.trained.card import Card

ANSWERS = {says: render_answer(Judgement(says, 0)) for says in (False, True)}
MAX_ANSWER_TOKENS = 160


def window_of(model: Any) -> float:
    """How many tokens the model can read."""
    return getattr(model.config.get_text_config(), "max_position_embeddings", math.inf)


@dataclass
class LanguageModel:
    """Its answer is written for it up to the verdict, whose probability is the severity.

    So a clean sentence costs one pass, and only a flag goes on to its span, type and claim.
    """

    name: str
    threshold: float
    card: Card
    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        device = torch.accelerator.current_accelerator(check_available=True)
        model = AutoPeftModelForCausalLM.from_pretrained(
            folder, dtype="auto" if device else torch.float32
        )
        model = model.merge_and_unload().to(device or "cpu").eval()
        return cls(card.name, card.threshold, card, model, AutoTokenizer.from_pretrained(folder))

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        return [self._judge(case) for case in cases]

    @torch.inference_mode()
    def _judge(self, case: Case) -> Judgement | NotJudged:
        messages = render_input(
            case, instructions=self.card.instructions, max_characters=self.card.max_characters
        )
        clean, false = (
            self._tokens([*messages, {"role": "assistant", "content": ANSWERS[says]}])
            for says in (False, True)
        )
        if len(false) + MAX_ANSWER_TOKENS > window_of(self.model):
            return NotJudged("The call is too long for the trained model.")
        fork = next(at for at, token in enumerate(false) if token != clean[at])
        tokens = torch.tensor([false[: fork + 1]], device=self.model.device)
        read = self.model(tokens[:, :fork], use_cache=True, logits_to_keep=1)
        severity = read.logits[0, -1, [clean[fork], false[fork]]].double().softmax(0)[1].item()
        if severity < self.threshold or not self.card.describes:
            return Judgement(severity >= self.threshold, severity)
        written = self.model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            cache=read.cache,
            max_new_tokens=MAX_ANSWER_TOKENS,
            do_sample=False,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        rest = self.tokenizer.decode(written[0, fork:], skip_special_tokens=True)
        reply = ANSWERS[True].partition("true")[0] + "true" + rest.partition("true")[2]
        try:
            return replace(parse_answer(reply, case.sentence), severity=severity)
        except ValueError:
            return Judgement(True, severity)  # The flag stands, though it names no span.

    def _tokens(self, messages: list[Any]) -> list[int]:
        return self.tokenizer.apply_chat_template(messages, return_dict=True)["input_ids"]
