"""SFT, DPO, KTO and GRPO through TRL, on a LoRA adapter."""

import json
from pathlib import Path
from typing import Any

import torch
import trl
from datasets import Dataset
from peft import AutoPeftModelForCausalLM, LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer

from grounding.trained.language_model import MAX_ANSWER_TOKENS, window_of
from training.datasets.recipe import MANIFEST, Split
from training.rewards import REWARDS
from training.trainers import common
from training.trainers.plan import CannotTrain, Method, Plan, Workplace, read_rows

LEARNING_RATES = {Method.SFT: 2e-4, Method.DPO: 2e-5, Method.KTO: 2e-5, Method.GRPO: 2e-5}
GENERATIONS = 4
REPLIES = ("completion", "chosen", "rejected")
PLAIN_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:\n{{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '\n\n' }}{% endfor %}"
    "{% if add_generation_prompt %}assistant:\n{% endif %}"
)
"""For a base model that has no chat template."""


def train(plan: Plan, data: Path, place: Workplace, report: common.Report) -> None:
    trainer = make_trainer(plan, data, place)
    common.fit(trainer, plan, place, report)
    if trainer.is_world_process_zero():
        manifest = json.loads((data / MANIFEST).read_bytes())
        shown = {name: manifest["recipe"][name] for name in ("instructions", "max_characters")}
        describes = manifest["splits"][Split.TRAIN]["described"] > 0
        common.finish(plan, place.result, describes=describes, **shown)


def make_trainer(plan: Plan, data: Path, place: Workplace) -> Any:
    tokenizer = common.load(AutoTokenizer, plan.model)
    tokenizer.chat_template = tokenizer.chat_template or PLAIN_TEMPLATE
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model, adapter = _model(plan)
    rows = read_rows(data, Split.TRAIN)
    _check_length(rows, tokenizer, window_of(model))
    settings = common.settings(plan, place, LEARNING_RATES[plan.method])
    if settings["use_cpu"]:
        settings["pad_to_multiple_of"] = None  # Round sizes pay only on a GPU.
    parts = {"train_dataset": Dataset.from_list(rows), "processing_class": tokenizer}
    parts["peft_config"] = adapter
    if plan.method == Method.GRPO:
        if plan.batch_size % GENERATIONS:
            raise CannotTrain(f"GRPO's batch size must be a multiple of {GENERATIONS}.")
        config = trl.GRPOConfig(
            **settings,
            num_generations=GENERATIONS,
            max_completion_length=MAX_ANSWER_TOKENS,
            scale_rewards="none",
        )
        return trl.GRPOTrainer(model, reward_funcs=REWARDS, args=config, **parts)
    if plan.method == Method.KTO:
        if plan.batch_size < 2:
            raise CannotTrain("KTO's batch size must be at least 2.")
        good = sum(row["label"] for row in rows)
        settings["undesirable_weight"] = max(1, good / max(1, len(rows) - good))
    # A tenth of the training's size keeps the checks cheaper than the training.
    checks = min(common.MAX_VALIDATION_ROWS, plan.batch_size * (plan.steps or len(rows)) // 10)
    if validation := read_rows(data, Split.VALIDATION)[:checks]:
        _check_length(validation, tokenizer, window_of(model))
        parts["eval_dataset"] = Dataset.from_list(validation)
        settings |= {"eval_strategy": "steps", "eval_steps": 0.25}
    name = plan.method.upper()
    # With its default length, TRL cuts answers and drops rows without a word.
    config = getattr(trl, f"{name}Config")(**settings, max_length=None)
    return getattr(trl, f"{name}Trainer")(model, args=config, **parts)


def _model(plan: Plan) -> tuple[Any, LoraConfig | None]:
    """A new adapter, unless the model is an earlier run's, whose adapter trains on."""
    dtype = torch.bfloat16 if common.has_bf16() else torch.float32
    if Path(plan.model, "adapter_config.json").exists():
        model = common.load(AutoPeftModelForCausalLM, plan.model, dtype=dtype, is_trainable=True)
        return model, None
    adapter = LoraConfig(
        task_type="CAUSAL_LM",
        r=plan.lora_rank,
        lora_alpha=2 * plan.lora_rank,
        target_modules="all-linear",
    )
    return common.load(AutoModelForCausalLM, plan.model, dtype=dtype), adapter


def _check_length(rows: list[dict[str, Any]], tokenizer: Any, window: float) -> None:
    def length(row: dict[str, Any]) -> int:
        prompt = tokenizer.apply_chat_template(row["prompt"], return_dict=True)["input_ids"]
        replies = [tokenizer.encode(row[name][0]["content"]) for name in REPLIES if name in row]
        return len(prompt) + max([MAX_ANSWER_TOKENS, *map(len, replies)])

    if too_long := [tokens for tokens in map(length, rows) if tokens > window]:
        raise CannotTrain(
            f"The model reads {window:,} tokens, and {len(too_long):,} rows need up to "
            f"{max(too_long):,}. Export again with a lower --max-characters."
        )
