"""What a run is asked to do, and the files through which it reports."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from grounding.judge import INSTRUCTIONS
from grounding.trained.card import CROSS_ENCODER
from training.datasets.recipe import Format, Split

SMALL_CROSS_ENCODER = "cross-encoder/nli-deberta-v3-small"
FALSE_ALARMS = 0.075
"""The most clean turns to flag. It leaves room for chance, so new turns stay under a tenth."""


class LocalPlan(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    method: Literal["local"] = "local"
    false_alarms: float = Field(FALSE_ALARMS, ge=0, le=1)


class AlignPlan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method: Literal["llm"] = "llm"
    instructions: str = Field(INSTRUCTIONS, min_length=1)
    turns: int = Field(60, ge=6, le=1_000)
    budget: int | None = Field(None, ge=0)


class CannotTrain(Exception):
    """The message tells the user what to change."""


class Method(StrEnum):
    CROSS_ENCODER = CROSS_ENCODER
    SFT = "sft"
    DPO = "dpo"
    KTO = "kto"
    GRPO = "grpo"

    @property
    def dataset_format(self) -> Format:
        return Format.RAW if self == Method.CROSS_ENCODER else Format(self)


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    method: Method
    model: str = Field(min_length=1)
    """A name on Hugging Face, or a folder."""
    epochs: float = Field(1, ge=0)
    steps: int | None = Field(None, ge=1)
    batch_size: int = Field(8, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    lora_rank: int = Field(16, ge=1)
    checkpoint_every: int = Field(50, ge=1)
    processes: int | None = Field(None, ge=1)
    seed: int = Field(0, ge=0, lt=2**32)


@dataclass(frozen=True)
class Workplace:
    """A run's folder while it trains. All its processes share it."""

    root: Path

    @property
    def plan(self) -> Path:
        return self.root / "plan.json"

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    @property
    def result(self) -> Path:
        return self.root / "result"

    @property
    def curve(self) -> Path:
        return self.root / "curve.json"

    def points(self) -> list[dict[str, float]]:
        return json.loads(self.curve.read_bytes()) if self.curve.exists() else []


def read_rows(data: Path, split: Split) -> list[dict[str, Any]]:
    with (data / split.file).open("rb") as lines:
        return [json.loads(line) for line in lines]
