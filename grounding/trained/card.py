"""What a trained detector's folder says of itself."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from grounding.detector import UnknownDetector
from grounding.fields import Name, Share
from grounding.judge.input import MAX_CHARACTERS

FILE = "detector.json"
CROSS_ENCODER, LOCAL, LLM = "cross-encoder", "local", "llm"


class Card(BaseModel):
    format: Literal[1] = 1
    name: Name
    method: str
    base_model: str
    threshold: Share = 0.5
    describes: bool = True
    """Whether it was taught any span, type or claim."""
    instructions: str = ""
    max_characters: int = MAX_CHARACTERS
    """With `instructions`, how its dataset was rendered, and so how its input is."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except (OSError, ValidationError) as error:
            raise UnknownDetector(
                f"{folder} is not the folder of a finished `misspoke train`: {error}"
            ) from error

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(self.model_dump_json(indent=2), encoding="utf-8")
