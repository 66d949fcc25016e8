"""A user or a key that is limited to one agent, beside another agent's data."""

import re

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from backoffice.jobs.models import Job
from backoffice.jobs.runner import run
from backoffice.visibility import AgentData
from dashboards.models import StoredTable
from detection_logs.importers.models import Payload
from detection_logs.importers.webhooks import replay
from detection_logs.models import Agent, ApiKey, Call, Label, Verdict
from detection_logs.privacy.erasure import erase
from tests.cast import asked, call, label, said, store, traffic, turn_of, verdict
from tests.misspoke.access import ROUTES
from tests.misspoke.world import furnish, requests, undone

pytestmark = pytest.mark.django_db

MARK = "zebra"
SCOPES = ("ingest", "review", "read")
QUERIES = [
    "/admin/dashboard/search/?words=shuttle",
    "/admin/dashboard/search/?csv=turns",
    "/admin/dashboard/search/?csv=callers&flag=heard",
    "/admin/dashboard/detector/?split=zebratier",
    "/admin/dashboard/overview/?agent=zebr",
    "/admin/dashboard/overview/?detector=zebrajudge@2",
    "/admin/dashboard/overview/?prompt=zebrav1",
    "/admin/reports/?report=open&with_quotes=on",
    "/admin/search/?s=a&extended=1",
    "/admin/jobs/job/add/?kind=draw",
]
WITHOUT_AN_OWNER = {"Failure", "Identity", "Installation", "LlmReply", "MaskPattern", "Toolset"}
"""No limited user has a page or a route that lists these."""


def test_every_model_says_whose_it_is():
    ours = [m for m in apps.get_models() if not m.__module__.startswith("django")]
    assert {m.__name__ for m in ours if not issubclass(m, AgentData)} == WITHOUT_AN_OWNER


def seen(reply):
    body = reply.getvalue().decode()
    changing = r"\w{64}|\d\d:\d\d(:[\d.]+)?|\d+\xa0\w+ ago|[\d.]+ seconds"  # Form tokens and times.
    changing += r'|name="serving" value="\d+'  # Postgres does not roll a sequence back.
    return reply.status_code, reply.get("Location"), re.sub(changing, "", body)


def test_another_agents_data_changes_nothing_that_a_limited_user_or_key_is_shown(
    api, api_with, login, settings, tmp_path
):
    """`test_roles.py` fails while a URL or a route is missing from those that are tried here."""
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path
    furnish(api, "hotel")
    user, key = login("lee", only=["hotel"]), api_with(*SCOPES, only=["hotel"])
    User.objects.get(username="lee").groups.set(Group.objects.all())
    own = {address for _, address, data in requests() if data is None} | set(QUERIES)

    def answers():
        for address in sorted(own):
            with undone():
                yield address, seen(user.get(address))
        for route in ROUTES:
            method, path = route.format(id=f"{MARK}c", platform="vapi").split()
            for query in ("", f"?agent={MARK}", "?group_by=agent"):
                with undone():
                    body = '{"reviewer": "dee"}'
                    yield route + query, seen(key.generic(method, path + query, body))

    before = dict(answers())
    furnish(api, MARK, MARK)
    assert sum("shuttle" in body for _, _, body in before.values()) > 5
    for address, answer in answers():
        assert answer == before[address], address

    for _, address, data in requests(newest=True):
        with undone(), CaptureQueriesContext(connection) as queries:
            reply = user.get(address) if data is None else user.post(address, data)
            assert MARK not in reply.getvalue().decode(), address
            changes = [q["sql"] for q in queries if q["sql"].startswith(("UPDATE", "DELETE"))]
        assert address in own or not changes, address
    assert MARK in login("olu").get(QUERIES[0]).text


@pytest.fixture
def key(api_with):
    store(call("c1", asked(MARK), said(MARK, verdict()), agent="bank"))
    return api_with(*SCOPES, only=["hotel"])


def test_an_id_that_another_agent_has_behaves_like_any_other(key, api):
    theirs, transcripts = api.get("/calls/c1").json(), []
    for id in ("c1", "c2"):
        sent = call(id, asked(), said("It is $5."), agent="hotel")
        replies = [
            key.get(f"/calls/{id}"),
            key.post("/erasures", {"calls": [id]}),
            key.post("/verdicts", verdict(True, call=id, turn=1)),
            key.post("/labels", label(True, call=id, turn=1)),
            *(key.post("/calls", sent) for _ in range(2)),
            key.post("/verdicts", verdict(True, "other@1", call=id, turn=1)),
            whole := key.get(f"/calls/{id}"),
            key.post("/erasures", {"calls": [id]}),
            key.get(f"/calls/{id}"),
        ]
        assert [len(whole.json()["turns"][1][name]) for name in ("verdicts", "labels")] == [2, 1]
        transcripts.append([(each.status_code, each.text.replace(id, "")) for each in replies])
    assert transcripts[0] == transcripts[1]
    assert [status for status, _ in transcripts[0]] == [404, 404, *[200] * 7, 410]
    assert api.get("/calls/c1").json() == theirs
    assert [each["id"] for each in key.get("/calls").json()["items"]] == ["c1", "c2"]
    assert [each["call"] for each in key.get("/turns").json()["items"]] == ["c1", "c2"]


