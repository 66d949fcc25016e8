import gc
import re
import shutil
from pathlib import Path

import pytest
from django.contrib.auth.models import Group, User
from django.core import serializers
from django.db import connection
from django.test import Client
from hypothesis import settings as hypothesis_settings

from detection_logs.keys import make_key
from detection_logs.models import Installation
from detection_logs.spellings import agent_called
from tests.cast import PASSWORD
from tests.service import Service

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
CAST = {"ana": "reviewers", "ben": "reviewers", "cy": "reviewers", "lee": "leads", "olu": "ops"}
CAST |= {"kit": "clients"}


@pytest.fixture(scope="session")
def shared_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("The public data sets are not in ../shared/data.")
    return SHARED / "data"


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Gives what the migrations granted, since a test with real commits empties every table."""
    with django_db_blocker.unblock():
        Installation.objects.create(pk=1, seed="test", time_zone="UTC")
        return serializers.serialize("json", Group.objects.all(), use_natural_foreign_keys=True)


@pytest.fixture
def login(db, django_db_setup):
    """`login("ana")` is a client for one of CAST, or for "admin"."""
    if not Group.objects.exists():
        for group in serializers.deserialize("json", django_db_setup):
            group.save()

    def login(name, only=()):
        user, new = User.objects.get_or_create(
            username=name, is_staff=True, is_superuser=name == "admin"
        )
        if new:
            user.set_password(PASSWORD)
            user.save()
            user.groups.set(Group.objects.filter(name=CAST.get(name)))
        user.agents.add(*map(agent_called, only))
        client = Client()
        client.force_login(user)
        return client

    return login


class Api(Client):
    def post(self, path, data=None, content_type="application/json", **extra):
        return super().post(f"/api/v1{path}", data, content_type, **extra)

    def get(self, path, data=None, **extra):
        return super().get(f"/api/v1{path}", data, **extra)


@pytest.fixture
def api_with(db):
    def api_with(*scopes, only=()):
        _, secret = make_key("test", scopes, by="test", agents=[agent_called(n) for n in only])
        return Api(headers={"Authorization": f"Bearer {secret}"})

    return api_with


@pytest.fixture
def api(api_with):
    """A client with every scope. Its paths start after /api/v1."""
    return api_with("ingest", "review", "read")


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """Migrating takes longer than most tests, so it is done once."""
    Service(home := tmp_path_factory.mktemp("migrated")).run("migrate")
    return home


@pytest.fixture
def service(tmp_path, migrated_home):
    """A separate installation on the embedded database, run as real processes."""
    shutil.copytree(migrated_home, tmp_path / "home")
    with Service(tmp_path / "home") as service:
        yield service


@pytest.fixture
def browse(transactional_db, live_server, login, monkeypatch):
    """`browse("ana", path)` is a Chromium page, logged in.

    The test fails on any console error, and on any request that leaves the server.
    """
    from playwright.sync_api import sync_playwright

    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop.
    Installation.objects.update_or_create(pk=1, defaults={"seed": "test", "time_zone": "UTC"})
    faults = []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        return route.abort()

    def is_fault(line):
        return line.type == "error" and "status of 400" not in line.text  # That is a form's error.

    def browse(name, path, **options):
        options = {"viewport": {"width": 1366, "height": 768}, **options}
        page = browser.new_context(base_url=live_server.url, **options).new_page()
        cookies = [{"name": key, "value": each.value} for key, each in login(name).cookies.items()]
        page.context.add_cookies([cookie | {"url": live_server.url} for cookie in cookies])
        page.route(re.compile(f"^(?!{live_server.url}/)"), refuse)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: is_fault(line) and faults.append(line.text))
        page.goto(path)
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        yield browse
        browser.close()
        connection.close()  # Django opened a second one inside Playwright's event loop.
    assert faults == []


def pytest_addoption(parser):
    parser.addoption(
        "--database-only", action="store_true", help="Run only what a second database can change."
    )


def depends_on_the_database(item):
    uses = item.get_closest_marker("django_db") or {"db", "transactional_db"} & {*item.fixturenames}
    return uses and "browse" not in item.fixturenames and not item.get_closest_marker("once")


def pytest_collection_modifyitems(config, items):
    gc.freeze()  # Or each full collection would walk all that the tests import.
    if config.getoption("--database-only"):
        items[:] = filter(depends_on_the_database, items)
