"""A locked call and its rows, held in memory while a batch changes them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from hashlib import blake2b
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import Model
from django.db.models.base import ModelState

from detection_logs import sql
from detection_logs.models import Call, Label, Turn, Verdict
from grounding.limits import MAX_TURNS

Row = TypeVar("Row", Turn, Verdict)


def place_of(index: int | None, chunk: int | None, text: str, said_at: datetime | None) -> int:
    """The part of a verdict's key that says which words it judges."""
    if index is None:
        where = f"{said_at and said_at.timestamp()} {chunk} {text}"
    else:
        where = f"{index} {chunk}" if chunk is not None else f"{index} text {text}"
    return int.from_bytes(blake2b(where.encode(), digest_size=8).digest(), signed=True)


def new_row(model: type[Row], **values: Any) -> Row:
    """Like `model(**values)` by column, ten times faster. The constructor was half of a write."""
    row = model.__new__(model)
    row.__dict__.update(_defaults(model), _state=ModelState(), **values)
    return row


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    return {column.attname: column.get_default() for column in model._meta.fields}


@dataclass
class Draft:
    call: Call
    turns: dict[int, Turn] = field(default_factory=dict)
    verdicts: dict[tuple[int, int], Verdict] = field(default_factory=dict)
    """By detector and place."""
    labels: list[Label] = field(default_factory=list)
    changed: dict[int, Model] = field(default_factory=dict)
    """Rows whose fields changed, by `id()`, since a row without a key cannot be hashed."""
    removed: list[Turn] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return len(self.turns) >= MAX_TURNS

    def set(self, row: Model, **values: object) -> None:
        if not values.items() <= row.__dict__.items():
            row.__dict__.update(values)
            self.changed[id(row)] = row

    def is_touched(self, row: Model) -> bool:
        return row._state.adding or id(row) in self.changed

    def agent_turn(self, index: int | None) -> Turn | None:
        turn = None if index is None else self.turns.get(index)
        return turn if turn and turn.role == "agent" else None

    def verdicts_by_turn(self) -> dict[int | None, list[Verdict]]:
        grouped = defaultdict(list)
        for verdict in self.verdicts.values():
            grouped[verdict.turn_index].append(verdict)
        return grouped


def lock_drafts(keys: Collection[str], indexes: Collection[int] | None) -> dict[str, Draft]:
    """With `indexes`, only those turns are loaded: a live verdict need not read its whole call."""
    new = sql.lock_calls(keys)
    drafts = {call.pk: Draft(call) for call in sql.select(Call, key=keys)}
    old = [pk for pk, draft in drafts.items() if draft.call.key not in new]
    turns = {} if indexes is None else {"index": indexes}
    opinions = {} if indexes is None else {"turn_index": indexes}
    for turn in sql.select(Turn, call_id=old, **turns):
        drafts[turn.call_id].turns[turn.index] = turn
    for verdict in sql.select(Verdict, call_id=old, **opinions):
        drafts[verdict.call_id].verdicts[verdict.detector_id, verdict.place] = verdict
    for label in sorted(sql.select(Label, call_id=old, **opinions), key=attrgetter("pk")):
        drafts[label.call_id].labels.append(label)
    return {draft.call.key: draft for draft in drafts.values()}
