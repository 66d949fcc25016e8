"""Every role against every page, action, route and kind of job in `tests/misspoke/access.py`."""

import html
import re
from contextlib import contextmanager
from urllib.parse import parse_qsl

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from backoffice.jobs import queue, schedule
from backoffice.jobs.kinds import KINDS
from backoffice.jobs.models import Job
from backoffice.jobs.runner import run_now
from dashboards.models import Alert, Channel
from detection_logs.detectors.models import LlmUsage
from detection_logs.documents.article import Article
from detection_logs.documents.versions import store_articles
from detection_logs.models import Agent, MaskPattern
from knowledge.models import ExpectedQuestion
from misspoke.api import api as routes
from tests.cast import asked, call, label, said, store, verdict
from tests.instructions.hotel import slips
from tests.misspoke.access import HARMLESS, JOBS, LOGGED_IN, MODELS, OPERATORS, PAGES, ROUTES
from tests.training.reviewed import run

ROLES = [*sorted(LOGGED_IN), None]
FORMS = ("changelist", "add", "change", "history", "delete")


@pytest.fixture
def world(api, settings, tmp_path):
    """A row of everything that a page can show."""
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path
    slips("s", 6, correction="It is free.")
    opinions = verdict(), verdict(True, "new@1", shadow=True), label(True), label(False, "ben")
    store(call("c", asked(), said("It is $5.", *opinions), agent="hotel", prompt="Be brief."))
    fees = [Article(id=f"{fee}", content=f"The late fee is ${fee}.") for fee in (25, 35)]
    store_articles(fees, None, by="test")
    api.post("/webhooks/vapi", {"unreadable": True})
    run("compare", "new@1", "--no-reviews")
    run_now("draw", reviews=2)
    run_now("audit", nli=False, llm=False)
    run_now("suggest", llm=False)
    run_now("export", recipe={"format": "sft"})
    schedule.install_schedule()
    hotel = Agent.objects.get()
    Alert.objects.create(agent=hotel, rule="flag_rate", message="Up.", opened_at=timezone.now())
    Channel.objects.create(name="team", address="team@example.com")
    ExpectedQuestion.objects.create(agent=hotel, text="Is there a fee?")
    MaskPattern.objects.create(name="member", pattern="M-[0-9]+")
    LlmUsage.objects.create(model="any", prompt_tokens=1, completion_tokens=1, latency_ms=1)


def row_of(label):
    model = apps.get_model(label)
    listing = admin.site._registry.get(model)
    rows = listing.get_queryset(RequestFactory().get("/")) if listing else model.objects
    return rows.order_by("pk")[0].pk


def admin_name(label, form):
    return f"admin:{label.replace('.', '_')}_{form}"


def requests():
    """Who may send it, the address, and for a POST its data."""
    for name, page in PAGES.items():
        arguments = [row_of(each) if isinstance(each, str) else each for each in page.arguments]
        address = reverse(name, args=arguments)
        yield from [(page.who, address, None), (page.who, address, {"format": "sft"})]
    for name, model in MODELS.items():
        row = row_of(name)
        at = {
            form: reverse(admin_name(name, form), args=[row] * (form in FORMS[2:]))
            for form in FORMS
        }
        yield from [(model.view, at[form], None) for form in ("changelist", "change", "history")]
        yield from [(model.add, at["add"], None), (model.add, at["add"], {})]
        yield from [(model.delete, at["delete"], None), (model.delete, at["delete"], {"post": 1})]
        yield model.change, at["change"], {}
        for action, who in model.actions.items():
            yield who, at["changelist"], {"action": action, "_selected_action": row}
        for button, who in model.buttons.items():
            form, data = button.split()
            yield who, at[form], dict(parse_qsl(data))


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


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


def test_each_role_is_let_in_where_the_table_says_and_nowhere_else(world, login):
    wrong = []
    for role in ROLES:
        client = login(role) if role else Client()
        for who, address, data in requests():
            if (got := outcome(client, address, data)) != ("let in" if role in who else "refused"):
                wrong.append(f"{role}: {got}: {address} {data}")
    assert not wrong, "\n".join(wrong)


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
            client.post(f"{listing}add/", {"kind": name, "format": "sft", "detector": "facts"})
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
