"""What the agent could see at a stored turn, in the form that detectors take."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from detection_logs.documents.models import Document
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
    rows = Turn.objects.filter(call__in=list(calls), index__lt=last).order_by("index")
    for row in rows.values("call", "index", "role", "text", "name", "arguments", "offset_ms"):
        transcripts[row["call"]].append(_as_sent(row))

    # Searching costs a query for each turn, which an agent with no documents is spared.
    owners = set(Document.objects.order_by().values_list("agent", flat=True).distinct())
    contexts = []
    for turn in turns:
        transcript = transcripts[turn.call_id]
        if turn.inferred:
            count = turn.earlier().count()
        else:
            count = bisect_left(transcript, turn.index, key=lambda each: each.index or 0)
        call = calls[turn.call_id]
        reads = None in owners or call.agent_id in owners
        contexts.append(_context(call, transcript[:count], turn.text, reads))
    return contexts


def _context(call: Call, earlier: list[schema.Turn], said: str, reads: bool) -> CallContext:
    assert call.started_at
    assert call.agent_id
    asked = next((turn.text for turn in reversed(earlier) if turn.role == schema.Role.CALLER), "")
    passages = closest_passages(call.agent_id, f"{said}\n{asked}", call.started_at) if reads else []
    return CallContext(
        # "Tomorrow" is counted from the day in the project's zone.
        started_at=timezone.localtime(call.started_at, timezone.get_default_timezone()),
        prompt=call.prompt_text,
        variables=call.variables,
        turns=earlier,
        passages=[f"{passage.title}\n{passage.text}" for passage in passages],
        call_id=call.key,
    )


def _as_sent(row: Mapping[str, Any]) -> schema.Turn:
    fields = {**row, "role": schema.Role(row["role"]), "verdicts": [], "labels": []}
    return schema.Turn.model_construct(**fields)
