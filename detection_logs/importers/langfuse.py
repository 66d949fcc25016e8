"""Langfuse's traces, observations and scores, as the records that OpenTelemetry would send."""

import json
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from pydantic import AliasChoices, AliasGenerator, AliasPath, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

from detection_logs.importers.foreign import Foreign, dig
from detection_logs.importers.otlp.dialects import INPUT, OUTPUT, TOOLS
from detection_logs.importers.otlp.evaluations import RESULT
from detection_logs.importers.otlp.records import Record
from detection_logs.importers.transcript import Raw, as_text, decoded
from grounding.fields import Name, OptionalName, OptionalText

OWN_WORK = "langfuse"
"""The environments in which Langfuse traces its own judges begin with this."""
DENIAL = re.compile(r"(?<![a-z])(no|not|non|un|free|without|anti)", re.IGNORECASE)


class Row(Foreign):
    """The API writes camel case, and an export to a bucket does not."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=lambda n: AliasChoices(n, to_camel(n)))
    )

    id: Name
    name: OptionalText = ""
    environment: OptionalText = ""
    at: datetime = Field(validation_alias=AliasChoices("startTime", "start_time", "timestamp"))

    @field_validator("at")
    @classmethod
    def _in_utc(cls, at: datetime) -> datetime:
        return at if at.tzinfo else at.replace(tzinfo=UTC)


class Observation(Row):
    """A trace, in the older exports, is read as the observation at its root."""

    type: OptionalName = ""
    trace_id: OptionalName = ""
    parent_observation_id: OptionalName = ""
    session_id: OptionalName = ""
    trace_name: OptionalText = ""
    input: Any = None
    output: Any = None


class Score(Row):
    source: OptionalName = ""
    value: bool | float | str = ""
    string_value: OptionalText = ""
    comment: OptionalText = ""
    author_user_id: OptionalName = ""
    trace_id: OptionalName = ""
    observation_id: OptionalName = ""
    subject: OptionalName = Field("", validation_alias=AliasPath("subject", "id"))
    kind: OptionalName = Field("", validation_alias=AliasPath("subject", "kind"))


def is_score(row: Raw) -> bool:
    return row.get("source") in ("API", "EVAL", "ANNOTATION") and "name" in row


def recognises(row: Raw) -> bool:
    has_project = row.keys() & {"projectId", "project_id", "htmlPath"}
    has_trace = row.keys() & {"traceId", "trace_id", "subject"}
    is_observation = str(row.get("type")).isupper() and row.keys() & {"startTime", "start_time"}
    is_trace = row.keys() >= {"timestamp", "input", "output"} and (
        has_project or "bookmarked" in row
    )
    return "id" in row and bool(is_trace or (has_trace and (is_observation or is_score(row))))


class Traces:
    """Takes rows in any order, and gives records in the order of time. They wait on disk."""

    def __init__(self, agent: str = "") -> None:
        self.agent = agent
        self.spool = sqlite3.connect("")  # A private file, which goes when it is closed.
        self.spool.execute("CREATE TABLE row (trace TEXT, at REAL, line INTEGER, json TEXT)")

    def add(self, row: Raw, line: int = 0) -> None:
        """Raises `Refused`."""
        read = Score.read(row) if is_score(row) else Observation.read(row)
        if not read.environment.startswith(OWN_WORK):
            trace = None if isinstance(read, Score) else read.trace_id or read.id
            self.spool.execute(
                "INSERT INTO row VALUES (?, ?, ?, ?)",
                (trace, read.at.timestamp(), line, json.dumps(row)),
            )
        for name in ("observations", "scores"):
            for inner in row[name] if isinstance(row.get(name), list) else ():
                if isinstance(inner, dict):
                    self.add(inner, line)

    def records(self) -> Iterator[tuple[int, Record]]:
        """With the line that each came from."""
        rows = self.spool.execute(
            "SELECT trace, line, json FROM row JOIN"
            " (SELECT trace, min(at) AS began FROM row GROUP BY trace) USING (trace)"
            " ORDER BY began, trace, at"
        )
        for trace, group in groupby(rows, lambda row: row[0]):
            lines = [(line, Observation.read(json.loads(text))) for _, line, text in group]
            for record in _of_trace(trace, [each for _, each in lines], self.agent):
                yield lines[0][0], record
        scores = self.spool.execute("SELECT line, json FROM row WHERE trace IS NULL ORDER BY at")
        for line, text in scores:
            if judged := _of_score(Score.read(json.loads(text))):
                yield line, judged

    def close(self) -> None:
        self.spool.close()


def _of_trace(trace: str, observations: list[Observation], agent: str) -> Iterator[Record]:
    roots = [each for each in observations if not each.parent_observation_id]
    root = min(roots, key=lambda each: bool(each.type), default=observations[0])
    calls = [each for each in observations if each.type == "GENERATION" and each.output]
    reply = _words(root.output) if roots else ""
    # What the application returned tells the agent's own model from a classifier beside it.
    if final := [each for each in calls if reply and _words(each.output) == reply]:
        calls = [each for each in calls if _instructions(each) == _instructions(final[-1])]
    elif not calls and reply and not root.type:
        calls = [root]
    spoken = [each for each in calls if _words(each.output)]
    # A score of the whole trace is a verdict on a turn only if the trace has one reply.
    judged = final[-1:] or (spoken if len(spoken) == 1 else [])
    for each in calls:
        asked = decoded(each.input)
        attributes = {
            "session.id": next(filter(None, (o.session_id for o in observations)), ""),
            "gen_ai.agent.name": agent or root.trace_name or root.name or "langfuse",
            "gen_ai.response.id": f"trace {trace}" if each in judged else "",
            INPUT: _messages(asked, "user"),
            OUTPUT: _messages(decoded(each.output), "assistant"),
            TOOLS: dig(asked, "tools"),
        }
        yield Record("", trace, f"langfuse {each.id}"[:64], each.at, each.at, attributes)


def _of_score(score: Score) -> Record | None:
    observation = score.subject if score.kind == "observation" else score.observation_id
    trace = score.subject if score.kind == "trace" else score.trace_id
    if not (observation or trace):
        return None  # It judges a whole session, or an experiment.
    is_word = isinstance(score.value, str)
    attributes = {
        "gen_ai.evaluation.name": score.name,
        "gen_ai.evaluation.score.label": score.value if is_word else score.string_value,
        "gen_ai.evaluation.score.value": None if is_word else float(score.value),
        "gen_ai.evaluation.explanation": score.comment,
        "gen_ai.response.id": "" if observation else f"trace {trace}",
    }
    if score.string_value and score.string_value.lower() not in ("true", "false"):
        attributes["gen_ai.evaluation.score.value"] = None  # A category's number means nothing.
    span = f"langfuse {observation}"[:64] if observation else ""
    reviewer = score.author_user_id or "langfuse" if score.source == "ANNOTATION" else ""
    record = Record(RESULT, trace, span, score.at, score.at, attributes)
    return replace(record, reviewer=reviewer, direction=_direction(score.name))


def _direction(name: str) -> str:
    """In Langfuse a score says how much there is of what it is named for."""
    if DENIAL.search(name):
        return ""
    if "hallucinat" in name.lower():
        return "high"
    return "low" if re.search("faithful|grounded|factual", name, re.IGNORECASE) else ""


def _messages(value: Any, role: str) -> list[Any]:
    if isinstance(value, dict) and "role" not in value:
        choices = value.get("choices")
        first = dig(choices[0], "message") if isinstance(choices, list) and choices else None
        value = value.get("messages") or first or value
    if isinstance(value, dict) and "role" in value:
        return [value]
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        return value
    return [{"role": role, "content": as_text(value)}] if value else []


def _words(output: Any) -> str:
    messages = _messages(decoded(output), "assistant")
    last = messages[-1] if messages else {}
    parts = last.get("parts") or last.get("content")
    if isinstance(parts, list):
        parts = "".join(as_text(dig(part, "content") or dig(part, "text")) for part in parts)
    return as_text(parts).strip()


def _instructions(call: Observation) -> str:
    """Only their beginning, since passages may be filled in further down."""
    first: Raw = next(iter(_messages(decoded(call.input), "user")), {})
    is_told = first.get("role") in ("system", "developer")
    return as_text(first.get("content") or first.get("parts"))[:60] if is_told else call.name
