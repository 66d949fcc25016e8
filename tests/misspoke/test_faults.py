"""kill -9 of real processes, with a ledger of what the service acknowledged."""

import itertools
import json
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import psycopg

from tests.cast import traffic
from tests.servers import Postgres, Redis
from tests.service import Service, kill, wait_for

BATCH = 20
START_DRAW = "from backoffice.jobs.queue import start; start('draw', reviews=50)"
DRAW_JOB = "SELECT state, attempts FROM jobs_job WHERE kind = 'draw'"


class Senders:
    """Each sends its batch again until it is acknowledged, as a careful client does."""

    def __init__(self, service):
        self.service, self.key = service, service.key()
        self.acknowledged, self.stop, self.numbers = [], threading.Event(), itertools.count()

    def send(self):
        while not self.stop.is_set():
            batch = traffic(BATCH, flagged=2, prefix=f"b{next(self.numbers)}-")
            wait_for(lambda batch=batch: self.accepts(batch))
            self.acknowledged += [call["id"] for call in batch]

    def accepts(self, batch):
        try:
            status, _ = self.service.request("/api/v1/calls", batch, self.key)
        except (OSError, HTTPException):
            return False
        assert status in (200, 503)
        return status == 200

    def wait_for_more(self):
        so_far = len(self.acknowledged)
        wait_for(lambda: len(self.acknowledged) >= so_far + 4 * BATCH)


def test_killing_any_part_loses_nothing_and_counts_nothing_twice(tmp_path):
    with Postgres() as postgres, Redis() as redis:
        settings = {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url}
        with Service(tmp_path, MISSPOKE_JOB_LEASE_SECONDS="4", **settings) as service:
            service.run("migrate")
            web = service.serve("--workers=2")
            service.start("celery", "-Amisspoke", "beat")
            worker = service.start("celery", "-Amisspoke", "worker", "-c1", "-Qcelery")
            senders = Senders(service)
            with ThreadPoolExecutor(2) as pool:
                sending = [pool.submit(senders.send) for _ in range(2)]
                try:
                    senders.wait_for_more()
                    kill(web)
                    service.serve()
                    senders.wait_for_more()
                    postgres.kill()
                    assert service.request("/healthz")[0] == 503
                    postgres.start()
                    senders.wait_for_more()
                finally:
                    senders.stop.set()
            for sender in sending:
                sender.result()

            with psycopg.connect(postgres.url) as blocker:  # It holds the draw in mid-job.
                blocker.execute("LOCK qa_task")
                service.run("shell", "-c", START_DRAW)
                wait_for(lambda: postgres.query(DRAW_JOB) == [("running", 1)])
                kill(worker)
            service.start("celery", "-Amisspoke", "worker", "-c1", "-Qcelery")
            redis.kill()
            redis.start()
            wait_for(lambda: postgres.query(DRAW_JOB) == [("done", 2)], seconds=240)

            calls = len(senders.acknowledged)
            stored = postgres.query("SELECT key FROM detection_logs_call")
            assert sorted(key for (key,) in stored) == sorted(senders.acknowledged)
            _, rates = service.request("/api/v1/rates", key=senders.key)
            assert (rates["turns"], rates["flagged"]) == (calls, calls // 10)
            assert postgres.query("SELECT count(*) FROM detection_logs_verdict") == [(calls,)]
            assert postgres.query("SELECT turns FROM qa_queue") == [(calls,)]
            assert postgres.query("SELECT count(*) FROM qa_task") == [(50,)]


def test_serve_alone_runs_the_jobs_and_replaces_a_killed_worker_in_any_folder(tmp_path):
    (folder := tmp_path / "work").mkdir()
    for name in ("jobs", "qa", "guard", "training", "celery", "granian", "kombu", "yaml", "email"):
        (folder / f"{name}.py").write_text("raise SystemExit('This file is not ours.')")

    def query(sql):
        with sqlite3.connect(tmp_path / "misspoke.sqlite3", timeout=60) as database:
            return database.execute(sql).fetchall()

    with Service(tmp_path, MISSPOKE_JOB_LEASE_SECONDS="4") as service:
        (calls := tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, traffic(60))))
        service.run("ingest", calls)
        # This keeps the first attempt busy for ever, just after it has claimed the job.
        query(
            "CREATE TRIGGER stall BEFORE INSERT ON qa_task WHEN (SELECT attempts FROM jobs_job "
            "WHERE kind = 'draw') = 1 BEGIN SELECT count(*) FROM "
            "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n); END"
        )
        server = service.serve(stdout=subprocess.PIPE, text=True, cwd=folder)
        assert "password: " in "".join(server.stdout.readline() for _ in range(4))
        service.run("shell", "-c", START_DRAW)
        wait_for(lambda: query(DRAW_JOB) == [("running", 1)])
        killer = ["pkill", "-9", "--parent", str(server.pid), "--full", "queues=celery"]
        subprocess.run(killer, check=True)
        wait_for(lambda: query(DRAW_JOB) == [("done", 2)])
        assert query("SELECT turns FROM qa_queue") == [(60,)]
        assert query("SELECT count(*) FROM qa_task") == [(50,)]
        assert "Try --port" in service.run("serve", "--port", service.port, check=False).stderr
        server.kill()  # The parent alone.
        wait_for(lambda: not service.is_up())
