"""What the audit reports."""

import hashlib
import json
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knowledge.audit.statements import Statement

MAX_QUESTION_LENGTH = 300


class FindingKind(StrEnum):
    CONTRADICTION = "contradiction"
    MALFORMED = "malformed"
    GAP = "gap"


class Level(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"

    @property
    def rank(self) -> int:
        return list(Level).index(self)


@dataclass(frozen=True)
class Quote:
    document: str
    text: str
    line: int
    """Counted in the content from 1; the title is line 0."""
    context: str
    value: str
    """The part at fault, or the side that the quote takes."""
    side: int = 0
    """Quotes that agree with each other share a side."""

    @classmethod
    def of(cls, statement: "Statement", value: str, side: int = 0) -> "Quote":
        context = " › ".join(statement.context)
        return cls(statement.document, statement.quote, statement.line, context, value, side)


@dataclass(frozen=True)
class Question:
    """Something that a caller asked, or is expected to ask."""

    text: str
    call: int | None = None
    made_up: int | None = None
    """The turn in which the agent answered it with a hallucination."""


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    level: Level
    explanation: str
    quotes: tuple[Quote, ...] = ()
    questions: tuple[Question, ...] = ()
    turns: tuple[int, ...] = ()
    """The hallucinations that touch it."""

    @property
    def fingerprint(self) -> str:
        """The same until a quoted text changes, wherever in its document that text moves."""
        quoted = sorted({(quote.document, quote.text, quote.value) for quote in self.quotes})
        return hashlib.sha256(json.dumps([self.kind, quoted]).encode()).hexdigest()

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "level": self.level,
            "explanation": self.explanation,
            "quotes": [vars(quote) for quote in self.quotes],
            "questions": [question.text for question in self.questions],
            "hallucinations": len(self.turns),
        }
