"""What the audit reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from knowledge.audit.statements import Statement

MAX_QUESTION_LENGTH = 300
PROMPT_ID = "(prompt)"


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
    line: int = 0
    """Counted in the content from 1; the title is line 0."""
    context: str = ""
    value: str = ""
    """The part at fault, or the side that the quote takes."""
    side: int = 0
    """Quotes that agree with each other share a side."""

    @classmethod
    def of(cls, statement: Statement, value: str, side: int = 0) -> "Quote":
        context = " › ".join(statement.context)
        return cls(statement.document, statement.quote, statement.line, context, value, side)

    @property
    def key(self) -> tuple[str, str]:
        """The same until its text changes, wherever in its document that text moves."""
        return self.document, self.text


class Mention(NamedTuple):
    """An agent's turn that a finding bears on."""

    turn: int
    call: int
    hallucination: bool
    heard: bool = True


@dataclass(frozen=True)
class Question:
    """Something that a caller asked, or is expected to ask."""

    text: str
    call: int | None = None
    made_up: int | None = None
    """The turn in which the agent answered it with a fabrication."""


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    level: Level
    explanation: str
    quotes: tuple[Quote, ...] = ()
    questions: tuple[Question, ...] = ()
    mentions: frozenset[Mention] = frozenset()
    nearest: str = ""
    """For a gap, the id of the document that comes closest to answering it."""
    by_llm: bool = False

    @property
    def sides(self) -> list[list[Quote]]:
        numbers = sorted({quote.side for quote in self.quotes})
        return [[quote for quote in self.quotes if quote.side == number] for number in numbers]

    @property
    def told(self) -> int:
        """The calls in which a caller heard one of a contradiction's sides."""
        return len({each.call for each in self.mentions if each.heard}) if self.quotes else 0

    @property
    def hallucinations(self) -> int:
        return sum(mention.hallucination for mention in self.mentions)
