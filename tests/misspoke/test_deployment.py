"""The service on the servers that teams deploy it with."""

import json
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import psycopg
import yaml

from tests.cast import asked, call, label, said, verdict
from tests.llm_server import LlmServer, Reply
from tests.servers import PgBouncer, Postgres, RabbitMq
from tests.service import ROOT, Service, free_port, kill, wait_for

MAIN_PATHS = """
from django.core.management import call_command as run
from django.contrib.auth.models import User
from django.test import Client
run("ingest", "{home}/calls.jsonl")
run("compare", "new@1", "--no-reviews")
run("draw", "--reviews=5")
run("rates")
run("export", "--format=sft", "--out={home}/set")
run("table", "--out={home}/turns.csv")
run("report", "--out={home}/report.html")
run("dump")
(client := Client()).force_login(User.objects.create_superuser("admin"))
for flag in ("", "heard"):
    sheet = client.get(f"/admin/dashboard/search/?words=copay&flag={{flag}}&csv=turns")
    assert b"c39" in b"".join(sheet.streaming_content)
run("erase", "c0")
"""
WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted"


def test_behind_pgbouncer_a_killed_upgrade_resumes_and_the_main_paths_work(tmp_path):
    opinions = verdict(True), verdict(False, "new@1", shadow=True), label(True)
    calls = [call(f"c{n}", asked(), said(f"Your copay is ${n}.", *opinions)) for n in range(40)]
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, calls)))
    with (
        Postgres() as postgres,
        PgBouncer(postgres) as pooler,
        Service(tmp_path, DATABASE_URL=pooler.url, MISSPOKE_JOB_LEASE_SECONDS="1") as service,
    ):
        service.run("migrate", "qa", "0002")
        kill_while_blocked(service, postgres, "qa_queue", "migrate")
        assert "Run `misspoke migrate`" in service.run("doctor", check=False).stdout
        service.run("migrate")
        service.run("shell", "-c", MAIN_PATHS.format(home=tmp_path))
        report, table = ((tmp_path / name).read_text() for name in ("report.html", "turns.csv"))
        assert len(table.splitlines()) == 41

        kill_while_blocked(
            service, postgres, "qa_queue", "report", "--out", tmp_path / "report.html"
        )
        kill_while_blocked(service, postgres, "qa_queue", "table", "--out", tmp_path / "turns.csv")
        assert (tmp_path / "report.html").read_text() == report
        assert (tmp_path / "turns.csv").read_text() == table


def kill_while_blocked(service, postgres, table, *command):
    with psycopg.connect(postgres.url) as blocker:
        blocker.execute(f"LOCK {table}")
        process = service.start("misspoke", *command, stdout=subprocess.DEVNULL)
        wait_for(lambda: postgres.query(WAITING))
        kill(process)
    wait_for(lambda: not postgres.query(WAITING))


SLOW_WORKER = """
import pathlib, sys, time
from misspoke.celery import app
@app.task(name="slow")
def slow(number):
    time.sleep(1.5)
    pathlib.Path(sys.argv[1], str(number)).touch()
for number in range(3):
    app.send_task("slow", [number], queue="long")
app.worker_main(["worker", "-c1", "-Qcelery,long", "--without-mingle", "--without-gossip"])
"""


def test_rabbitmq_does_not_cut_off_a_worker_with_messages_behind_a_long_job(service):
    with RabbitMq() as broker:
        service.env["CELERY_BROKER_URL"] = broker.url
        command = [sys.executable, "-c", SLOW_WORKER, service.home]
        worker = subprocess.Popen(command, env=service.env, start_new_session=True)
        service.processes.append(worker)
        wait_for(lambda: (service.home / "2").exists() or worker.poll() is not None)
        assert worker.poll() is None
        assert "Timeout used" not in "".join(
            log.read_text() for log in Path(broker.folder).glob("log/*.log")
        )
        health = healths(service, "--wait=60")
    assert (health["broker"], health["worker"], health["long worker"]) == ("ok",) * 3
    assert health["schedule"] == "fail"


def healths(service, *options):
    done = service.run("doctor", "--json", *options, check=False)
    checks = json.loads(done.stdout)["checks"]
    assert all(check["advice"] for check in checks if check["health"] != "ok")
    assert done.returncode == any(check["health"] == "fail" for check in checks)
    assert "hunter2" not in done.stdout + done.stderr
    return {check["part"]: check["health"] for check in checks}


def test_doctor_names_each_part_that_is_down(service):
    with LlmServer() as llm:
        llm.script("OK", Reply(status=401))
        service.env |= llm.environment | {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": str(free_port())}
        assert healths(service, "--wait=0.1") == {
            "database": "ok",
            "broker": "ok",
            "LLM": "ok",
            "mail": "fail",
            "worker": "warn",
            "long worker": "warn",
            "schedule": "warn",
            "disk": ANY,
        }
        nowhere = f"user:hunter2@127.0.0.1:{free_port()}"
        service.env["DATABASE_URL"] = f"postgres://{nowhere}/db"
        service.env["CELERY_BROKER_URL"] = f"redis://{nowhere}"
        health = healths(service)
    assert (health["database"], health["broker"], health["LLM"]) == ("fail",) * 3


def test_composes_settings_reach_postgres_with_any_password(tmp_path):
    password, compose = "p@ss/w:rd#%?", yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())
    with Postgres() as postgres:
        with psycopg.connect(postgres.url, autocommit=True) as admin:
            admin.execute(f"CREATE USER misspoke PASSWORD '{password}'")
            admin.execute("CREATE DATABASE misspoke OWNER misspoke")
            Path(postgres.folder, "data/pg_hba.conf").write_text("host all all all scram-sha-256")
            admin.execute("SELECT pg_reload_conf()")
        environment = {
            name: re.sub(r"\$\{POSTGRES_PASSWORD[^}]*}", password, value).replace(
                "@postgres/", f"@127.0.0.1:{postgres.port}/"
            )
            for name, value in compose["services"]["web"]["environment"].items()
        }
        assert "[ ] 0001_initial" in Service(tmp_path, **environment).run("showmigrations").stdout
