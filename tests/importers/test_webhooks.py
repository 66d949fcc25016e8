import gzip
import hmac
import json
import time
from copy import deepcopy

import pytest
from django.test import Client
from django.utils import timezone

from backoffice.jobs.runner import run_now
from detection_logs.importers.models import Payload
from detection_logs.models import Agent, Call, MaskPattern, Refusal, Turn
from tests.cast import store, verdict
from tests.importers import payloads
from tests.importers.payloads import ANSWER, PAYLOADS, PROMPT, TURNS, text

SECRET = "a-secret"
STORED, UNCHANGED, IGNORED = (
    {"stored": stored, "unchanged": unchanged, "errors": []}
    for stored, unchanged in [(1, 0), (0, 1), (0, 0)]
)


@pytest.fixture(autouse=True)
def secrets(db, settings):
    settings.WEBHOOK_SECRETS = {name: ["an-older-one", SECRET] for name in PAYLOADS}


def signed(platform, body, secret=SECRET, age=0):
    at = int(time.time() - age)
    if platform == "retell":
        from retell.lib.webhook_auth import symmetric

        return {"X-Retell-Signature": symmetric["sign"](body, secret, at * 1000)}
    if platform == "elevenlabs":
        digest = hmac.new(secret.encode(), f"{at}.{body}".encode(), "sha256").hexdigest()
        return {"ElevenLabs-Signature": f"t={at},v0={digest}"}
    return {"X-Vapi-Secret": secret}


def send(platform, payload, **signing):
    body = payload if isinstance(payload, str) else text(payload)
    path = f"/api/v1/webhooks/{platform}"
    return Client().post(path, body, "application/json", headers=signed(platform, body, **signing))


@pytest.mark.parametrize("platform", PAYLOADS)
def test_a_payload_becomes_a_call_with_its_evidence_and_a_retry_changes_nothing(api, platform):
    payload = PAYLOADS[platform]("c1")
    assert api.post(f"/webhooks/{platform}", payload).json() == STORED
    assert api.post(f"/webhooks/{platform}", payload).json() == UNCHANGED
    call = api.get("/calls/c1").json()
    assert [(turn["role"], turn["text"]) for turn in call["turns"]] == TURNS
    assert call["turns"][2]["name"] == "get_plan"
    assert call["turns"][2]["arguments"] == {"member": "M-17"}
    assert call["turns"][3]["offset_ms"] == 6000
    assert (call["agent"], call["started_at"]) == ("a1", "2026-12-01T10:00:00Z")
    assert call["variables"] == {"plan": "Gold"}
    assert call.get("prompt") == PROMPT or call["prompt_version"] == "3"


@pytest.mark.parametrize("platform", PAYLOADS)
def test_a_call_that_never_connected_is_not_stored(api, platform):
    assert api.post(f"/webhooks/{platform}", PAYLOADS[platform](connected=False)).json() == IGNORED
    assert not Call.objects.exists()


@pytest.mark.parametrize("platform", PAYLOADS)
def test_a_verdict_that_came_first_finds_its_turn_by_its_words(api, platform):
    store(verdict(True, call="c1", text="your copay is $0", said_at="2026-12-01T10:00:07Z"))
    api.post(f"/webhooks/{platform}?agent=benefits", PAYLOADS[platform]("c1"))
    assert [t.text for t in Turn.objects.filter(agent__name="benefits") if t.flagged] == [ANSWER]


def test_retells_sdk_accepts_the_test_payload():
    from retell.types import PhoneCallResponse

    for connected in (True, False):
        PhoneCallResponse.model_validate(payloads.retell(connected=connected)["call"])


def test_elevenlabs_sdk_accepts_the_test_payload_and_agrees_on_signatures():
    from elevenlabs.errors import BadRequestError
    from elevenlabs.types import GetConversationResponseModel
    from elevenlabs.webhooks_custom import WebhooksClient

    body = text(payloads.elevenlabs())
    fresh, stale = (
        signed("elevenlabs", body, age=age)["ElevenLabs-Signature"] for age in (0, 1900)
    )
    event = WebhooksClient.construct_event(None, body, fresh, SECRET)
    GetConversationResponseModel.model_validate(event["data"])
    with pytest.raises(BadRequestError):
        WebhooksClient.construct_event(None, body, stale, SECRET)


