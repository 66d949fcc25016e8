import io
import json
import sqlite3
import threading
from itertools import count

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from backoffice.jobs import runner
from backoffice.jobs.models import Job
from backoffice.models import AuditEntry
from detection_logs.documents.models import Version
from detection_logs.importers.models import Connection, Payload
from detection_logs.importers.pull import keys
from detection_logs.models import Call, Turn
from tests.importers.payloads import PAYLOADS, PROMPT, TURNS
from tests.importers.vendors import ARGUMENTS, AUDIO, KEY, NAME, PASSAGE, TOOL, Vendor
from tests.service import kill

ALL = [f"c{n}" for n in range(7)]
every_vendor = pytest.mark.parametrize("vendor", ["vapi", "retell", "elevenlabs"], indirect=True)


@pytest.fixture
def vendor(request, monkeypatch):
    name = getattr(request, "param", "retell")
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    with Vendor(name, count=7) as vendor:
        yield vendor


def pull(vendor, *options):
    out = io.StringIO()
    call_command("pull", vendor.name, "--base-url", vendor.url, "--json", *options, stdout=out)
    return json.loads(out.getvalue())


def stored():
    return sorted(Call.objects.values_list("key", flat=True))


@every_vendor
def test_a_history_comes_whole_with_what_webhooks_lack_through_rate_limits(api, vendor):
    requests = count()
    vendor.before = lambda path: 429 if next(requests) % 4 == 0 else None
    assert pull(vendor)["stored"] == 7
    assert (pull(vendor)["stored"], stored()) == (0, ALL)
    call = api.get("/calls/c0").json()
    assert [(turn["role"], turn["text"]) for turn in call["turns"]] == TURNS
    assert (call["agent"], call["prompt"]) == (NAME, PROMPT)
    assert call["tools"] == [{"type": "function", "function": TOOL | {"parameters": ARGUMENTS}}]
    assert PASSAGE in str([call["variables"], *Version.objects.values_list("content")])
    assert {key for path, key in vendor.requests if path.startswith("/signed/")} <= {""}
    vendor.validate_replies(f"{vendor.name}.types")


@every_vendor
@pytest.mark.parametrize("named", ["", "benefits"])
def test_webhooks_before_and_after_a_pull_give_the_same_calls(api, vendor, named):
    path, payload = f"/webhooks/{vendor.name}?agent={named}", PAYLOADS[vendor.name]
    api.post(path, payload("c0"))
    pull(vendor)
    assert api.post(path, payload("c1")).json() == {"stored": 0, "unchanged": 1, "errors": []}
    assert set(Call.objects.values_list("agent__name", flat=True)) == {named or "a1"}
    assert (Turn.objects.count(), Payload.objects.count()) == (7 * len(TURNS), 0)
    assert api.get("/calls/c0").json()["prompt"] == PROMPT


@every_vendor
def test_a_call_that_ends_late_and_an_earlier_first_day_are_picked_up(db, vendor):
    vendor.unfinished = {"c4"}
    assert pull(vendor, "--since", "2026-12-02")["waiting"] == 1
    assert stored() == ["c3", "c5", "c6"]
    vendor.unfinished = set()
    assert (pull(vendor, "--since", "2026-12-02")["waiting"], stored()) == (0, ALL[3:])
    pull(vendor, "--since", "2026-11-01")
    assert stored() == ALL


@every_vendor
def test_a_key_that_expires_halfway_is_named_as_the_cause_and_loses_nothing(db, vendor):
    def expire(path):
        vendor.key = "newer" if len(vendor.requests) > 7 else KEY

    vendor.before = expire
    with pytest.raises(CommandError, match="refused the key"):
        pull(vendor)
    assert KEY not in str([*Job.objects.values(), *Connection.objects.values()])
    vendor.before, vendor.key = lambda path: None, KEY
    pull(vendor)
    assert (stored(), Call.objects.filter(toolset=None).count()) == (ALL, 0)


def test_one_call_that_the_vendor_cannot_serve_waits_and_stops_no_other(db, vendor):
    vendor.before = lambda path: 503 if path.endswith("/c5") else None
    with pytest.raises(CommandError, match="Not stored: 1"):
        pull(vendor)
    assert len(stored()) == 6
    vendor.before = lambda path: None
    assert pull(vendor)["stored"] == 1


