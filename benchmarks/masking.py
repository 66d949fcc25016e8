"""What masking leaves readable in public calls, none of which holds a secret, and what it costs.

python -m benchmarks.masking DATA
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from benchmarks import public_calls
from benchmarks.traffic import simulated_call
from grounding.facts import extract
from grounding.personal.calls import MaskedCall

Turns = list[dict[str, Any]]
REPEATS = 5


def masked(turns: Turns) -> Turns:
    copies = [dict(turn) for turn in turns]
    for fields, name, value in MaskedCall(copies).mask_turns({}):
        fields[name] = value
    return copies


def turn_by_turn(turns: Turns) -> Turns:
    stored: Turns = []
    for turn in turns:
        stored = masked([*stored, turn])
    return stored


def readable(calls: list[Turns]) -> None:
    facts, kept, changed = Counter[str](), Counter[str](), Counter[str]()
    for turns in calls:
        whole = masked(turns)
        for way, after in (("whole", whole), ("turn by turn", turn_by_turn(turns))):
            changed[way] += sum(old != new for old, new in zip(turns, after, strict=True))
        for old, new in zip(turns, whole, strict=True):
            for fact in extract(old["text"]) if old["role"] != "tool" else ():
                facts[fact.kind] += 1
                kept[fact.kind] += new["text"].count(fact.text) == old["text"].count(fact.text)
    tools = sum(turn["role"] == "tool" for turns in calls for turn in turns)
    print(f"  {sum(map(len, calls)):,} turns, {tools:,} of them tools'. Changed: {dict(changed)}")
    for kind, count in facts.most_common():
        print(f"  {kind}: {kept[kind]:,} of {count:,} readable")


def cost(calls: list[Turns]) -> None:
    def once() -> float:
        started = time.process_time()
        for turns in calls:
            MaskedCall(turns).mask_turns({})
        return time.process_time() - started

    seconds = min(once() for _ in range(REPEATS))
    turns = [turn for each in calls for turn in each]
    size = sum(len(turn["text"]) + len(json.dumps(turn.get("arguments", ""))) for turn in turns)
    print(f"  {1e6 * seconds / len(turns):.1f} µs a turn of {size // len(turns)} characters")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for read in (public_calls.eva, public_calls.tau_bench):
        print(read.__name__)
        calls = [call.model_dump(mode="json")["turns"] for call in read(data)]
        readable(calls)
        cost(calls)
    print("simulated traffic")
    random, day = Random(0), public_calls.SOME_DAY.date()
    cost([simulated_call(random, "c", day)["turns"] for _ in range(500)])


if __name__ == "__main__":
    main()
