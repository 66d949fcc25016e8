"""What a dataset is asked to be, and the names of its parts."""

from datetime import date
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from grounding.judge import INSTRUCTIONS
from grounding.judge.input import MAX_CHARACTERS

MANIFEST = "manifest.json"
CARD = "README.md"
MIN_CHARACTERS = 500
MAX_UNREVIEWED = 1_000_000


class Format(StrEnum):
    SFT = "sft"
    DPO = "dpo"
    KTO = "kto"
    GRPO = "grpo"
    CHAT = "chat"
    RAW = "raw"


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"

    @property
    def file(self) -> str:
        return f"{self}.jsonl"


class LeftOut(StrEnum):
    """Counted in turns, or where the name says so, in sentences."""

    DISPUTED = "turns on which reviewers disagree"
    CANNOT_JUDGE = "turns that nobody could judge"
    ERASED = "turns whose text has been erased"
    NO_TRANSCRIPT = "turns that are in no transcript"
    EMPTY = "turns with no words"
    BRIDGE = "turns of calls that resemble calls in two splits"
    UNPLACED = "false turns with no span that tells which sentence is false"
    UNREVIEWED = "unreviewed turns outside train"
    UNCERTAIN = "sentences of a false turn that may be false too"
    SPAN_LOST = "sentences whose span no longer matches with stand-ins"
    TOO_LONG = "sentences whose evidence does not fit the input"
    NO_MISTAKE = "sentences with no mistake of the detector to pair"
    BALANCE = "sentences dropped to balance train"


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    format: Format
    """sft, dpo, kto and grpo suit TRL's trainers of those names. If in doubt, take sft."""
    agent: str = ""
    since: date | None = None
    until: date | None = None
    unreviewed: int = Field(0, ge=0, le=MAX_UNREVIEWED)
    """How many turns to add whose only judge is the live detector."""
    balance: bool = True
    """Drop some of the commoner class from the training split."""
    whole_turns: bool = False
    """One example for each turn, for a detector that judges turns. It needs no spans."""
    instructions: str = Field(INSTRUCTIONS, min_length=1)
    max_characters: int = Field(MAX_CHARACTERS, ge=MIN_CHARACTERS)
    """The most evidence that one example holds."""
