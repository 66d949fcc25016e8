"""Ingest over HTTP on Postgres: batches beside a bare COPY of the same rows, and live verdicts.

It needs a migrated database in DATABASE_URL, and fills it with simulated calls. The COPY is
measured only if the database starts empty, since it empties the tables again. `--busy` needs the
queue and the labels that `benchmarks.pages` leaves.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date
from http.client import HTTPConnection
from random import Random
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psycopg

from benchmarks.traffic import AGENT_TURNS_A_CALL, simulated_call

CALLS_A_BATCH, BATCH_SENDERS, LIVE_SENDERS, LIVE_SECONDS = 50, 3, 32, 30
REVIEWERS, SECONDS_A_REVIEW = 5, 5
TABLES = [f"detection_logs_{name}" for name in ("call", "turn", "verdict")]
MISSPOKE = [sys.executable, "-m", "misspoke"]


class Server:
    def __init__(self, port: int) -> None:
        make_key = [*MISSPOKE, "api_key", "benchmark", "--scope=ingest", "--scope=review"]
        self.port, self.key = port, subprocess.check_output(make_key, text=True).strip()
        self.process = subprocess.Popen(
            [*MISSPOKE, "serve", f"--port={port}", "--workers=2"],
            env=os.environ | {"CELERY_BROKER_URL": "memory://"},
            stdout=subprocess.DEVNULL,
        )
        while self.process.poll() is None:
            time.sleep(3)
            with suppress(OSError):
                self.send("calls", [b"[]"] * 20)
                return
        sys.exit("The server did not start.")

    def send(self, route: str, bodies: list[bytes], due: np.ndarray | None = None) -> list[float]:
        """Each request's seconds, counted from when it was due, so a backlog is not hidden."""
        connection, seconds = HTTPConnection("127.0.0.1", self.port), []
        for number, body in enumerate(bodies):
            started = time.perf_counter() if due is None else due[number]
            time.sleep(max(0, started - time.perf_counter()))
            connection.request(
                "POST", f"/api/v1/{route}", body, {"Authorization": f"Bearer {self.key}"}
            )
            reply = connection.getresponse()
            assert (reply.status, json.load(reply)["unchanged"]) == (200, 0)
            seconds.append(time.perf_counter() - started)
        return seconds


@contextmanager
def busy(server: Server) -> Iterator[None]:
    """Reviewers label, and a dataset is exported again and again as the long queue would."""
    stop, key = threading.Event(), {"Authorization": f"Bearer {server.key}"}

    def review(number: int) -> int:
        who, done = {"reviewer": f"simulated {number}"}, 0
        with httpx.Client(base_url=f"http://127.0.0.1:{server.port}/api/v1", headers=key) as api:
            while not stop.wait(Random().uniform(0, 2 * SECONDS_A_REVIEW)):
                leased = api.post("/queue/next", json=who).json()
                label = who | {"call": leased["call"], "turn": leased["turn"]}
                done += api.post("/labels", json=label | {"hallucination": False}).json()["stored"]
        return done

    def export() -> None:
        while not stop.is_set():
            with TemporaryDirectory() as out:
                command = ["nice", *MISSPOKE, "export", "--format=sft", f"--out={out}"]
                subprocess.run(command, check=True, capture_output=True)

    with ThreadPoolExecutor(REVIEWERS + 1) as pool:
        exports, reviews = pool.submit(export), pool.map(review, range(REVIEWERS))
        time.sleep(3)
        try:
            yield
        finally:
            stop.set()
        exports.result()
        print(f"Meanwhile, {sum(reviews)} reviews and an export.")


def batches(server: Server, keys: list[str]) -> float:
    random = Random(0)
    calls = [simulated_call(random, key, date.today()) for key in keys]  # noqa: DTZ011
    bodies = [
        json.dumps(calls[at : at + CALLS_A_BATCH]).encode()
        for at in range(0, len(calls), CALLS_A_BATCH)
    ]
    started = time.perf_counter()
    with ThreadPoolExecutor(BATCH_SENDERS) as pool:
        list(
            pool.map(lambda n: server.send("calls", bodies[n::BATCH_SENDERS]), range(BATCH_SENDERS))
        )
    return len(keys) * AGENT_TURNS_A_CALL / (time.perf_counter() - started)


