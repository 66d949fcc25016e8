"""All that the rates of a slice rest on, read once: its counts and its reviewed turns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.db.models import Count, Sum

from detection_logs.models import FLAGGED, DailyCount, State, Turn
from grounding.schema import Outcome
from qa.models import FinalLabel, Queue, QueueCount
from qa.rates.first_looks import FirstLooks
from qa.rates.hits_only import days_of_hits_only
from qa.rates.slices import Slice
from qa.stats import sample as stats
from qa.stats.design import Mask
from qa.stats.sample import Population, Sample, Stratum

Key = TypeVar("Key")
CELL = ("agent_id", "day", "detector_id", "state")
FLAGS: dict[int, int] = dict(zip(FLAGGED, stats.OUTCOMES, strict=True))


class Basis(StrEnum):
    CENSUS = "census"
    SAMPLE = "sample"
    NONE = "none"


class Counted(NamedTuple):
    agent_id: int
    day: date
    detector_id: int
    state: int
    turns: int
    queue_id: int = 0
    weight: float = 0.0


class Reviewed(NamedTuple):
    agent_id: int
    day: date
    detector_id: int
    state: int
    turn_id: int
    turn_index: int
    severity: float | None
    hallucination: bool | None
    caught: bool
    outcome: str
    flags_placed: bool
    first_look: bool | None
    second_look_waits: bool
    disputed: bool
    type: str
    claim: str
    task: str | None
    queue_id: int | None
    weight: float
    """0 if the turn is in no sample."""

    @property
    def flagged(self) -> bool:
        return self.state in FLAGGED

    @property
    def waiting(self) -> bool:
        return (self.second_look_waits and not self.lost) or self.disputed

    @property
    def lost(self) -> bool:
        """Its second look cannot come: the task went with the text."""
        return self.second_look_waits and not self.task


def _counts(part: Slice, kept: Any, **more: str) -> list[Any]:
    """Turns by cell, and by `more` columns, each of which is given with its path from a turn."""
    if not part.metadata:
        rows = kept.objects.filter(part.q(), count__gt=0).values_list(*CELL, *more)
        return list(rows.annotate(Sum("count")))
    turns = Turn.objects.filter(part.q(), day__isnull=False).values_list(*CELL, *more.values())
    return [(*row[:2], row[2] or 0, *row[3:]) for row in turns.annotate(Count("pk")).order_by()]


@dataclass(frozen=True)
class Evidence:
    """Its sample and population are of the checked turns, and those of `all_turns` of all."""

    counted: Sequence[Counted] = ()
    """Every agent turn."""
    covered: Sequence[Counted] = ()
    """Those in started queues."""
    reviewed: Sequence[Reviewed] = ()
    """Every labelled agent turn, sampled or not."""
    declared: frozenset[int] = frozenset()
    first_looks: FirstLooks = field(default_factory=FirstLooks)
    hits_only: frozenset[tuple[int, date, int]] = frozenset()
    """By agent, day and detector, where the checked turns are just those that were flagged."""

    @classmethod
    def counts_of(cls, part: Slice) -> "Evidence":
        """The counts alone, as if nothing had been reviewed."""
        counted = [Counted(*row) for row in _counts(part, DailyCount)]
        return cls(counted, hits_only=days_of_hits_only(part))

    @classmethod
    def of(cls, part: Slice) -> "Evidence":
        queues = Queue.objects.filter(started=True).values_list(
            "pk", "frontier", "weights", "declared", named=True
        )
        started = {queue.pk: queue for queue in queues}
        by_band = _counts(part, QueueCount, queue_id="queued__queue", band="queued__band")
        rows = FinalLabel.objects.filter(part.q("turn__")).values_list(
            *(f"turn__{name}" for name in (*CELL, "id", "index", "severity")),
            *("hallucination", "caught", "outcome", "flags_placed", "first_look"),
            *("second_look_waits", "disputed", "label__type", "label__claim", "turn__task__source"),
            *("turn__queued__queue", "turn__queued__band", "turn__queued__position"),
        )

        def weight(queue_id: int, band: int, position: int) -> float:
            queue = started.get(queue_id)
            return queue.weights[band] if queue and position < queue.frontier else 0.0

        return replace(
            cls.counts_of(part),
            covered=[
                Counted._make((*cell, turns, pk, started[pk].weights[band]))
                for *cell, pk, band, turns in by_band
                if pk in started
            ],
            reviewed=[Reviewed._make((*row[:-2], weight(*row[-3:]))) for row in rows],
            declared=frozenset(queue.pk for queue in queues if queue.declared),
            first_looks=FirstLooks.of(part),
        )

    @cached_property
    def all_turns(self) -> "Evidence":
        """Unchecked turns are one more band of the unflagged."""

        def checked(rows: Sequence[Any]) -> list[Any]:
            return [row if row.state else row._replace(state=State.UNFLAGGED) for row in rows]

        if not self.turns(State.UNCHECKED) and not self.hits_only:
            return self
        lists = {name: checked(getattr(self, name)) for name in ("counted", "covered", "reviewed")}
        return replace(self, hits_only=frozenset(), **lists)  # type: ignore[arg-type]

    @property
    def widest(self) -> "Evidence":
        """All turns, unless only the checked ones can be measured."""
        only_checked = self.all_turns.basis == Basis.NONE != self.basis
        return self if only_checked else self.all_turns

    def by_week(self, until: date) -> dict[date, "Evidence"]:
        """By each week's last day, counting back from `until`."""
        return self.split(lambda row: until - timedelta(weeks=(until - row.day).days // 7))

    def where(self, keep: Callable[[Any], bool]) -> "Evidence":
        """A part, chosen by `agent_id`, `day`, `detector_id` or `state`."""
        return self.split(lambda row: bool(keep(row))).get(True, Evidence())

    def split(self, key: Callable[[Any], Key]) -> dict[Key, "Evidence"]:
        """Parts by the same fields as `where`, in one pass."""
        parts: dict[Key, tuple[list[Any], ...]] = defaultdict(lambda: ([], [], []))
        for at, rows in enumerate((self.counted, self.covered, self.reviewed)):
            for row in rows:
                parts[key(row)][at].append(row)
        return {
            name: replace(self, counted=counted, covered=covered, reviewed=reviewed)
            for name, (counted, covered, reviewed) in parts.items()
        }

    def turns(self, *states: int) -> int:
        return sum(row.turns for row in self.counted if row.state in states)

    @cached_property
    def checked(self) -> int:
        return self.turns(State.UNFLAGGED, *FLAGGED)

    @property
    def uncovered(self) -> int:
        return self.checked - self.population.turns

    def is_measured(self, row: Counted | Reviewed) -> bool:
        """Whether the row's turns are among those that a detector's rates describe."""
        return bool(row.state) and (row.agent_id, row.day, row.detector_id) not in self.hits_only

    @cached_property
    def measured(self) -> int:
        return sum(row.turns for row in self.counted if self.is_measured(row))

    @cached_property
    def _labelled(self) -> list[Reviewed]:
        return list(filter(self.is_measured, self.reviewed))

    @cached_property
    def basis(self) -> Basis:
        if self.measured and len(self._labelled) == self.measured:
            return Basis.CENSUS
        return Basis.SAMPLE if any(row.weight for row in self._labelled) else Basis.NONE

    @cached_property
    def sampled(self) -> list[Reviewed]:
        """The turns that the estimates use, in the order of `sample`."""
        if self.basis == Basis.CENSUS:
            return [row._replace(weight=1.0) for row in self._labelled]
        return [row for row in self._labelled if row.weight]

    def mask(self, test: Callable[[Reviewed], object]) -> Mask:
        return np.fromiter(map(test, self.sampled), bool, len(self.sampled))

    @cached_property
    def sample(self) -> Sample:
        rows = self.sampled
        return Sample(
            weight=np.array([row.weight for row in rows], float),
            flag=np.array([FLAGS.get(row.state, stats.UNFLAGGED) for row in rows], int),
            hallucination=self.mask(lambda row: row.hallucination),
            caught=self.mask(lambda row: row.caught),
            heard=self.mask(lambda row: row.outcome == Outcome.PASSED),
            placed=self.mask(lambda row: row.flags_placed),
            unsure=self.mask(lambda row: row.hallucination is None),
            waiting=self.mask(lambda row: row.waiting or row.lost),
            lost=self.mask(lambda row: row.lost),
            agent=np.array([0 if row.first_look is None else row.agent_id for row in rows], int),
            found_at_once=self.mask(lambda row: row.first_look),
        )

    @cached_property
    def population(self) -> Population:
        is_census = self.basis == Basis.CENSUS
        known = list(filter(self.is_measured, self.counted if is_census else self.covered))

        def stratum(state: int) -> Stratum:
            rows = [row for row in known if row.state == state]
            return Stratum(sum(r.turns for r in rows), max((r.weight for r in rows), default=0))

        days = [row.day for row in known]
        agents = set() if is_census else {row.agent_id for row in known}
        return Population(
            stratum(State.UNFLAGGED),
            {outcome: stratum(state) for state, outcome in FLAGS.items()},
            self.first_looks.sensitivity(agents, min(days), max(days)) if agents else {},
        )
