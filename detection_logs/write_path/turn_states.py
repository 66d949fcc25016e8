"""What follows from a call and its verdicts: each agent turn's state, and the counts."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone

from detection_logs.models import Cell, State, Verdict
from detection_logs.write_path.draft import Draft
from detection_logs.write_path.names import Names
from grounding.schema import Role

OUTCOME_STATES = {"blocked": State.BLOCKED, "corrected": State.CORRECTED}
LATENCY_BUCKETS_MS = [
    *(step * 10**power for power in (1, 2, 3, 4) for step in (1, 2, 3, 5, 7)),
    2**31,
]


def derive(draft: Draft, names: Names) -> None:
    call = draft.call
    if call.started_at is None or call.agent_id is None:
        return
    draft.set(call, day=timezone.localdate(call.started_at, timezone.get_default_timezone()))
    verdicts = draft.verdicts_by_turn()
    for turn in draft.turns.values():
        if turn.role != Role.AGENT:
            continue
        counted = [verdict for verdict in verdicts[turn.index] if not verdict.shadow]
        detector_id = names.live_detector(call, {verdict.detector_id for verdict in counted})
        live = [verdict for verdict in counted if verdict.detector_id == detector_id]
        severities = [verdict.severity for verdict in live if verdict.severity is not None]
        draft.set(
            turn,
            agent_id=call.agent_id,
            day=call.day,
            prompt_id=call.prompt_id,
            detector_id=detector_id,
            state=int(_state(live) if detector_id else State.UNCHECKED),
            severity=max(severities, default=None),
        )


def _state(verdicts: list[Verdict]) -> State:
    """The worst that a caller heard. A flag with no outcome has passed."""
    flags = (OUTCOME_STATES.get(v.outcome, State.PASSED) for v in verdicts if v.flagged)
    return max(flags, default=State.UNFLAGGED)


@dataclass
class Counts:
    """What some drafts add to the counts. A write stores the difference of two of these."""

    turns: Counter[Cell] = field(default_factory=Counter)
    verdicts: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    cells: dict[int, Cell] = field(default_factory=dict)
    """By the turn's id."""

    @classmethod
    def of(cls, drafts: Iterable[Draft]) -> "Counts":
        tally = cls()
        for draft in drafts:
            for turn in draft.turns.values():
                if cell := turn.cell:
                    tally.turns[cell] += 1
                    tally.cells[turn.pk] = cell
            call = draft.call
            where = call.agent_id, call.day, call.prompt_id or 0
            for v in draft.verdicts.values():
                if v.turn_id:
                    tally.verdicts[*where, v.detector_id, v.shadow, v.flagged, _bucket(v)] += 1
        return tally


def _bucket(verdict: Verdict) -> int:
    if verdict.latency_ms is None:
        return -1
    return LATENCY_BUCKETS_MS[bisect_left(LATENCY_BUCKETS_MS, verdict.latency_ms)]