@contextmanager
def backfill(server: Server) -> Iterator[None]:
    """Batches of the same agents and day, as fast as the server takes them."""
    stop, random = threading.Event(), Random(1)
    today = date.today()  # noqa: DTZ011
    calls = [simulated_call(random, f"BATCH-{n}", today) for n in range(CALLS_A_BATCH)]
    body = json.dumps(calls).encode()

    def send(_: int) -> int:
        sent = 0
        while not stop.is_set():
            server.send("calls", [body.replace(b"BATCH", uuid.uuid4().hex.encode())])
            sent += CALLS_A_BATCH * AGENT_TURNS_A_CALL
        return sent

    started = time.perf_counter()
    with ThreadPoolExecutor(BATCH_SENDERS) as pool:
        turns = pool.map(send, range(BATCH_SENDERS))
        try:
            yield
        finally:
            stop.set()
        print(f"Meanwhile, {sum(turns) / (time.perf_counter() - started):,.0f} turns a second.")


def bare_copy(database: psycopg.Connection, turns: int) -> float:
    rows = {}
    for table in TABLES:
        with database.cursor().copy(f"COPY {table} TO STDOUT (FORMAT binary)") as stream:
            rows[table] = b"".join(stream)
    database.execute(f"TRUNCATE {', '.join(TABLES)} CASCADE")
    started = time.perf_counter()
    with database.transaction():
        for table in TABLES:
            with database.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as stream:
                stream.write(rows[table])
    return turns / (time.perf_counter() - started)


def live_verdicts(server: Server, keys: list[str], rate: int, turn: int) -> float:
    """Returns the 99th percentile."""
    verdict = {"detector": "judge@1", "turn": turn, "hallucination": False, "severity": 0.1}
    bodies = [
        json.dumps(verdict | {"call": keys[n % len(keys)], "chunk": rate * 1000 + n}).encode()
        for n in range(rate * LIVE_SECONDS)
    ]
    due = time.perf_counter() + 0.2 + np.arange(len(bodies)) / rate
    with ThreadPoolExecutor(LIVE_SENDERS) as pool:
        parts = pool.map(
            lambda n: server.send("verdicts", bodies[n::LIVE_SENDERS], due[n::LIVE_SENDERS]),
            range(LIVE_SENDERS),
        )
        median, worst = 1000 * np.percentile(np.concatenate(list(parts)), [50, 99])
    reached = len(bodies) / (time.perf_counter() - due[0])
    print(f"Single verdicts, {reached:.0f} a second: median {median:.0f} ms, 99th {worst:.0f} ms")
    return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=6000)
    parser.add_argument("--port", type=int, default=8765)
    parser.add_argument("--rates", type=int, nargs="*", default=[200, 300])
    parser.add_argument("--busy", action="store_true", help="Reviewers and an export as the load.")
    options = parser.parse_args()
    keys = [str(uuid.uuid4()) for _ in range(options.calls)]
    database = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
    was_empty = not database.execute(f"SELECT 1 FROM {TABLES[0]} LIMIT 1").fetchone()
    server = Server(options.port)
    try:
        speed = batches(server, keys)
        print(f"Batches of {CALLS_A_BATCH} calls: {speed:,.0f} agent turns a second", flush=True)
        if was_empty:
            bare = bare_copy(database, len(keys) * AGENT_TURNS_A_CALL)
            print(f"Bare COPY: {bare:,.0f}. Ingest reaches {speed / bare:.2f} of it.", flush=True)
            database.execute("ANALYZE")
        for rate in options.rates:
            quiet = live_verdicts(server, keys, rate, turn=1)
            with busy(server) if options.busy else backfill(server):
                loaded = live_verdicts(server, keys, rate, turn=3)
            print(
                f"Under that load the 99th percentile is {loaded / quiet:.1f} times the quiet one."
            )
    finally:
        server.process.terminate()


if __name__ == "__main__":
    main()
