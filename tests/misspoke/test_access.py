import pytest
from django.contrib import admin
from django.test import Client
from django.urls import reverse

from backoffice.models import AuditEntry
from backoffice.throttle import KEYS
from detection_logs.keys import revoke
from detection_logs.models import ApiKey
from qa.queue.draw import draw
from tests.cast import PASSWORD, label, store, traffic
from tests.misspoke.access import ROUTES


@pytest.fixture
def calls(db):
    store(*traffic(20, prompt="Be brief."), label(call="c0", turn=1))
    draw(10)


def test_a_revoked_key_opens_nothing(api):
    revoke(ApiKey.objects.get(), by="test")
    for route in ROUTES:
        assert api.generic(*route.format(id="c", platform="vapi").split()).status_code == 401, route
    assert Client().get("/healthz").status_code == 200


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
