"""The labelled turns that detectors are scored on, each with the group that it is split by."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import public_calls
from grounding.cases import cases_of, context_before
from grounding.detector import Case
from grounding.schema import Call, Role
from grounding.text.sentences import split_sentences
from grounding.text.spans import overlap, places_of

BEGIN_ROWS = 1_500


@dataclass(frozen=True)
class Example:
    cases: list[Case]
    false: bool
    group: str
    marked: list[int]


def load_sets(data: Path) -> dict[str, list[Example]]:
    def last_turns(calls: list[Call], group: Callable[[Call], str]) -> list[Example]:
        return [_example(call, len(call.turns) - 1, group(call)) for call in calls]

    def conversation(call: Call) -> str:
        return call.metadata["conversation"]

    begin = random.Random(0).sample(public_calls.begin(data, "wow/begin_test_wow.tsv"), BEGIN_ROWS)
    return {
        "RAGTruth, JSON to text": last_turns(public_calls.ragtruth(data, "data2txt"), conversation),
        "RAGTruth, QA": last_turns(public_calls.ragtruth(data, "qa"), conversation),
        "MTRAG": last_turns(public_calls.mtrag(data), conversation),
        "BEGIN": last_turns(begin, lambda call: call.turns[1].text),
        "SummEdits": last_turns(public_calls.summedits(data), lambda c: c.metadata["document"]),
        "EVA, clean calls": [
            _example(call, position, call.id)
            for call in public_calls.eva(data)
            for position, turn in enumerate(call.turns)
            if call.metadata["clean"] and turn.role == Role.AGENT and turn.text.strip()
        ],
    }


def _example(call: Call, position: int, group: str) -> Example:
    turn = call.turns[position]
    spans = [span for label in turn.labels for span in label.spans]
    places = [place for span in spans for place in places_of(span.text, turn.text, span.start)]
    marked = [
        chunk
        for chunk, sentence in enumerate(split_sentences(turn.text))
        if any(overlap(place, (sentence.start, sentence.end)) for place in places)
    ]
    false = any(label.hallucination for label in turn.labels)
    return Example(cases_of(context_before(call, position), turn.text), false, group, marked)
