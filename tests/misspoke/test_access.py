import pytest
from django.contrib import admin
from django.test import Client
from django.urls import reverse

from backoffice.throttle import KEYS
from dashboards.urls import DASHBOARDS
from detection_logs.keys import revoke
from detection_logs.models import ApiKey
from jobs.models import AuditEntry
from misspoke.api import api as routes
from qa.queue.draw import draw
from tests.cast import PASSWORD, label, store, traffic, turn_of

ROUTES = {
    ("post", "/calls"): "ingest",
    ("post", "/verdicts"): "ingest",
    ("post", "/labels"): "review",
    ("post", "/queue/next"): "review",
    ("post", "/queue/skip"): "review",
    ("get", "/calls/c0"): "read",
    ("get", "/rates"): "read",
}
EVERYONE, STAFF, ADMINS = {"ana", "lee", "olu"}, {"lee", "olu"}, set()
PAGES = {
    "/admin/review/": {"ana", "lee"},
    "/admin/review/draw/": {"lee"},
    "/admin/review/void/": {"lee"},
    "{call}": EVERYONE,
    "{call}documents/": EVERYONE,
    "{call}turns/1/": {"ana", "lee"},
    **{f"/admin/dashboard/{name}/": STAFF for name in DASHBOARDS},
    "/admin/dashboard/search/?csv=turns": STAFF,
    "/admin/dashboards/alert/": STAFF,
    "/admin/dashboards/channel/": ADMINS,
    "/admin/qa/dispute/": {"lee"},
    "/admin/qa/finallabel/": STAFF,
    "/admin/qa/queue/": STAFF,
    "/admin/detection_logs/call/": EVERYONE,
    "/admin/detection_logs/agent/": STAFF,
    "/admin/detection_logs/prompt/": STAFF,
    "/admin/detection_logs/detector/": STAFF,
    "/admin/detection_logs/apikey/": ADMINS,
    "/admin/detection_logs/maskpattern/": ADMINS,
    "/admin/jobs/job/": STAFF,
    "/admin/jobs/job/add/": {"olu"},
    "/admin/jobs/auditentry/": ADMINS,
    "/admin/django_celery_beat/periodictask/": {"olu"},
    "/admin/auth/user/": ADMINS,
}


@pytest.fixture
def calls(db):
    store(*traffic(20, prompt="Be brief."), label(call="c0", turn=1))
    draw(10)


@pytest.mark.parametrize("scope", ["ingest", "review", "read"])
def test_a_key_opens_only_the_routes_of_its_scope(api_with, calls, scope):
    client = api_with(scope)
    for (method, path), needed in ROUTES.items():
        status = getattr(client, method)(path).status_code
        assert (status == 403) == (scope != needed), path
    assert (Client.get(client, "/metrics").status_code == 200) == (scope == "read")


def test_no_route_answers_without_a_key_or_with_a_revoked_one(api, login):
    revoke(ApiKey.objects.get(), by="test")
    for client in (api, login("admin")):
        for path, methods in routes.get_openapi_schema()["paths"].items():
            for method, operation in methods.items():
                if "security" in operation:
                    reply = client.generic(method.upper(), path.replace("{", "").replace("}", ""))
                    assert reply.status_code == 401, path
        assert client.generic("GET", "/metrics").status_code == 401
    assert Client().get("/healthz").status_code == 200


@pytest.mark.parametrize("name", ["ana", "lee", "olu", "nobody", None])
def test_each_group_opens_its_own_pages_and_no_others(login, calls, name):
    client = login(name) if name else Client()
    for page, allowed in PAGES.items():
        reply = client.get(page.format(call=turn_of("c0").call.get_absolute_url()))
        if name:
            assert (reply.status_code in (200, 405)) == (name in allowed), page
        else:
            assert reply.url.startswith("/admin/login/")


def test_every_list_and_form_of_the_admin_opens_in_few_queries(
    login, calls, django_assert_max_num_queries
):
    client = login("admin")
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        with django_assert_max_num_queries(12):
            listing = client.get(reverse(f"{name}_changelist"), follow=True)
        assert listing.status_code == 200, name
        assert client.get(reverse(f"{name}_changelist"), {"q": "c0"}).status_code < 400, name
        assert client.get(reverse(f"{name}_add")).status_code in (200, 302, 403), name
        if row := model.objects.last():
            assert client.get(reverse(f"{name}_change", args=[row.pk])).status_code < 400, name


def test_a_key_made_in_the_admin_is_shown_once_and_stored_hashed(login):
    form = {"name": "agent", "scopes": ["read"]}
    secret = login("admin").post("/admin/detection_logs/apikey/add/", form).context["key"].secret
    assert secret not in str(list(ApiKey.objects.values()))
    assert (
        "misspoke_job_wait" in Client().get("/metrics", HTTP_AUTHORIZATION=f"Bearer {secret}").text
    )
    assert AuditEntry.objects.filter(actor="admin", action="made key").exists()


def test_a_user_added_in_the_admin_can_log_in(login):
    form = {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
    login("admin").post("/admin/auth/user/add/", form)
    assert (
        Client().post("/admin/login/", {"username": "new", "password": PASSWORD}).url == "/admin/"
    )


def test_bad_keys_are_throttled_and_good_ones_go_on(api):
    bad = {"Authorization": "Bearer guess"}
    statuses = [api.get("/rates", headers=bad).status_code for _ in range(KEYS.failures + 1)]
    assert statuses == [401] * KEYS.failures + [429]
    assert api.get("/rates").status_code == 200


def test_the_openapi_page_loads_under_the_content_security_policy(browse):
    page = browse("ana", "/admin/")
    assert "script-src 'self'" in page.goto("/api/v1/docs").headers["content-security-policy"]
    page.get_by_text("Send Verdicts").click()
    page.get_by_text('"hallucination"').first.wait_for()
