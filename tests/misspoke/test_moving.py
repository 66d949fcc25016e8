"""Backing up, restoring and moving to Postgres keep the labels, the queues and the rates."""

import json
import sqlite3
import subprocess

from tests.cast import label, traffic
from tests.servers import Postgres
from tests.service import Service

STATE = """
import json
from detection_logs.models import Call
from detection_logs.call_json import calls_as_json
from qa.queue.leases import lease_next
from qa.rates.report import measure
from qa.rates.slices import Slice
calls = calls_as_json(list(Call.objects.order_by("key")))
print(json.dumps([calls, measure(Slice()).as_json(), str(lease_next("ana").turn)]))
"""
REVIEW = """
from detection_logs.write_path import write_raw
from qa.queue.draw import draw
from qa.queue.leases import lease_next
draw(20)
for _ in range(12):
    turn = lease_next("ana").turn
    label = {"reviewer": "ana", "hallucination": turn.flagged}
    write_raw([label | {"call": turn.call.key, "turn": 1}], sender="test")
"""


def state(service):
    return json.loads(service.run("shell", "-v0", "-c", STATE).stdout)


def test_a_restored_backup_moves_to_postgres_and_is_restored_there(service, tmp_path):
    items = [*traffic(60, flagged=9, metadata={"a": [1]}), label(True, "lee", call="later", turn=1)]
    (calls := tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, items)))
    service.run("ingest", calls)
    service.run("shell", "-c", REVIEW)
    before = state(service)
    assert before[1]["sampled"] == 12

    (restored := tmp_path / "restored").mkdir()
    live = sqlite3.connect(service.home / "misspoke.sqlite3")
    live.execute("VACUUM INTO ?", [str(restored / "misspoke.sqlite3")])
    with Postgres() as postgres:
        moved = Service(restored, DATABASE_URL=postgres.url)
        moved.run("migrate")
        moved.run("move_to_postgres")
        assert "in use" in moved.run("move_to_postgres", check=False).stderr

        def tool(name, *arguments):
            subprocess.run([postgres.command[0].with_name(name), *arguments], check=True)

        copy = postgres.url.removesuffix("postgres") + "copy"
        tool("pg_dump", "--format=custom", "--file", tmp_path / "dump", postgres.url)
        tool("createdb", "--maintenance-db", postgres.url, "copy")
        tool("pg_restore", "--dbname", copy, tmp_path / "dump")
        moved.env["DATABASE_URL"] = copy
        assert state(moved) == before
        calls.write_text(json.dumps(traffic(1)[0] | {"id": "later"}))
        moved.run("ingest", calls)
        assert json.loads(moved.run("rates", "--json").stdout)["as_reviewed"]["fn"] == 1
