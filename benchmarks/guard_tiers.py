"""The time that each of the guard's tiers takes over a sentence of the tau-bench answers.

python -m benchmarks.guard_tiers DATA
"""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.guard_answers import TOPICS, answers, rules, show
from grounding.cases import cases_of, context_before
from grounding.detector import Case
from grounding.loading import load_detector
from guard import Topics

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cases = [
        case
        for answer in answers(parser.parse_args().data)
        for case in cases_of(context_before(answer.call, answer.position), answer.true)
    ][:SENTENCES]
    first, second, third = rules(), Topics(TOPICS), load_detector("facts")
    measure("rules", cases, lambda case: first.check(first.mask(case.sentence, case.lead_in)))
    measure("topics", cases, lambda case: second.check(case.sentence), partial(look_ahead, second))
    measure("facts", cases, lambda case: getattr(third.judge([case])[0], "hallucination", False))
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    show("import guard", imports)


if __name__ == "__main__":
    main()
