"""What the agent could see at a stored turn, in the form that detectors take."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from detection_logs.documents.passages import closest_passages
from detection_logs.models import Call, Turn
from detection_logs.models.calls import INFERRED_INDEX
from grounding import schema
from grounding.cases import CallContext


def context_of(turn: Turn) -> CallContext:
    return contexts_of([turn])[0]


def contexts_of(turns: Sequence[Turn]) -> list[CallContext]:
    """One for each agent turn. The calls and their transcripts are read once for them all."""
    calls = Call.objects.select_related("prompt").in_bulk({turn.call_id for turn in turns})
    last = min(max((turn.index for turn in turns), default=0), INFERRED_INDEX)
    transcripts = defaultdict(list)
    for row in Turn.objects.filter(call__in=list(calls), index__lt=last).order_by("index"):
        transcripts[row.call_id].append(_as_sent(row))

    contexts = []
    for turn in turns:
        transcript = transcripts[turn.call_id]
        if turn.inferred:
            count = turn.earlier().count()
        else:
            count = bisect_left(transcript, turn.index, key=lambda each: each.index or 0)
        contexts.append(_context(calls[turn.call_id], transcript[:count], turn.text))
    return contexts


def _context(call: Call, earlier: list[schema.Turn], said: str) -> CallContext:
    assert call.started_at
    assert call.agent_id
    asked = next((turn.text for turn in reversed(earlier) if turn.role == schema.Role.CALLER), "")
    passages = closest_passages(call.agent_id, f"{said}\n{asked}", call.started_at)
    return CallContext(
        # "Tomorrow" is counted from the day in the project's zone.
        started_at=timezone.localtime(call.started_at, timezone.get_default_timezone()),
        prompt=call.prompt_text,
        variables=call.variables,
        turns=earlier,
        passages=[f"{passage.title}\n{passage.text}" for passage in passages],
        call_id=call.key,
    )


def _as_sent(turn: Turn) -> schema.Turn:
    return schema.Turn.model_construct(
        index=turn.index,
        role=schema.Role(turn.role),
        text=turn.text,
        name=turn.name,
        arguments=turn.arguments,
        offset_ms=turn.offset_ms,
        verdicts=[],
        labels=[],
    )
