"""How many misses a review finds among the most suspect unflagged turns, and among any.

    python -m benchmarks.likely_misses DATA

The live detector is RAGAS on MTRAG, and `facts` elsewhere. The sets' labels play the reviewers.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import public_calls
from benchmarks.detector_sets import load_sets
from benchmarks.detectors import read, trained
from grounding.local.model import Model

REVIEWS, LABELS = 50, 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = load_sets(data)
    ragas = [call.turns[-1].verdicts[0].hallucination for call in public_calls.mtrag(data)]
    for name in ("MTRAG", "RAGTruth, QA"):
        turns = read(sets[name])
        facts = [any(each.signals.get("wrong_fact") for each in turn.readings) for turn in turns]
        unflagged = ~np.array(ragas if name == "MTRAG" else facts)
        # It starts from no weights, since the shipped ones have seen these sets.
        severities = trained(turns, Model(), LABELS)[unflagged, 0]
        false = np.array([turn.false for turn in turns])[unflagged]
        found = false[np.argsort(-severities)[:REVIEWS]].sum()
        print(
            f"{name}: {found} misses in the top {REVIEWS}, {REVIEWS * false.mean():.1f} at random"
        )


if __name__ == "__main__":
    main()
