"""The one interface that every detector has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from grounding.schema import Claim, Turn, Type, is_flag


@dataclass(frozen=True)
class Context:
    """All that the agent could see when it began its turn."""

    started_at: datetime
    prompt: str = ""
    variables: Mapping[str, Any] = field(default_factory=dict)
    turns: Sequence[Turn] = ()
    passages: Sequence[str] = ()
    """The closest passages of the knowledge base, as they stood at the time of the call."""


@dataclass(frozen=True)
class Case:
    """One sentence to judge. The sentences of one turn share one `Context` object."""

    context: Context
    sentence: str
    lead_in: str = ""
    """What the agent has said in this turn before the sentence."""


@dataclass(frozen=True)
class Judgement:
    hallucination: bool
    severity: float
    """From 0 to 1, and given for clean sentences too, so that they can be ranked."""
    span: str = ""
    type: Type | None = None
    claim: Claim | None = None
    reason: str = ""

    def is_flag(self, threshold: float) -> bool:
        return is_flag(self.hallucination, self.severity, threshold)


@dataclass(frozen=True)
class NotJudged:
    """The detector could not tell. That is no flag, and no sign that the sentence is true."""

    reason: str


class OtherLanguage(NotJudged):
    """Nothing failed, and asking again will not help: the detector does not read this language."""


class UnknownDetector(ValueError):
    """A name is neither one of our detectors nor a trained model's folder."""


class Detector(Protocol):
    @property
    def name(self) -> str:
        """A name with a version, such as `facts@2`."""

    @property
    def threshold(self) -> float:
        """The severity from which a hallucination counts as a flag."""

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        """One answer for each case, in order. A failure is a `NotJudged`, not an exception."""
