"""Agent turns as flat rows: the verdict, the final label, how each was sampled, and its weight."""

import json
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from detection_logs.models import FLAGGED, Agent, Call, Detector, Prompt, State, Turn
from grounding.schema import Outcome
from qa.models import Queue
from qa.rates.evidence import Basis, Evidence
from qa.rates.slices import Slice
from qa.stats.rates import turns_stood_for

FINAL = ("hallucination", "caught", "outcome", "places", "second_look_waits", "disputed")
LABEL = ("type", "claim", "harm", "source")


class TurnRow(NamedTuple):
    """The fields from `hallucination` to `label_source` are empty where nobody has reviewed."""

    call: str
    turn: int
    agent: str
    started_at: datetime
    day: date
    prompt_version: str
    text: str
    metadata: str
    detector: str
    checked: bool
    flagged: bool
    flag_outcome: str
    severity: float | None
    hallucination: bool | None
    caught: bool | None
    heard_uncorrected: bool | None
    false_words: str
    type: str
    claim: str
    harm: str
    label_source: str
    waiting: bool
    queue: int | None
    band: int | None
    covered: bool
    """The headline rates describe it."""
    weight: float
    """From the draw. 0 outside the sample."""
    stands_for: float
    """The weight with every correction that the headline estimate makes."""


class TurnRows:
    """Weights belong to a slice, since each is scaled to that slice's known numbers of turns."""

    def __init__(self, part: Slice) -> None:
        self.turns = Turn.objects.filter(part.q(), day__isnull=False)
        everything = Evidence.of(part)
        evidence = everything.widest
        self._is_census = evidence.basis == Basis.CENSUS
        self._is_of_all = evidence is everything.all_turns
        corrected = turns_stood_for(evidence.sample, evidence.population).tolist()
        self._weights = {
            row.turn_id: (float(row.weight), stands_for)
            for row, stands_for in zip(evidence.sampled, corrected, strict=True)
        }
        self._started = set(Queue.objects.filter(started=True).values_list("pk", flat=True))
        self._agents = dict(Agent.objects.values_list("pk", "name"))
        self._detectors = dict(Detector.objects.values_list("pk", "name"))

    def of(self, turns: QuerySet[Turn]) -> list[tuple[int, TurnRow]]:
        """For a batch of `self.turns`. Each comes with its id."""
        found = list(
            turns.values(
                *("pk", "index", "agent", "day", "prompt", "text", "detector", "state", "severity"),
                *("call__key", "call__sent_as", "call__started_at", "call__metadata"),
                *("queued__queue", "queued__band"),
                *(f"final_label__{name}" for name in FINAL),
                *(f"final_label__label__{name}" for name in LABEL),
            )
        )
        prompts = Prompt.objects.filter(pk__in={each["prompt"] for each in found})
        versions = dict(prompts.values_list("pk", "version"))
        return [(each["pk"], self._row(each, versions)) for each in found]

    def batches(self, size: int) -> Iterator[Iterable[TurnRow]]:
        """By id, so that no cursor stays open and memory holds one batch."""
        after = 0
        while batch := self.of(self.turns.filter(pk__gt=after).order_by("pk")[:size]):
            after = batch[-1][0]
            yield (row for _, row in batch)

    def _row(self, turn: dict[str, Any], versions: dict[int, str]) -> TurnRow:
        false, caught, outcome, places, *waits = (turn[f"final_label__{x}"] for x in FINAL)
        state, queue, text = turn["state"], turn["queued__queue"], turn["text"]
        words = [text[start:end] for start, end in places] if places and text else []
        call = turn["call__key"]
        if sent_as := turn["call__sent_as"]:
            call = Call(key=call, sent_as=sent_as).shown_id
        values = [
            *(call, turn["index"], self._agents.get(turn["agent"], "")),
            *(turn["call__started_at"], turn["day"], versions.get(turn["prompt"], ""), text),
            json.dumps(turn["call__metadata"], ensure_ascii=False),
            *(self._detectors.get(turn["detector"], ""), bool(state), state in FLAGGED),
            *(State(state).name.lower() if state in FLAGGED else "", turn["severity"], false),
            *((None, None) if false is None else (caught, outcome == Outcome.PASSED)),
            json.dumps(words, ensure_ascii=False) if words else "",
            *(turn[f"final_label__label__{name}"] or "" for name in LABEL),
            *(any(waits), queue, turn["queued__band"]),
            (self._is_of_all or bool(state)) and (self._is_census or queue in self._started),
            *self._weights.get(turn["pk"], (0.0, 0.0)),
        ]
        return TurnRow._make(values)
