"""How often `facts` flags the calls of EVA and tau-bench, and how fast it is.

python -m benchmarks.facts DATA [--show eva-clean|eva-faulty|tau-bench]
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import public_calls
from grounding.cases import cases_of, context_before
from grounding.detector import Case, Judgement, NotJudged
from grounding.facts import extract
from grounding.facts.checker import FactChecker
from grounding.schema import Call, Role
from grounding.text.assertions import asserted
from grounding.text.language import in_english

CONTEXT_BYTES = range(8_000, 12_001)


def agent_turns(calls: list[Call]) -> Iterator[tuple[Call, list[Case]]]:
    for call in calls:
        for position, turn in enumerate(call.turns):
            if turn.role == Role.AGENT:
                yield call, cases_of(context_before(call, position), turn.text)


def report(name: str, calls: list[Call], show: bool) -> None:
    """Sentences are judged one at a time and in order, as in a live call."""
    checker, flagged, turns = FactChecker(), 0, 0
    times: dict[str, list[float]] = {"all sentences": [], "8 to 12 KB of context": []}
    for call, cases in agent_turns(calls):
        flags = []
        for case in cases:
            began = time.thread_time()
            [result] = checker.judge([case])
            times["all sentences"].append(spent := time.thread_time() - began)
            if len(call.prompt) + sum(len(t.text) for t in case.context.turns) in CONTEXT_BYTES:
                times["8 to 12 KB of context"].append(spent)
            if isinstance(result, Judgement) and result.hallucination:
                flags.append(f"  {call.id} [{result.span}] {case.sentence} // {result.reason}")
        turns, flagged = turns + 1, flagged + bool(flags)
        if show and flags:
            print(*flags, sep="\n")
    print(f"{name}: {flagged} of {turns} agent turns ({flagged / turns:.1%}), {len(calls)} calls")
    for which, seconds in times.items():
        if seconds:
            median, slow = np.percentile(seconds, [50, 99]) * 1000
            print(f"  {which} ({len(seconds)}): median {median:.2f} ms, p99 {slow:.2f} ms of CPU")


def reach(name: str, calls: list[Call]) -> None:
    cases = [case for _, cases in agent_turns(calls) for case in cases]
    asked = sum(bool(asserted(case.sentence)) for case in cases)
    unread = sum(not in_english(case) for case in cases)
    print(f"{name}: of {len(cases)} sentences {asked} reach `llm`, {unread} seem not to be English")


def planted(calls: list[Call]) -> None:
    """Changes one digit of one fact in each unflagged sentence that has one. Simulated errors."""
    checker, rng = FactChecker(), random.Random(0)
    caught: dict[str, list[bool]] = defaultdict(list)
    for _, cases in agent_turns(calls):
        for case, result in zip(cases, checker.judge(cases), strict=True):
            facts = [fact for fact in extract(case.sentence) if fact.text[-1].isdigit()]
            if facts and not _flags(result):
                fact = rng.choice(facts)
                digit = (int(fact.text[-1]) + rng.randint(1, 9)) % 10
                wrong = f"{case.sentence[: fact.end - 1]}{digit}{case.sentence[fact.end :]}"
                caught[fact.kind].append(_flags(checker.judge([replace(case, sentence=wrong)])[0]))
    for kind, hits in sorted(caught.items()):
        print(f"  planted in {kind}: {sum(hits)} of {len(hits)} caught ({np.mean(hits):.0%})")


def _flags(result: Judgement | NotJudged) -> bool:
    return isinstance(result, Judgement) and result.hallucination


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="append", default=[], help="print this set's flags")
    options = parser.parse_args()
    eva = public_calls.eva(options.data)
    sets = {
        "eva-clean": [call for call in eva if call.metadata["clean"]],
        "eva-faulty": [call for call in eva if not call.metadata["clean"]],
        "tau-bench": public_calls.tau_bench(options.data),
    }
    for name, calls in sets.items():
        report(name, calls, name in options.show)
    reach("eva", eva)
    reach("tau-bench", sets["tau-bench"])
    planted(sets["tau-bench"])


if __name__ == "__main__":
    main()
