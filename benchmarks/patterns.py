"""Planted causes through `misspoke suggest`: python -m benchmarks.patterns DATA [--sizes N...]

A cause is recovered when one pattern holds at least half of it, and is at least 90% that cause.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.installation import Installation
from benchmarks.planted_causes import HELD_OUT, TUNING, planted
from instructions.groups.mistakes import Mistake

CAUSES = {"tuning": TUNING, "held-out": HELD_OUT, "both": f"{TUNING.strip()}\n\n{HELD_OUT.strip()}"}


def as_call(mistake: Mistake) -> dict[str, Any]:
    verdict = {"detector": "simulated@1", "hallucination": True, "span": mistake.span}
    verdict |= {"type": mistake.type, "claim": mistake.claim}
    return {
        "id": str(mistake.turn_id),
        "agent": "simulated",
        "started_at": f"2026-01-{mistake.turn_id % 28 + 1:02}",
        "prompt": "You answer customers' questions. Never offer a refund. Give no medical advice.",
        "turns": [
            {"role": "caller", "text": mistake.question},
            {"role": "agent", "text": mistake.sentence, "verdicts": [verdict]},
        ],
    }


def score(causes: list[int], patterns: list[dict[str, Any]]) -> str:
    sizes, recovered, covered, stray = Counter(causes), set(), 0, 0
    for pattern in patterns:
        members = Counter(causes[int(turn["call"])] for turn in pattern["turns"])
        cause, count = members.most_common(1)[0]
        stray += members[-1]
        if cause >= 0 and count >= 0.9 * members.total() and count >= 0.5 * sizes[cause]:
            recovered.add(cause)
            covered += count
    one_offs = sizes.pop(-1)
    return (
        f"{len(recovered)} of {len(sizes)} causes, holding {covered / sizes.total():.0%} of "
        f"planted turns; {len(patterns)} patterns; {stray / one_offs:.1%} of one-offs in a pattern"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 50_000])
    parser.add_argument("--causes", choices=CAUSES, default="held-out")
    options = parser.parse_args()
    for size in options.sizes:
        rows = planted(CAUSES[options.causes], size, options.data)
        with TemporaryDirectory() as home:
            misspoke = Installation(Path(home))
            misspoke.ingest(as_call(mistake) for _, mistake in rows)
            patterns = misspoke.suggest("--no-llm")
        print(f"{size:,}: {score([cause for cause, _ in rows], patterns)}; {misspoke.cost}")


if __name__ == "__main__":
    main()