def test_a_report_made_by_livekits_sdk_is_stored(api):
    pytest.importorskip("livekit.agents")
    from unittest.mock import MagicMock

    from livekit.agents import ChatContext
    from livekit.agents.voice.report import SessionReport

    history = ChatContext.from_dict(payloads.livekit()["chat_history"])
    report = SessionReport("job", "RM_1", "room", MagicMock(), [], history).to_dict()
    del report["options"]
    assert api.post("/webhooks/livekit?agent=benefits", report).json() == STORED
    call = api.get("/calls/job").json()
    assert ([(t["role"], t["text"]) for t in call["turns"]], call["prompt"]) == (TURNS, PROMPT)


@pytest.mark.parametrize("platform", ["vapi", "retell", "elevenlabs"])
def test_only_the_platforms_own_secret_is_accepted(platform, settings):
    payload = PAYLOADS[platform]("ünï")
    for _ in range(2):
        assert send(platform, payload, secret="wröng").status_code == 401
    assert Client().post(f"/api/v1/webhooks/{platform}", "{}", "text/plain").status_code == 401
    assert not Call.objects.exists()
    assert f"MISSPOKE_{platform.upper()}_SECRET" in str(Refusal.objects.values("message"))
    assert send(platform, payload).json() == STORED
    settings.WEBHOOK_SECRETS = {platform: []}
    assert send(platform, payload, secret="").status_code == 401


@pytest.mark.parametrize(("platform", "limit"), [("retell", 300), ("elevenlabs", 1800)])
def test_a_stale_or_altered_signature_is_refused(platform, limit):
    body = text(PAYLOADS[platform]())
    for age in (limit + 60, -limit - 60):
        assert "minutes" in send(platform, body, age=age).json()["detail"]
    [header] = headers = signed(platform, body)
    path = f"/api/v1/webhooks/{platform}"
    assert Client().post(path, body + " ", "application/json", headers=headers).status_code == 401
    for junk in ("v=²,d=", "t=1e9,v0=é", "t=" + "9" * 5000 + ",v0=0", ",,="):
        assert Client().post(path, body, "text/plain", headers={header: junk}).status_code == 401
    assert send(platform, body, age=limit - 60).json() == STORED


def test_vapi_may_send_one_of_our_keys_in_either_header(api_with):
    key = api_with("ingest").defaults["HTTP_AUTHORIZATION"].split()[1]
    assert send("vapi", payloads.vapi(), secret=key).json() == STORED
    assert api_with("read").post("/webhooks/vapi", payloads.vapi()).status_code == 403


def test_a_retry_with_a_newly_signed_link_is_no_conflict():
    send("vapi", payloads.vapi())
    assert send("vapi", payloads.vapi(link="https://files.example/v1?s=2")).json() == UNCHANGED


def test_retells_events_give_the_same_call_in_any_order(api):
    events = ["call_started", "call_ended", "call_analyzed"]
    for id, order in [("a", events), ("b", events[::-1])]:
        for event in order:
            assert send("retell", payloads.retell(id, event)).json()["errors"] == []
    assert api.get("/calls/a").json() | {"id": "b"} == api.get("/calls/b").json()
    assert Call.objects.get(key="a").recording_url


def test_other_events_are_answered_and_ignored():
    assert send("vapi", {"message": {"type": "status-update"}}).json() == IGNORED
    assert send("elevenlabs", {"type": "call_initiation_failure", "data": {}}).json() == IGNORED


def test_a_card_typed_on_the_keypad_is_masked():
    payload = payloads.retell()
    keys = [{"role": "dtmf", "digit": digit} for digit in "4111111111111111"]
    payload["call"]["transcript_with_tool_calls"] += keys
    send("retell", payload)
    assert Turn.objects.get(index=4).text == "*" * 16


def test_a_registered_prompt_shows_on_the_calls_that_name_its_version(api):
    send("retell", payloads.retell())
    prompt = {"agent": "a1", "version": 3, "text": PROMPT}
    reply = api.post("/prompts", [prompt, prompt, prompt | {"text": "Other."}, {"agent": "a1"}, 7])
    assert (reply.status_code, reply.json()["stored"], reply.json()["unchanged"]) == (207, 1, 1)
    assert [error["field"] for error in reply.json()["errors"]] == ["text", "version", ""]
    assert api.get("/calls/r1").json()["prompt"] == PROMPT