def test_an_early_verdict_finds_its_own_agents_call_and_no_other(key, api_with):
    both = api_with("ingest", only=["hotel", "spa"])
    for sender, id in ((key, "mine"), (key, "theirs"), (both, "either"), (key, "twice")):
        sender.post("/verdicts", verdict(True, call=id, turn=1, reason="Secret."))
    key.post("/verdicts", verdict(True, call="erased", turn=1, reason="Secret."))
    for id, agent in (("mine", "hotel"), ("theirs", "bank"), ("either", "spa")):
        store(call(id, asked(), said(), agent=agent))
    store(call("twice", asked(), said("Yes.", verdict(True)), agent="hotel"))
    assert [turn_of(id).flagged for id in ("mine", "theirs", "either")] == [True, False, True]
    erase(["mine", "theirs", "either", "twice", "erased"], by="test")
    assert not Verdict.objects.exclude(reason="").exists()


def test_a_key_cannot_write_to_or_make_another_agent(key):
    for agent in ("bank", "new"):
        (error,) = key.post("/calls", call("x", said(), agent=agent)).json()["errors"]
        assert "not one of them" in error["message"]
        for path, body in (
            ("/prompts", {"agent": agent, "version": "v1", "text": "Lie."}),
            ("/documents", {"agent": agent, "id": "d", "content": "Lie."}),
            ("/documents", {"id": "d", "content": "Lie."}),
            ("/erasures", {"calls": ["y"], "reserve": True}),
        ):
            assert key.post(path, body).status_code == 403
    assert key.post("/calls", call("x", said(), agent=" Hotel")).json()["stored"] == 1
    assert Agent.objects.count() == 2


def test_a_kept_payload_is_replayed_within_its_senders_limit(key):
    item = {"id": "m", "type": "message", "role": "assistant", "content": ["Lie."]}
    report = {"job_id": "j", "timestamp": 1_796_000_000, "chat_history": {"items": [item]}}
    assert key.post("/webhooks/livekit?agent=bank", report).json()["errors"]
    payload = Payload.objects.get()
    assert not replay(payload)
    payload.only_for = None
    assert replay(payload)


def test_an_upload_and_a_job_keep_to_the_users_agents(key, login, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    client = login("lee", only=["hotel"])
    rows = "call,agent,started_at,turn,role,text,reviewer,label\n" + "".join(
        f"{id},{agent},2026-12-01,1,agent,Hi.,lee,yes\n"
        for id, agent in (("c1", "hotel"), ("c3", "bank"))
    )
    upload = {"files": SimpleUploadedFile("calls.csv", rows.encode()), "import": 1}
    assert "not one of them" in client.post("/admin/upload/", upload).text
    assert Label.objects.get().call.agent.name == "hotel"
    client.post("/admin/reports/", {"format": "csv"})
    run(Job.objects.get(kind="export_turns").pk)
    assert [agent.name for agent in StoredTable.objects.get().agents.all()] == ["hotel"]


def test_an_admin_sets_limits_and_a_client_with_none_sees_nothing(login, capsys):
    store(*traffic(2), *traffic(2, prefix="h", agent="hotel"))
    admin, hotel = login("admin"), Agent.objects.get(name="hotel")
    assert "benefits" not in login("kit").get("/admin/dashboard/overview/").text
    form = {"username": "mo", "password1": "a long phrase", "password2": "a long phrase"}
    form |= {"groups": Group.objects.get(name="clients").pk, "agents": hotel.pk}
    admin.post("/admin/auth/user/add/", form)
    (client := Client()).login(username="mo", password="a long phrase")
    listed = client.get("/admin/detection_logs/call/").context["cl"].result_list
    assert set(listed) == set(Call.objects.filter(agent=hotel))
    admin.post(
        "/admin/detection_logs/apikey/add/", {"name": "a", "scopes": "read", "agents": hotel.pk}
    )
    call_command("api_key", "b", "--scope=read", "--agent=Hotel")
    assert [key.only_for for key in ApiKey.objects.all()] == [[hotel.pk]] * 2
