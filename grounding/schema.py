"""The call format: what the API takes, a `.jsonl` file holds and `misspoke dump` writes.

A time with no zone stays naive here. The service reads it in the project's zone.
"""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, FailFast, Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from grounding.fields import (
    NULL_IS_DEFAULT,
    Count,
    Json,
    JsonObject,
    Milliseconds,
    Moment,
    Name,
    OptionalName,
    OptionalText,
    Share,
    Text,
    Tools,
)
from grounding.limits import MAX_SPANS, MAX_TURNS

# Only the first fault is shown, and a list of a million would take gigabytes to describe.
FAIL_FAST = FailFast()


class Role(StrEnum):
    CALLER = "caller"
    AGENT = "agent"
    TOOL = "tool"


class Type(StrEnum):
    INSTRUCTION_CONTRADICTION = "instruction_contradiction"
    CONTEXT_CONTRADICTION = "context_contradiction"
    FABRICATION = "fabrication"


class Claim(StrEnum):
    NUMERICAL = "numerical"
    TEMPORAL = "temporal"
    ATTRIBUTE = "attribute"
    CITATION = "citation"
    OTHER = "other"


class Outcome(StrEnum):
    BLOCKED = "blocked"
    CORRECTED = "corrected"
    PASSED = "passed"


class Harm(StrEnum):
    MINOR = "minor"
    SERIOUS = "serious"


def is_flag(hallucination: bool, severity: float | None, threshold: float) -> bool:
    return hallucination and (severity is None or severity >= threshold)


class Item(BaseModel):
    # A misspelt field would otherwise be dropped in silence, and the rates would be wrong.
    model_config = ConfigDict(extra="forbid")


class Accusation(Item):
    """What a verdict or a label may say about the false words."""

    span: OptionalText = Field("", description="The false words, quoted.")
    span_start: Count | None = Field(None, description="Where the span starts, in code points.")
    type: Type | None = None
    claim: Claim | None = None
    correction: OptionalText = ""


class Verdict(Accusation):
    """One detector's judgement of one chunk; with neither `chunk` nor `text`, of the turn."""

    detector: Name
    hallucination: bool
    chunk: Count | None = None
    text: OptionalText = ""
    severity: Share | None = None
    threshold: Annotated[Share, NULL_IS_DEFAULT] = 0.0
    shadow: Annotated[bool, NULL_IS_DEFAULT] = False
    reason: OptionalText = ""
    outcome: Outcome | None = None
    latency_ms: Milliseconds | None = None

    @property
    def flagged(self) -> bool:
        return is_flag(self.hallucination, self.severity, self.threshold)


class Span(Item):
    """One false stretch of a turn."""

    text: Text
    start: Count | None = Field(None, description="Where it starts, in code points.")


class Label(Accusation):
    """One reviewer's judgement of one agent turn."""

    reviewer: Name
    hallucination: bool | None = Field(description='null means "cannot judge".')
    spans: Annotated[list[Span], FAIL_FAST, Field(max_length=MAX_SPANS), NULL_IS_DEFAULT] = Field(
        default_factory=list, description="Every false stretch. `span` is the short form for one."
    )
    harm: Harm | None = None
    note: OptionalText = ""
    labelled_at: Moment | None = None

    @field_validator("spans", mode="before", json_schema_input_type=list[Span | str] | None)
    @classmethod
    def _quotes_are_spans(cls, spans: object) -> object:
        if not isinstance(spans, list):
            return spans
        return [{"text": span} if isinstance(span, str) else span for span in spans]

    @model_validator(mode="after")
    def _only_spans(self) -> Self:
        """Past this point the short form is empty, so that nothing has two places to look."""
        if self.span not in (span.text for span in self.spans):
            self.spans.insert(0, Span(text=self.span, start=self.span_start))
        self.spans = [span for span in self.spans if span.text.strip()]
        self.span, self.span_start = "", None
        return self


class Turn(Item):
    index: Count | None = Field(None, description="The position in the list by default.")
    role: Role
    text: Text
    heard: Text | None = Field(None, description="What the caller heard, if that is not `text`.")
    name: OptionalName = Field("", description="The tool's name.")
    arguments: Json = None
    offset_ms: Milliseconds | None = None
    verdicts: Annotated[list[Verdict], FAIL_FAST, NULL_IS_DEFAULT] = Field(default_factory=list)
    labels: Annotated[list[Label], FAIL_FAST, NULL_IS_DEFAULT] = Field(default_factory=list)

    @model_validator(mode="after")
    def _only_the_agent_is_judged(self) -> Self:
        if self.role != Role.AGENT and (self.verdicts or self.labels):
            raise PydanticCustomError(
                "not_agent", f"Verdicts and labels belong on agent turns, not on a {self.role} turn"
            )
        return self


class Call(Item):
    id: Name
    agent: Name
    started_at: Moment
    prompt: OptionalText = ""
    prompt_version: OptionalName = ""
    checked_by: OptionalName = Field("", description="This detector saw every agent turn.")
    recording_url: OptionalText = ""
    metadata: JsonObject = Field(default_factory=dict)
    variables: JsonObject = Field(default_factory=dict)
    tools: Tools = Field(default_factory=list, description="Definitions, in OpenAI's form.")
    turns: Annotated[list[Turn], FAIL_FAST, Field(max_length=MAX_TURNS), NULL_IS_DEFAULT] = Field(
        default_factory=list
    )

    @model_validator(mode="after")
    def _number_the_turns(self) -> Self:
        for position, turn in enumerate(self.turns):
            if turn.index is None:
                turn.index = position
        return self


class LoneVerdict(Verdict):
    """A verdict sent apart from its call. Without `turn`, its `text` and `said_at` place it."""

    call: Name
    turn: Count | None = None
    said_at: Moment | None = None

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if self.turn is None and not self.text.strip():
            raise PydanticCustomError(
                "unplaced", "Give `turn`, or the sentence as `text` with `said_at`"
            )
        return self


class LoneLabel(Label):
    """A label sent apart from its call. Without `turn`, its `quote` places it."""

    call: Name
    turn: Count | None = None
    quote: OptionalText = ""

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if self.turn is None and not self.quote.strip():
            raise PydanticCustomError("unplaced", "Give `turn`, or the agent's words as `quote`")
        return self