def test_a_payload_that_cannot_be_read_is_kept_shown_and_replayed(login):
    payload = payloads.vapi()
    payload["message"]["startedAt"] = "last Tuesday"
    for _ in range(2):
        reply = send("vapi", payload)
        assert (reply.status_code, reply.json()["errors"][0]["field"]) == (200, "startedAt")
    kept, olu = Payload.objects.get(call_key="v1"), login("olu")
    assert "hunter2" not in kept.body
    assert kept.get_absolute_url() in olu.get("/admin/dashboard/ingest/").text
    assert "last Tuesday" in olu.get(kept.get_absolute_url()).text
    assert login("lee").get(kept.get_absolute_url()).status_code == 403

    replay = {"action": "replay", "_selected_action": kept.pk}
    assert "Still kept: 1" in olu.post("/admin/importers/payload/", replay, follow=True).text
    mended = kept.body.replace("last Tuesday", "2026-12-01T10:00:00Z")
    assert "Replayed 1" in olu.post(kept.get_absolute_url(), {"body": mended}, follow=True).text
    assert (Turn.objects.count(), Payload.objects.count()) == (4, 0)


@pytest.mark.parametrize("cut", [None, -20])
def test_a_kept_payload_is_masked_even_word_by_word(cut):
    MaskPattern.objects.create(name="members", pattern=r"M-\d+")
    payload = payloads.retell(said="It is 4111 1111 1111 1111 thanks")
    del payload["call"]["start_timestamp"]
    send("retell", text(payload)[:cut])
    kept = Payload.objects.get(call_key="r1").body
    assert "thanks" in kept
    assert "4111" not in kept
    assert "M-17" not in kept


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield [key]
        if isinstance(inner, dict | list):
            yield from ([key, *path] for path in places(inner))


@pytest.mark.parametrize("platform", PAYLOADS)
def test_no_wrong_value_anywhere_in_a_payload_crashes(api, platform):
    wrong = [None, "\ud800\0", float("nan"), 10**400, [[1]], {"type": {}}, -1e308]
    for number, (*path, last) in enumerate(places(PAYLOADS[platform]())):
        payload = inner = deepcopy(PAYLOADS[platform](f"c{number}"))
        for key in path:
            inner = inner[key]
        for value in (wrong[number % len(wrong)], wrong[(number + 3) % len(wrong)]):
            inner[last] = value
            assert api.post(f"/webhooks/{platform}", json.dumps(payload)).status_code == 200


@pytest.mark.parametrize(
    "body",
    [b"", b"\xff\xfe\x00", b"[]", b"7", b"[" * 5000, b"[" * 900 + b"]" * 900, b"9" * 5000],
    ids=range(7),
)
def test_a_body_that_is_no_payload_is_kept(api, body):
    reply = api.generic("POST", "/api/v1/webhooks/retell", body)
    assert (reply.status_code, len(reply.json()["errors"]), Payload.objects.count()) == (200, 1, 1)


def test_the_limits_hold(api):
    bomb = gzip.compress(b" " * 17_000_000)
    assert api.post("/webhooks/vapi", bomb, headers={"Content-Encoding": "gzip"}).status_code == 413
    assert api.post("/webhooks/vapi?agent=" + "a" * 201, payloads.vapi()).status_code == 422
    assert api.post("/webhooks/other", {}).status_code == 422
    payload = payloads.vapi()
    payload["message"]["artifact"]["messages"] *= 1300
    assert "5,000 turns" in api.post("/webhooks/vapi", payload).json()["errors"][0]["message"]


def test_a_team_with_only_a_webhook_gets_a_flagged_turn_to_review(api):
    Agent.objects.create(name="a1", judged_by="facts")
    payload = payloads.vapi()
    payload["message"]["startedAt"] = timezone.now().isoformat()
    payload["message"]["artifact"]["messages"][-1]["message"] = "Your specialist copay is $25."
    send("vapi", payload)
    run_now("judge_new_calls")
    run_now("draw", reviews=2)
    assert Turn.objects.get(index=3).flagged
    assert api.post("/queue/next", {"reviewer": "ana"}).json()["call"] == "v1"


def test_retells_scrubbed_transcript_is_read_when_it_is_the_only_one():
    payload = payloads.retell()
    steps = payload["call"].pop("transcript_with_tool_calls")
    payload["call"]["scrubbed_transcript_with_tool_calls"] = steps
    assert send("retell", payload).json() == STORED


def test_a_payload_whose_words_are_in_no_turn_is_kept_and_not_taken_for_silence():
    vapi, retell = payloads.vapi(connected=False), payloads.retell(connected=False)
    vapi["message"]["artifact"]["transcript"] = retell["call"]["transcript"] = f"AI: {ANSWER}"
    elevenlabs = payloads.elevenlabs()
    elevenlabs["data"]["transcript"][-1]["role"] = "operator"
    for platform, payload in {"vapi": vapi, "retell": retell, "elevenlabs": elevenlabs}.items():
        assert send(platform, payload).json()["errors"][0]["field"].startswith("transcript")
    assert (Payload.objects.count(), Turn.objects.count()) == (3, 0)
