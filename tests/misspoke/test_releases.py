"""What each release stored opens, whole, in this one."""

import io
import json
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import pytest

from tests.conftest import SHARED
from tests.servers import Postgres
from tests.service import ROOT, Service

ARCHIVES = sorted((SHARED / "releases").glob("*.tar.xz"))
RENAMED = {
    "jobs_auditentry": "backoffice_auditentry",
    "qa_judgement": "qa_finallabel",
    "qa_member": "qa_queuedturn",
}
WORKED_OUT_AGAIN = {"qa_task", "django_migrations", "sqlite_sequence"}
USE = """
import json
from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from detection_logs.models import Call
from misspoke.navigation import SECTIONS
from django.urls import reverse
from training.models import Dataset

rows = {}
with connection.cursor() as cursor:
    for name in connection.introspection.table_names():
        cursor.execute(f"SELECT count(*) FROM {name}")
        [rows[name]] = cursor.fetchone()
client = Client()
client.force_login(User.objects.create_superuser("upgraded"))
pages = [reverse(entry.page) for entries in SECTIONS.values() for entry in entries]
pages += [model.objects.last().get_absolute_url() for model in (Call, Dataset)]
for model in admin.site._registry:
    if row := model.objects.first():
        name = model._meta.label_lower.replace(".", "_")
        pages.append(reverse(f"admin:{name}_change", args=[row.pk]))
broken = [page for page in pages if client.get(page, follow=True).status_code != 200]
lead = User.objects.create(username="upgraded lead")
lead.groups.add(lead.groups.model.objects.get(name="leads"))
print(json.dumps([rows, broken, lead.has_perm("qa.view_finallabel")]))
"""


def holds(new, old):
    """Everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def check(service, folder, rows_before):
    dumped = [json.loads(line) for line in service.run("dump").stdout.splitlines()]
    assert holds(dumped, [json.loads(line) for line in (folder / "dump.jsonl").open()])

    old = json.loads((folder / "rates.json").read_text())
    new = json.loads(service.run("rates", "--json").stdout)
    for name in ("turns", "flagged", "reviewed", "sampled", "uncovered", "basis", "as_reviewed"):
        assert new[name] == old[name]
    for name, rate in old.items():
        if isinstance(rate, dict) and "estimate" in rate:
            assert rate["low"] <= new[name]["estimate"] <= rate["high"]
            assert new[name]["low"] <= rate["estimate"] <= new[name]["high"]

    rows, broken, may_list = json.loads(service.run("shell", "-v0", "-c", USE).stdout)
    assert (broken, may_list) == ([], True)
    for table, count in rows_before.items():
        assert rows[RENAMED.get(table, table)] >= count, table
    again = json.loads(service.run("ingest", folder / "dump.jsonl", "--json").stdout)
    assert again["stored"] == 0


@pytest.fixture(params=ARCHIVES or [None], ids=lambda path: path and path.name.split(".")[0])
def release(request, tmp_path):
    """The commit, its unpacked archive, and the rows of each of its tables."""
    if not request.param:
        pytest.skip("There are no releases in ../shared/releases.")
    subprocess.run(["tar", "-C", tmp_path, "-xf", request.param], check=True)
    with closing(sqlite3.connect(tmp_path / "home/misspoke.sqlite3")) as stored:
        tables = {
            name
            for (name,) in stored.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }
        rows = {
            name: stored.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for name in tables - WORKED_OUT_AGAIN
        }
    return request.param.name.split(".")[0], tmp_path, rows


def test_an_embedded_database_opens(release):
    _, folder, rows = release
    check(Service(folder / "home"), folder, rows)


def test_a_postgres_database_that_the_release_filled_opens(release):
    commit, folder, rows = release
    source = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if source.returncode:
        pytest.skip(f"The history of this checkout lacks {commit}.")
    with tarfile.open(fileobj=io.BytesIO(source.stdout)) as code:
        code.extractall(folder / "code", filter="data")
    with Postgres("-cfsync=off") as postgres:
        then = Service(folder / "home", folder / "code", DATABASE_URL=postgres.url)
        then.run("migrate")
        then.run("move_to_postgres")
        now = Service(folder / "home", DATABASE_URL=postgres.url)
        assert "misspoke migrate" in now.run("rates", check=False).stderr
        now.run("migrate")
        check(now, folder, rows)
