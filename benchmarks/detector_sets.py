"""The labelled turns that detectors are fitted on, and those that they are scored on.

No conversation, sales call or scene is on both sides.
"""

import random
import shelve
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import public_calls
from benchmarks.agent_cases import agent_cases
from grounding.cases import cases_of, context_before
from grounding.detector import Case
from grounding.models.embeddings import load_embedder
from grounding.models.nli import Inference, load_nli
from grounding.schema import Call, Role

BEGIN_ROWS = 800
EVA_CALLS = 12
NLI_CACHE = Path(".cache/benchmarks/nli")
"""Delete it after a change of NLI model."""


@dataclass(frozen=True)
class Example:
    cases: list[Case]
    hallucination: bool
    agent: str


def load_sets(data: Path, *, fitting: bool) -> dict[str, list[Example]]:
    def side(calls: list[Call], group: Callable[[Call], str], every: int) -> list[Call]:
        fitted = sorted(set(map(group, calls)))[::every]
        return [call for call in calls if (group(call) in fitted) == fitting]

    if fitting:
        begin = public_calls.begin(data, "wow/begin_dev_wow.tsv")
    else:
        begin = public_calls.begin(data, "wow/begin_test_wow.tsv")
        begin = random.Random(0).sample(begin, BEGIN_ROWS)
    split = "evaluation" if fitting else "test"
    eva = [call for call in public_calls.eva(data) if call.metadata["clean"]]
    labelled = {
        "MTRAG": side(public_calls.mtrag(data), lambda call: call.metadata["conversation"], 3),
        "BEGIN": begin,
        "SummEdits": [c for c in public_calls.summedits(data) if c.metadata["split"] == split],
        "Simulated": side(agent_cases(), lambda call: call.id.split("-")[1], 2),
    }
    sets = {
        name: [_example(call, len(call.turns) - 1) for call in calls]
        for name, calls in labelled.items()
    }
    sets["EVA clean"] = [
        _example(call, position)
        for call in side(eva, lambda call: call.id, 2)[:EVA_CALLS]
        for position, turn in enumerate(call.turns)
        if turn.role == Role.AGENT
    ]
    return sets


def _example(call: Call, position: int) -> Example:
    turn = call.turns[position]
    false = any(label.hallucination for label in turn.labels)
    return Example(cases_of(context_before(call, position), turn.text), false, call.agent)


class RememberingEmbedder:
    def __init__(self) -> None:
        self.known: dict[str, NDArray[np.float32]] = {}

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        new = [text for text in texts if text not in self.known]
        self.known.update(zip(new, load_embedder().embed(new), strict=True))
        return np.array([self.known[text] for text in texts])


class RememberingNli:
    """Keeps inferences on disk, since they take nearly all of a run's time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        with shelve.open(str(self._path)) as known:
            new = [pair for pair in pairs if repr(pair) not in known]
            if new:
                nli = load_nli()
                assert nli, "This benchmark needs the `models` extra."
                known.update(zip(map(repr, new), nli.score(new), strict=True))
            return [known[repr(pair)] for pair in pairs]
