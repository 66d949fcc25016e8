"""An example as the rows of each format. No column is ever null, so each has one type."""

import json
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from grounding.detector import Case, Context, Judgement
from grounding.judge import render_answer
from grounding.schema import Turn
from training.datasets.examples import Example, as_json
from training.datasets.recipe import Format

Row = dict[str, Any]


def rows_of(example: Example, form: Format) -> list[Row]:
    turn, lesson = example.turn, example.lesson
    origin = {
        "call": turn.call,
        "turn": turn.index,
        "chunk": lesson.chunk,
        "reviewed": turn.reviewed,
        "mistake": lesson.mistake is not None,
        "weight": turn.weight,
    }
    return [row | origin for row in _contents(example, form)]


def _contents(example: Example, form: Format) -> list[Row]:
    prompt, lesson, sentence = example.messages, example.lesson, example.case.sentence
    if form == Format.RAW:
        return [_fields(example.case) | _truth(example)]
    if form == Format.GRPO:
        return [{"prompt": prompt} | _truth(example)]
    # In a preference, a reason on one side alone would tell the two apart.
    target = (
        replace(lesson.target, reason="") if form in (Format.DPO, Format.KTO) else lesson.target
    )
    right = _reply(target, sentence, lesson.spans)
    wrong = lesson.mistake and _reply(lesson.mistake, sentence)
    if form == Format.CHAT:
        return [{"messages": prompt + right}]
    if form == Format.SFT:
        return [{"prompt": prompt, "completion": right}]
    if form == Format.DPO:
        return [{"prompt": prompt, "chosen": right, "rejected": wrong}]
    replies = ((right, True), (wrong, False))
    return [{"prompt": prompt, "completion": said, "label": good} for said, good in replies if said]


def _reply(said: Judgement, sentence: str, spans: tuple[str, ...] = ()) -> list[Any]:
    if said.hallucination and not said.span:
        said = replace(said, span=sentence)
    return [{"role": "assistant", "content": _rendered(said, spans)}]


_rendered = lru_cache(maxsize=16)(render_answer)


def _truth(example: Example) -> Row:
    target = example.lesson.target
    return {
        "sentence": example.case.sentence,
        "hallucination": target.hallucination,
        "span": target.span,
        "spans": as_json(list(example.lesson.spans)),
        "type": str(target.type or ""),
        "claim": str(target.claim or ""),
        "reason": target.reason,
    }


def _fields(case: Case) -> Row:
    context = case.context
    return {
        "agent_prompt": context.prompt,
        "call_time": context.started_at.isoformat(timespec="microseconds"),
        "variables": as_json(context.variables),
        "turns": [
            {
                "role": str(turn.role),
                "name": turn.name,
                "arguments": as_json(turn.arguments),
                "text": turn.text,
            }
            for turn in context.turns
        ],
        "passages": "\n\n".join(context.passages),
        "lead_in": case.lead_in,
    }


def case_of(row: Row) -> Case:
    """The case that a `raw` row was made from."""
    context = Context(
        datetime.fromisoformat(row["call_time"]),
        row["agent_prompt"],
        json.loads(row["variables"] or "{}"),
        [
            Turn(**turn | {"arguments": json.loads(turn["arguments"] or "null")})
            for turn in row["turns"]
        ],
        [row["passages"]] if row["passages"] else [],
    )
    return Case(context, row["sentence"], row["lead_in"])
