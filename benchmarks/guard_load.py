"""Simultaneous simulated calls in one process, on the real clock, reporting to a real server.

python -m benchmarks.guard_load DATA [--calls 200] [--seconds 90] [--topics] [--facts]

The server is stopped a third of the way in, and started again at the half. Each call replays a
tau-bench conversation; a fifth of its numbers are false, and the caller interrupts a quarter of the
answers within 3 s, and any that lasts 10 to 15 s.
"""

import argparse
import asyncio
import gc
import random
import tempfile
import time
from collections import defaultdict
from itertools import cycle, groupby
from pathlib import Path

from benchmarks.guard_answers import (
    TOPICS,
    Answer,
    answers,
    rules,
    show,
)
from benchmarks.guard_stopwatch import RemoteDetector, Times, take_turn
from examples.service import Service
from grounding.loading import load_detector
from grounding.schema import Role
from guard import Call, Guard, Race, Reporter, Topics


async def converse(
    call: Call,
    number: int,
    script: list[Answer],
    oracle: RemoteDetector,
    until: float,
    times: Times,
) -> list[Race]:
    rng, races, done = random.Random(number), [], 0
    await asyncio.sleep(rng.uniform(0, 5))
    for answer in cycle(script):
        if time.monotonic() > until:
            break
        for turn in answer.call.turns[done if done <= answer.position else 0 : answer.position]:
            if turn.role is not Role.AGENT:
                call.add(turn)
        done, lying = answer.position + 1, rng.random() < 0.2
        oracle.lies[number] = answer.span if lying else ""
        drafts = [answer.false if lying else answer.true, answer.true, answer.true]
        patience = rng.uniform(0.3, 3) if rng.random() < 0.25 else rng.uniform(10, 15)
        races.append(await take_turn(call, drafts, patience, times))
        await asyncio.sleep(rng.uniform(1, 3))
    await call.end()
    return races


async def watch_the_loop(until: float, times: Times) -> None:
    while (began := time.monotonic()) < until:
        await asyncio.sleep(0.05)
        times["lateness of the event loop"].append(time.monotonic() - began - 0.05)


async def outage(service: Service, seconds: float) -> None:
    await asyncio.sleep(seconds / 3)
    await asyncio.to_thread(service.stop)
    await asyncio.sleep(seconds / 6)
    await asyncio.to_thread(service.start)


async def run(options: argparse.Namespace, service: Service, reporter: Reporter) -> dict[str, int]:
    """The number of verdicts that each call gave."""
    scripts = [list(some) for _, some in groupby(answers(options.data), lambda one: one.call.id)]
    oracle, times = RemoteDetector(), defaultdict[str, list[float]](list)
    guard = Guard(
        load_detector("facts") if options.facts else oracle,
        rules=rules(),
        topics=Topics(TOPICS) if options.topics else None,
        reporter=reporter,
    )
    gc.freeze()  # Or each full collection would walk the whole data set, which no agent holds.
    until, calls = time.monotonic() + options.seconds, {}
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(outage(service, options.seconds))
        tasks.create_task(watch_the_loop(until, times))
        for number, script in zip(range(options.calls), cycle(scripts)):
            source = script[0].call
            call = guard.call(
                "airline", source.prompt, started_at=source.started_at, variables={"caller": number}
            )
            calls[call.id] = tasks.create_task(converse(call, number, script, oracle, until, times))
    for name, seconds in times.items():
        show(name, seconds)
    return {id: sum(len(one.turn.verdicts) for one in task.result()) for id, task in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--topics", action="store_true", help="add the second tier")
    parser.add_argument("--facts", action="store_true", help="detect in this process, with facts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        service = Service(Path(home))
        service.start()
        try:
            reporter = Reporter(service.url, service.key, spool=Path(home, "spool"))
            given = asyncio.run(run(options, service, reporter))
            reporter.close(timeout=120)
            stored = {
                id: sum(len(turn.get("verdicts", ())) for turn in call["turns"])
                for id in given
                if "turns" in (call := service.api.get(f"/calls/{id}").json())
            }
        finally:
            service.stop()
    whole = sum(stored.get(id) == count for id, count in given.items())
    print(f"{sum(stored.values())} of {sum(given.values())} verdicts stored")
    print(f"{whole} of {len(given)} calls whole; {reporter.refused} refused, {reporter.lost} lost")


if __name__ == "__main__":
    main()
