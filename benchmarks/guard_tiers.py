"""The time that each of the guard's tiers takes over a sentence of the tau-bench answers.

python -m benchmarks.guard_tiers DATA
"""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.guard_answers import TOPICS, answers, rules, show
from grounding.cases import cases_of, context_before
from grounding.detector import Case
from grounding.loading import load_detector
from guard import Topics

SENTENCES = 2_000
IMPORT = (
    "import time; began = time.perf_counter(); import guard; print(time.perf_counter() - began)"
)


def measure(name: str, cases: list[Case], check: Callable[[Case], object]) -> None:
    seconds, found = [], 0
    for case in cases:
        began = time.perf_counter()
        found += bool(check(case))
        seconds.append(time.perf_counter() - began)
    show(f"{name}, {found} flagged", seconds)


def measure_topics(topics: Topics, cases: list[Case]) -> None:
    """No sentence profits from the windows of an earlier one."""
    waits, totals, found = [], [], 0
    for case in cases:
        topics.closest.cache_clear()
        began = time.perf_counter()
        for word in re.finditer(r"\s\S", case.sentence):
            if window := topics.newest_window(case.sentence[: word.end()]):
                topics.closest(window)
        written = time.perf_counter()
        found += bool(topics.check(case.sentence))
        waits.append(time.perf_counter() - written)
        totals.append(time.perf_counter() - began)
    show(f"topics once the sentence has ended, {found} flagged", waits)
    show("topics in all, with the windows embedded while it is written", totals)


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
    measure_topics(second, cases)
    measure("facts", cases, lambda case: getattr(third.judge([case])[0], "hallucination", False))
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    show("import guard", imports)


if __name__ == "__main__":
    main()
