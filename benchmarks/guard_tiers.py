"""The time of each tier, and what the guard adds to one call at a time, on tau-bench's answers.

python -m benchmarks.guard_tiers DATA
"""

import argparse
import asyncio
import gc
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.guard_answers import TOPICS, Answer, answers, rules, show
from benchmarks.guard_stopwatch import RemoteDetector, Times, take_turn
from grounding.cases import cases_of, context_before
from grounding.detector import Case
from grounding.loading import load_detector
from guard import Guard, Topics

ANSWERS = 500
SENTENCES = 1_000
IMPORT = (
    "import time; began = time.perf_counter(); import guard; print(time.perf_counter() - began)"
)


def measure(
    name: str,
    cases: list[Case],
    check: Callable[[Case], object],
    prepare: Callable[[Case], object] = lambda case: None,
) -> None:
    """Processor time stands beside the clock's, which also counts whatever else is running."""
    clock, processor, found = [], [], 0
    for case in cases:
        prepare(case)
        began, used = time.perf_counter(), time.process_time()
        found += bool(check(case))
        clock.append(time.perf_counter() - began)
        processor.append(time.process_time() - used)
    show(f"{name}, {found} flagged", clock)
    show("  processor time", processor)


def look_ahead(topics: Topics, case: Case) -> None:
    """What is done while the sentence is written. It profits from no earlier sentence."""
    topics.closest.cache_clear()
    for word in re.finditer(r"\s\S", case.sentence):
        if window := topics.newest_window(case.sentence[: word.end()]):
            topics.closest(window)


async def one_at_a_time(replayed: list[Answer]) -> None:
    """The model writes at 30 times its pace, and the caller interrupts it after 50 ms."""
    times: Times = defaultdict(list)
    oracle = RemoteDetector()
    oracle.lies[0] = ""
    guard = Guard(oracle, rules=rules())
    for answer in replayed:
        async with guard.call("airline", answer.call.prompt, variables={"caller": 0}) as call:
            for turn in answer.call.turns[: answer.position]:
                call.add(turn)
            await take_turn(call, [answer.true], 0.05, times, haste=30)
    for name, seconds in times.items():
        show(name, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    replayed = answers(parser.parse_args().data)
    cases = [
        case
        for answer in replayed
        for case in cases_of(context_before(answer.call, answer.position), answer.true)
    ][:SENTENCES]
    first, second, third = rules(), Topics(TOPICS), load_detector("facts")
    gc.freeze()  # Or each full collection would walk the whole data set, which no agent holds.
    asyncio.run(one_at_a_time(replayed[:ANSWERS]))
    measure("rules", cases, lambda case: first.check(first.mask(case.sentence, case.lead_in)))
    measure("topics", cases, lambda case: second.check(case.sentence), partial(look_ahead, second))
    measure("facts", cases, lambda case: getattr(third.judge([case])[0], "hallucination", False))
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    show("import guard", imports)


if __name__ == "__main__":
    main()
