"""All that the rates of a slice rest on, read once: its counts and its reviewed turns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.db.models import Sum

from detection_logs.models import FLAGGED, DailyCount, State, Verdict
from qa.models import Judgement, Queue, QueueCount
from qa.slices import Slice
from qa.stats.design import Mask
from qa.stats.rates import Population, Sample, Stratum

Key = TypeVar("Key")
CELL = ("agent_id", "day", "detector_id", "state")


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
    type: str
    claim: str
    harm: str
    queue_id: int | None
    weight: float
    """0 if the turn is in no sample."""

    @property
    def flagged(self) -> bool:
        return self.state in FLAGGED


class Opinion(NamedTuple):
    """One detector's view of a whole turn."""

    flagged: bool
    severity: float | None


@dataclass(frozen=True)
class Evidence:
    counted: Sequence[Counted]
    """Every agent turn."""
    covered: Sequence[Counted]
    """The checked turns in started queues."""
    reviewed: Sequence[Reviewed]
    """Every labelled agent turn, sampled or not, checked or not."""
    declared: frozenset[int] = frozenset()

    @classmethod
    def counts_of(cls, part: Slice) -> "Evidence":
        """The counts alone, as if nothing had been reviewed."""
        counts = DailyCount.objects.filter(part.q(), count__gt=0).values_list(*CELL)
        return cls([Counted(*row) for row in counts.annotate(Sum("count"))], [], [])

    @classmethod
    def of(cls, part: Slice) -> "Evidence":
        queues = Queue.objects.filter(started=True).values_list(
            "pk", "frontier", "weights", "declared", named=True
        )
        started = {queue.pk: queue for queue in queues}
        queued = QueueCount.objects.filter(part.q(), count__gt=0)
        by_band: Any = queued.values_list(*CELL, "queue_id", "band").annotate(Sum("count"))
        rows = Judgement.objects.filter(part.q("turn__")).values_list(
            *(f"turn__{name}" for name in (*CELL, "id", "index", "severity")),
            *("hallucination", "label__type", "label__claim", "label__harm"),
            *("turn__member__queue", "turn__member__band", "turn__member__position"),
        )

        def weight(queue_id: int, band: int, position: int) -> float:
            queue = started.get(queue_id)
            return queue.weights[band] if queue and position < queue.frontier else 0.0

        return cls(
            counted=cls.counts_of(part).counted,
            covered=[
                Counted._make((*cell, turns, pk, started[pk].weights[band]))
                for *cell, pk, band, turns in by_band
                if pk in started
            ],
            reviewed=[Reviewed._make((*row[:12], weight(*row[11:]))) for row in rows],
            declared=frozenset(queue.pk for queue in queues if queue.declared),
        )

    def where(self, keep: Callable[[Any], bool]) -> "Evidence":
        """A part, chosen by `agent_id`, `day`, `detector_id` or `state`."""
        return replace(
            self,
            counted=[row for row in self.counted if keep(row)],
            covered=[row for row in self.covered if keep(row)],
            reviewed=[row for row in self.reviewed if keep(row)],
        )

    def split(self, key: Callable[[Any], Key]) -> dict[Key, "Evidence"]:
        """Parts by the same fields as `where`, in one pass."""
        parts: dict[Key, tuple[list[Any], ...]] = defaultdict(lambda: ([], [], []))
        for at, rows in enumerate((self.counted, self.covered, self.reviewed)):
            for row in rows:
                parts[key(row)][at].append(row)
        return {name: Evidence(a, b, c, self.declared) for name, (a, b, c) in parts.items()}

    def turns(self, *states: int) -> int:
        return sum(row.turns for row in self.counted if row.state in states)

    @cached_property
    def checked(self) -> int:
        return self.turns(State.UNFLAGGED, *FLAGGED)

    @cached_property
    def basis(self) -> Basis:
        if self.checked and sum(bool(row.state) for row in self.reviewed) == self.checked:
            return Basis.CENSUS
        return Basis.SAMPLE if any(row.weight for row in self.reviewed) else Basis.NONE

    @cached_property
    def sampled(self) -> list[Reviewed]:
        """The turns that the estimates use, in the order of `sample`."""
        if self.basis == Basis.CENSUS:
            return [row._replace(weight=1.0) for row in self.reviewed if row.state]
        return [row for row in self.reviewed if row.weight]

    def mask(self, test: Callable[[Reviewed], object]) -> Mask:
        return np.array([bool(test(row)) for row in self.sampled], bool)

    @cached_property
    def sample(self) -> Sample:
        return Sample(
            weight=np.array([row.weight for row in self.sampled], float),
            flagged=self.mask(lambda row: row.state in FLAGGED),
            heard=self.mask(lambda row: row.state == State.PASSED),
            hallucination=self.mask(lambda row: row.hallucination),
            unsure=self.mask(lambda row: row.hallucination is None),
        )

    def stratum(self, *states: int) -> Stratum:
        known = self.counted if self.basis == Basis.CENSUS else self.covered
        rows = [row for row in known if row.state in states]
        return Stratum(sum(row.turns for row in rows), max((r.weight for r in rows), default=0))

    @cached_property
    def population(self) -> Population:
        return Population(
            self.stratum(State.UNFLAGGED), self.stratum(*FLAGGED), self.stratum(State.PASSED)
        )

    def opinions(self, detector_id: int) -> dict[int, Opinion]:
        """What a detector, live or shadow, made of each reviewed turn that it judged."""
        found = {
            row.turn_id: Opinion(row.flagged, row.severity)
            for row in self.reviewed
            if row.detector_id == detector_id
        }
        others = {row.turn_id for row in self.reviewed} - found.keys()
        verdicts = Verdict.objects.filter(detector=detector_id, turn__judgement__isnull=False)
        fields = ("turn_id", "hallucination", "severity", "threshold")
        for turn_id, hallucination, severity, threshold in verdicts.values_list(*fields):
            if turn_id in others:
                flagged = hallucination and (severity is None or severity >= threshold)
                so_far = found.get(turn_id, Opinion(False, None))
                scores = [score for score in (so_far.severity, severity) if score is not None]
                found[turn_id] = Opinion(so_far.flagged or flagged, max(scores, default=None))
        return found
