"""What all the methods share: settings, checkpoints, the curve and the finished folder."""

import hashlib
import json
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, TrainerCallback

from grounding.models.revisions import REVISIONS
from grounding.trained.card import Card
from training.trainers.plan import CannotTrain, Plan, Workplace

MAX_POINTS = 200
MAX_VALIDATION_ROWS = 2_000
CURVES = ("loss", "eval_loss", "reward")

Report = Callable[[int, int], None]
"""Told the steps done, and the steps in all."""


def settings(plan: Plan, place: Workplace, learning_rate: float) -> dict[str, Any]:
    on_cpu = not torch.accelerator.is_available()
    return {
        "output_dir": str(place.checkpoints),
        "num_train_epochs": plan.epochs,
        "max_steps": plan.steps or -1,
        "per_device_train_batch_size": plan.batch_size,
        "per_device_eval_batch_size": plan.batch_size,
        "learning_rate": plan.learning_rate or learning_rate,
        "warmup_steps": 0.1,
        "logging_steps": 1,
        "save_steps": plan.checkpoint_every,
        "save_total_limit": 2,
        "seed": plan.seed,
        "use_cpu": on_cpu,
        "bf16": has_bf16(),
        "activation_checkpointing": not on_cpu,
        "disable_tqdm": True,
        "report_to": "none",
    }


def has_bf16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported()


def load(loader: Any, name: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(name, revision=REVISIONS.get(name), **options)
    except Exception as error:  # The hub, transformers and safetensors share no narrower class.
        raise CannotTrain(f"The model {name!r} could not be loaded: {error}") from error


class Watcher(TrainerCallback):
    def __init__(self, place: Workplace, report: Report) -> None:
        self.place, self.report = place, report

    def on_log(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            draft = self.place.curve.with_suffix(".draft")
            draft.write_text(json.dumps(_curve(state.log_history, state.max_steps)))
            draft.replace(self.place.curve)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.report(state.global_step, state.max_steps)


def _curve(history: list[dict[str, float]], steps: int) -> list[dict[str, float]]:
    every = math.ceil(steps / MAX_POINTS) or 1
    points = []
    for entry in history:
        values = {name: entry[name] for name in CURVES if math.isfinite(entry.get(name, math.nan))}
        if values and (entry["step"] % every == 0 or "eval_loss" in values):
            points.append({"step": entry["step"], "steps": steps} | values)
    return points


def fit(trainer: Any, plan: Plan, place: Workplace, report: Report) -> None:
    """Goes on from the last whole checkpoint. With no epochs, the model stays as it came."""
    if plan.epochs or plan.steps:
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(Watcher(place, report))
        # The state is the last file of a checkpoint to be written.
        whole = [state.parent for state in place.checkpoints.glob("*/trainer_state.json")]
        last = max(whole, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
        trainer.train(resume_from_checkpoint=last and str(last))
    trainer.save_model(str(place.result))


def finish(plan: Plan, folder: Path, **fields: Any) -> None:
    """Names the detector for its weights and its input, so that equal names mean equal verdicts."""
    digest = hashlib.sha256(json.dumps([plan.model, fields]).encode())
    for weights in sorted(folder.glob("*.safetensors")):
        with weights.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    name = f"{plan.method}@{digest.hexdigest()[:8]}"
    Card(name=name, method=plan.method, base_model=plan.model, **fields).write(folder)


def quieten() -> None:
    from datasets import disable_progress_bars
    from transformers.utils.logging import disable_progress_bar

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    disable_progress_bar()
    disable_progress_bars()
