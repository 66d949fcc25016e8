"""Reviewed turns that an aligned judge is shown when they resemble the turn at hand."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from grounding.text.words import relevance

FILE = "examples.json"
SHOWN = 4


class ReviewedExample(BaseModel):
    call: str
    """It is removed when this call is erased."""
    evidence: str
    said: str
    ruling: str

    def __str__(self) -> str:
        return f"Evidence: {self.evidence}\nThe agent said: {self.said}\nReviewers: {self.ruling}"


EXAMPLES = TypeAdapter(list[ReviewedExample])


def read_examples(folder: Path) -> list[ReviewedExample]:
    return EXAMPLES.validate_json((folder / FILE).read_bytes())


def write_examples(folder: Path, examples: Sequence[ReviewedExample]) -> None:
    draft = folder / f"{FILE}.draft"
    draft.write_bytes(EXAMPLES.dump_json(list(examples), indent=1))
    draft.replace(folder / FILE)


def closest(examples: Sequence[ReviewedExample], said: str, call: str) -> list[ReviewedExample]:
    """Never from the same call, and no two alike."""
    others = list({(e.said, e.ruling): e for e in examples if e.call != call}.values())
    scored = zip(relevance(said, [each.said for each in others]), others, strict=True)
    return [each for score, each in sorted(scored, key=lambda pair: -pair[0])[:SHOWN] if score]
