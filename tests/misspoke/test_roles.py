"""Every role against every page, action, route and kind of job in `tests/misspoke/access.py`."""

import html
import re

import pytest
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from backoffice.jobs import queue, schedule
from backoffice.jobs.kinds import KINDS
from backoffice.jobs.models import Job
from detection_logs.models import Agent, Detector
from misspoke.api import api as routes
from tests.misspoke.access import (
    CLIENT,
    HARMLESS,
    JOBS,
    LOGGED_IN,
    MODELS,
    OPERATORS,
    PAGES,
    ROUTES,
)
from tests.misspoke.world import FORMS, admin_name, furnish, requests, undone

ROLES = [*sorted(LOGGED_IN), None]


@pytest.fixture
def world(api, login, settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path
    furnish(api, "hotel")
    login(CLIENT, only=["hotel"])


def outcome(client, address, data):
    """A refusal counts only if it came before any write."""
    with undone(), CaptureQueriesContext(connection) as queries:
        reply = client.get(address) if data is None else client.post(address, data)
        wrote = any(query["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for query in queries)
    to_login = reply.get("Location", "").startswith(reverse("admin:login"))
    # Django ignores an action that it does not offer to the user.
    ignored = "action" in (data or {}) and f'"{data["action"]}"' not in client.get(address).text
    if reply.status_code == 403 or to_login or ignored:
        return "refused after a write" if wrote else "refused"
    return "let in" if reply.status_code in (200, 302, 400, 405) else reply.status_code


@pytest.mark.once
def test_each_role_is_let_in_where_the_table_says_and_nowhere_else(world, login):
    wrong = []
    for role in ROLES:
        client = login(role) if role else Client()
        for who, address, data in requests():
            if (got := outcome(client, address, data)) != ("let in" if role in who else "refused"):
                wrong.append(f"{role}: {got}: {address} {data}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.once
@pytest.mark.parametrize("role", sorted(LOGGED_IN - {"admin"}))
def test_no_role_is_shown_a_link_that_it_cannot_open(world, login, role):
    """It follows one link of each shape, from the first page on."""
    client, unseen, shapes, refused = login(role), [("/admin/", "")], set(), []
    while unseen:
        address, source = unseen.pop()
        with undone():
            reply = client.get(address, follow=True)
        refused += [f"{address} on {source}"] * (reply.status_code != 200)
        for link in re.findall(
            r'<a [^>]*href="(/admin/[^"#]*)', "" if reply.streaming else reply.text
        ):
            if (shape := re.sub(r"\d+|\?.*", "", link)) not in shapes:
                shapes.add(shape)
                unseen.append((html.unescape(link), address))
    assert refused == []


def url_names(patterns, namespace=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            inner = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from url_names(pattern.url_patterns, inner)
        elif pattern.name or namespace != "admin:":  # Django's unnamed ones only redirect.
            yield f"{namespace}{pattern.name or pattern.pattern}"


def test_the_table_has_every_url_action_and_kind_of_job(login, rf):
    operations = {
        f"{method.upper()} {path}"
        for path, methods in routes.get_openapi_schema()["paths"].items()
        for method in methods
    }
    assert {*operations, "GET /metrics"} == set(ROUTES)
    named = {name for name in url_names(get_resolver().url_patterns) if name[:4] != "api:"}
    forms = {admin_name(name, form) for name in MODELS for form in FORMS}
    assert named == {*PAGES, *forms, *HARMLESS, "metrics"}
    login("admin")
    (request := rf.get("/")).user = User.objects.get()
    for model, listing in admin.site._registry.items():
        assert set(listing.get_actions(request)) == set(MODELS[model._meta.label_lower].actions)
    assert set(KINDS) == set(JOBS)


@pytest.mark.parametrize("scopes", [*sorted(set(ROUTES.values())), "a login", "nothing"])
def test_a_route_opens_only_to_a_key_with_its_scopes(api_with, login, scopes):
    keyless = {"a login": login("admin"), "nothing": Client()}
    client = keyless.get(scopes) or api_with(*scopes.split())
    for route, needed in ROUTES.items():
        status = client.generic(*route.format(id="c", platform="vapi").split()).status_code
        if set(needed.split()) <= set(scopes.split()):
            assert status not in (401, 403), route
        else:
            assert status == (401 if scopes in keyless else 403), route


@pytest.mark.parametrize("role", sorted(LOGGED_IN))
def test_a_job_needs_the_right_of_its_kind_on_every_path(login, role):
    client, user = login(role), User.objects.get(username=role)
    Agent.objects.create(name="hotel")
    Detector.objects.create(name="judge@1")
    schedule.install_schedule()
    entries = {schedule.kind_of(entry).name: entry for entry in schedule.entries()}
    listing = reverse("admin:jobs_job_changelist")
    for name, (who, params) in JOBS.items():
        allowed, kind = role in who, KINDS[name]
        with undone():
            if allowed:
                assert queue.start(name, by=user, **params).started_by == role
            else:
                with pytest.raises(PermissionDenied):
                    queue.start(name, by=user, **params)
        with undone():
            form = {"format": "csv" if name == "export_turns" else "sft", "detector": "facts"}
            client.post(f"{listing}add/", {"kind": name, "challenger": "judge@1", **form})
            assert Job.objects.exists() == (allowed and kind.listed), name
        with undone():
            job = queue.start(name, by="someone", **params)
            client.post(listing, {"action": "cancel", "_selected_action": job.pk})
            assert Job.objects.get().state == ("cancelled" if allowed else "queued"), name
            queue.cancel(job)
            client.post(listing, {"action": "retry", "_selected_action": job.pk})
            assert Job.objects.filter(started_by=role).exists() == allowed, name
        if entry := entries.get(name):
            address = reverse("admin:django_celery_beat_periodictask_change", args=[entry.pk])
            saved = client.post(address, {"when": "0 5 * * *"}).status_code == 302
            assert saved == (role in who & OPERATORS), name
