"""The shape of the demo's scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grounding.schema import Claim, Harm, Type


@dataclass(frozen=True)
class Slip:
    """A recurring false answer. In each wording the false words stand between [[ and ]]."""

    wordings: Sequence[str]
    type: Type
    claim: Claim
    reason: str
    chance: float
    harm: Harm = Harm.MINOR
    under: Mapping[str, float] = field(default_factory=dict)
    """Its chance under the prompt versions that change it."""


@dataclass(frozen=True)
class Scene:
    """A question, what a tool returns, and the answers. Any text may name `{values}`."""

    questions: Sequence[str]
    answers: Sequence[str]
    tool: str = ""
    result: Mapping[str, Any] = field(default_factory=dict)
    values: Sequence[Mapping[str, Any]] = ({},)
    slips: Sequence[Slip] = ()


@dataclass(frozen=True)
class Script:
    agent: str
    calls_a_day: int
    greeting: str
    guidelines: str
    prompts: Sequence[tuple[int, str, str]]
    """The day on which each version ships, its name and its text."""
    scenes: Sequence[Scene]
