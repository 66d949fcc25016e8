"""Against node-oidc-provider, a certified OpenID provider, on loopback."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from misspoke.environment import group_roles
from tests.service import ROOT, free_port, kill, wait_for

pytestmark = [pytest.mark.django_db, pytest.mark.once]

MAPPING = "QA team=reviewers, qa-leads=leads, it=admins, acme=clients:hotel, acme=clients:spa"


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("The provider needs Node.js.")
    folder, port = ROOT / ".cache" / "oidc-provider", free_port()
    if not (folder / "node_modules").is_dir():
        subprocess.run(["npm", "install", "--prefix", folder, "oidc-provider@8.8.1"], check=True)
    script = shutil.copy(Path(__file__).with_name("provider.mjs"), folder)
    people = tmp_path_factory.mktemp("provider") / "people.json"
    command = ["node", script, str(port), "http://testserver/admin/sso/finish/", people]
    process = subprocess.Popen(command, start_new_session=True)

    def is_up():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/jwks", trust_env=False).is_success
        except httpx.TransportError:
            return False

    wait_for(is_up, 30)
    yield f"http://127.0.0.1:{port}", people
    kill(process)


@pytest.fixture
def visit(issuer, login, settings):
    """Takes a browser through the provider's forms, and gives the address that it is sent to."""
    settings.OIDC_ISSUER, people = issuer
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "misspoke", "a test secret"
    settings.OIDC_GROUPS = group_roles(MAPPING)

    def visit(client, subject, then="/admin/todo/", **claims):
        people.write_text(json.dumps({subject: claims}))
        button = re.search(
            'href="(/admin/sso/[^"]*)', client.get("/admin/login/", {"next": then}).text
        )
        address = client.get(button[1])["Location"]
        with httpx.Client(base_url=settings.OIDC_ISSUER, trust_env=False) as browser:
            while not address.startswith("http://testserver"):
                if (reply := browser.get(address)).is_success:
                    prompt = re.search('name="prompt" value="(.*?)"', reply.text)[1]
                    form = {"prompt": prompt, "login": subject, "password": "any"}
                    reply = browser.post(address, data=form)
                address = reply.headers["Location"]
        return address

    return visit


def sign_on(visit, subject, **claims):
    client = Client()
    reply = client.get(visit(client, subject, **claims), follow=True)
    return get_user(client), reply


def test_roles_and_agents_follow_the_providers_groups_at_each_login(visit):
    user, reply = sign_on(visit, "u1", preferred_username="dee", groups=["qa-leads", "other"])
    assert reply.redirect_chain == [("/admin/todo/", 302)]
    assert (user.username, user.has_perm("qa.rule"), user.agents.count()) == ("dee", True, 0)
    again, _ = sign_on(visit, "u1", preferred_username="renamed", groups=["acme"])
    assert again == user
    assert not again.has_perm("qa.rule")
    assert [agent.name for agent in again.agents.all()] == ["hotel", "spa"]
    assert sign_on(visit, "u1", groups="it")[0].is_superuser
    nobody, reply = sign_on(visit, "u1", groups=["other"])
    assert nobody.is_anonymous
    assert "None of your groups has a role here" in reply.text
    assert not User.objects.get().get_all_permissions()
    assert sign_on(visit, "u2")[0].is_anonymous
    assert User.objects.count() == 1


def test_only_a_verified_address_takes_over_an_account(visit, login):
    for name in ("ana", "admin"):
        login(name)
        User.objects.filter(username=name).update(email=f"{name}@example.com")
    claims = {"groups": ["QA team"], "preferred_username": "ana", "email": "Ana@example.com"}
    assert sign_on(visit, "u1", **claims)[0].username == "ana-2"
    User.objects.filter(username="ana-2").update(is_active=False)
    assert "turned off" in sign_on(visit, "u1", **claims)[1].text
    claims["email_verified"] = True
    ana, _ = sign_on(visit, "u2", **claims)
    assert (ana.username, ana.has_usable_password()) == ("ana", False)
    assert sign_on(visit, "u3", **claims | {"email": "admin@example.com"})[0].username == "ana-3"


def test_an_answer_serves_only_the_browser_that_asked_and_leads_nowhere_else(visit, settings):
    mine, other = Client(), Client()
    address = visit(mine, "u1", then="//elsewhere.test/", groups=["it"])
    assert "Single sign-on failed" in other.get(address, follow=True).text
    assert get_user(other).is_anonymous
    assert mine.get(address)["Location"] == "/admin/"
    settings.OIDC_CLIENT_SECRET = "wrong"
    assert sign_on(visit, "u1", groups=["it"])[0].is_anonymous
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assert "Single sign-on failed" in Client().get("/admin/sso/", follow=True).text


@pytest.mark.parametrize("text", ["team", "team=reviewer", "it=admins:hotel", "acme=clients:"])
def test_a_mapping_that_cannot_be_meant_stops_the_start(text):
    with pytest.raises(ImproperlyConfigured, match="MISSPOKE_OIDC_GROUPS"):
        group_roles(text)
