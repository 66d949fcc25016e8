import json
import sqlite3
from importlib.metadata import version

from django.core.management import get_commands

from misspoke.cli import APPS
from tests.service import Service


def test_the_demo_tells_its_story_apart_from_real_data(tmp_path):
    service = Service(tmp_path)
    service.env["DATABASE_URL"] = f"sqlite:///{service.home}/real.sqlite3"
    built = service.run("demo", "--no-serve", "--json")
    counts = json.loads(built.stdout)
    assert "%|" not in built.stderr  # No progress bar in a pipe.
    assert min(counts.values()) > 0
    assert [path.name for path in service.home.glob("*.sqlite3")] == []
    demo = sqlite3.connect(service.home / "demo/misspoke.sqlite3")
    [(message,)] = demo.execute(
        "SELECT message FROM dashboards_alert WHERE rule = 'flag_rate' AND cleared_at IS NULL"
    )
    assert "Prompt v15 began" in message
    assert demo.execute("SELECT count(*) FROM qa_task").fetchone()[0] > 0
    assert demo.execute("SELECT error FROM jobs_job WHERE error != ''").fetchall() == []
    service.env |= {"MISSPOKE_HOME": str(service.home / "demo"), "DATABASE_URL": ""}
    service.run("report", "--out", report := tmp_path / "report.html")
    assert "simulated data" in report.read_text()


def test_the_production_settings_pass_the_deployment_checks(service):
    service.env["MISSPOKE_URL"] = "https://misspoke.example.com"
    assert "no issues" in service.run("check", "--deploy", "--fail-level=WARNING").stdout


def test_an_unknown_time_zone_is_named(service):
    service.env["MISSPOKE_TIME_ZONE"] = "Mars/Olympus"
    failed = service.run("rates", check=False)
    assert "MISSPOKE_TIME_ZONE" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_the_help_and_the_version_are_our_own(service):
    listed = service.run("--help").stdout
    ours = {name for name, app in get_commands().items() if app.split(".")[0] in APPS}
    assert {line.split()[0] for line in listed.splitlines() if line.startswith("  ")} == ours
    assert service.run("help").stdout == listed
    assert "startproject" not in listed
    assert service.run("--version").stdout.strip() == version("misspoke")


def test_starting_loads_no_heavy_library(service):
    code = "from django.urls import reverse; import sys; reverse('healthz'); print(*sys.modules)"
    loaded = set(service.run("shell", "--command", code).stdout.split())
    assert "qa.models" in loaded
    assert not loaded & {"onnxruntime", "openai", "pandas", "scipy.stats", "sklearn", "torch"}