def test_a_draft_that_was_edited_after_a_call_is_not_shown_as_its_prompt(db, vendor):
    vendor.edited = vendor.calls["c3"] - 1
    pull(vendor)
    assert sorted(call.key for call in Call.objects.all() if call.prompt_text) == ALL[3:]


def test_a_redirect_is_not_followed_with_the_key(db, vendor):
    vendor.before = lambda path: 307
    with pytest.raises(CommandError, match="Check the API address"):
        pull(vendor)
    assert len(vendor.requests) == 1


@pytest.mark.parametrize("address", ["http://api.example", "ftp://127.0.0.1", "https://[", "api"])
def test_a_key_is_sent_only_over_https_or_to_this_machine(address):
    with pytest.raises(keys.JobError, match="address"):
        keys.account_hash("vapi", address, KEY)


@every_vendor
def test_a_pull_that_is_killed_goes_on_from_its_bookmark(service, vendor):
    stuck, command = threading.Event(), ("pull", vendor.name, "--base-url", vendor.url)

    def turns_by_call():
        with sqlite3.connect(service.home / "misspoke.sqlite3") as database:
            query = "SELECT count(*) FROM detection_logs_turn GROUP BY call_id"
            return [count for (count,) in database.execute(query)]

    def hang(path):
        if turns_by_call() and path.endswith(("/call", "list-calls", "conversations")):
            stuck.set()
            return 503
        return None

    service.env |= {f"{vendor.name.upper()}_API_KEY": KEY, "MISSPOKE_JOB_LEASE_SECONDS": "1"}
    vendor.before = hang
    process = service.start("misspoke", *command)
    assert stuck.wait(120)
    kill(process)
    vendor.before = lambda path: None
    again = json.loads(service.run(*command, "--json").stdout)
    assert 0 < again["stored"] < 7
    assert turns_by_call() == [len(TURNS)] * 7


def connect(admin, vendor, **fields):
    sent = {"vendor": vendor.name, "key": KEY, "keeps_up": "on", "base_url": vendor.url} | fields
    reply = admin.post(reverse("admin:importers_connection_add"), sent)
    work()
    return reply


def work():
    for job in Job.objects.filter(state="queued"):
        runner.run(job.pk)


def test_a_connection_keeps_up_by_itself_and_never_shows_its_key(login, vendor, monkeypatch):
    monkeypatch.delenv("RETELL_API_KEY")
    connect(admin := login("admin"), vendor)
    vendor.calls["late"] = 2**31
    runner.run_now("keep_up")
    work()
    assert stored() == [*ALL, "late"]
    change = reverse("admin:importers_connection_change", args=[Connection.objects.get().pk])
    moved = admin.post(change, {"vendor": "retell", "base_url": "https://elsewhere.example"})
    assert "Enter the key" in moved.text
    rows = [list(model.objects.values()) for model in (Connection, Job, AuditEntry)]
    assert KEY not in str(rows) + admin.get(change).text + connect(admin, vendor).text


@every_vendor
def test_play_asks_the_platform_afresh(login, vendor):
    connect(login("admin"), vendor)
    call = Call.objects.get(key="c0")
    address = reverse("importers:recording", args=[call.pk])
    assert address in login("ana").get(call.get_absolute_url()).text
    reply = login("ana").get(address, headers={"Range": "bytes=3-"})
    if vendor.name == "elevenlabs":
        assert (reply.status_code, reply.content) == (206, AUDIO[3:])
    else:
        assert reply.url == f"{vendor.url}/signed/{len(vendor.requests)}.wav"


def test_first_steps_lead_from_nothing_to_a_rate(login, vendor):
    def shown():
        return admin.get(reverse("dashboards:first_steps")).text

    admin = login("admin")
    assert "No calls yet" in admin.get("/admin/", follow=True).text
    connect(admin, vendor, key="a wrong key")
    assert "Retell refused the key" in shown()
    connect(admin, vendor)
    assert "Your agents have said 14 turns" in shown()
    admin.post(reverse("qa:draw"), {"reviews": 5})
    assert "Reviewed: 0. Waiting: " in shown()
