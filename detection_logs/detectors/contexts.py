"""What the agent could see at a stored turn, in the form that detectors take."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from detection_logs.detectors.histories import History
from detection_logs.documents.models import Document
from detection_logs.documents.passages import closest_passages
from detection_logs.models import Call, Turn
from detection_logs.models.calls import INFERRED_INDEX
from grounding import schema
from grounding.cases import CallContext


def context_of(turn: Turn) -> CallContext:
    return contexts_of([turn])[0]


def contexts_of(
    turns: Sequence[Turn], histories: dict[int, History] | None = None
) -> list[CallContext]:
    """One for each agent turn. The calls and their transcripts are read once for them all.

    Whoever works in batches passes the same `histories`, so a long call is read only once.
    """
    calls = Call.objects.select_related("prompt").in_bulk({turn.call_id for turn in turns})
    histories = {} if histories is None else histories
    _read_histories(turns, histories)

    # Searching costs a query for each turn, which an agent with no documents is spared.
    owners = set(Document.objects.order_by().values_list("agent", flat=True).distinct())
    contexts = []
    for turn in turns:
        history, call = histories[turn.call_id], calls[turn.call_id]
        count = turn.earlier().count() if turn.inferred else history.count_before(turn.index)
        reads = None in owners or call.agent_id in owners
        contexts.append(_context(call, history.for_turn(count, turn.text), turn.text, reads))
    return contexts


def _read_histories(turns: Sequence[Turn], histories: dict[int, History]) -> None:
    """Leaves those of these turns' calls, and no others."""
    for call_id in histories.keys() - {turn.call_id for turn in turns}:
        del histories[call_id]
    unread: dict[int, list[schema.Turn]] = {
        turn.call_id: []
        for turn in turns
        if turn.call_id not in histories or not histories[turn.call_id].has(turn.index)
    }
    rows = Turn.objects.filter(call__in=list(unread), index__lt=INFERRED_INDEX).order_by("index")
    for row in rows.values("call", "index", "role", "text", "name", "arguments", "offset_ms"):
        unread[row["call"]].append(_as_sent(row))
    histories.update((call_id, History(each)) for call_id, each in unread.items())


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
