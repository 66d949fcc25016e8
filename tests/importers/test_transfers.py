"""Calls in which several agents spoke, and what else the platforms put in unexpected places."""

import json
from itertools import permutations

import pytest

from detection_logs.models import Call, Label, Turn
from detection_logs.privacy.erasure import erase
from tests.cast import label, store, verdict
from tests.importers import payloads
from tests.importers.payloads import ANSWER, PROMPT, START, TURNS
from tests.importers.test_otlp import pairs

REFUND, BILLING = "Your refund is $90.", "You answer questions about bills."


def squad():
    payload = payloads.vapi("c1")
    report = payload["message"]
    report["call"]["squadId"] = report["call"].pop("assistantId") + "-squad"
    steps = report["artifact"]["messages"]
    for step in steps:
        step |= {"assistantName": "Benefits"} if step["role"] == "bot" else {}
    steps += [
        {"role": "system", "message": BILLING, "secondsFromStart": 20},
        {"role": "bot", "message": REFUND, "secondsFromStart": 21, "assistantId": "a2"},
    ]
    report["artifact"]["assistantActivations"] = [
        {"assistantId": "a1", "assistantName": "Benefits"},
        {"assistantId": "a2", "assistantName": "Billing", "assistantVersion": "7"},
    ]
    return "/webhooks/vapi", payload


def transfer():
    payload = payloads.elevenlabs("c1")
    speaker = {"agent_metadata": {"agent_id": "a2", "version_id": "7"}}
    step = {"role": "agent", "message": REFUND, "time_in_call_secs": 21}
    payload["data"]["transcript"].append(step | speaker)
    return "/webhooks/elevenlabs", payload


def said_by(agent):
    return list(Turn.objects.filter(agent__name=agent).order_by("index").values_list("text"))


@pytest.mark.parametrize("sent", [squad, transfer])
def test_each_agent_is_judged_on_its_own_turns_against_its_own_prompt(api, sent):
    assert [api.post(*sent()).json()["stored"] for _ in range(2)] == [2, 0]
    assert (said_by("a1"), said_by("a2")) == ([(TURNS[1][1],), (ANSWER,)], [(REFUND,)])
    first, second = api.get("/calls/c1").json(), api.get("/calls/c1~part2").json()
    assert second["prompt_version"] == "7"
    assert [turn["text"] for turn in second["turns"]] == [*(text for _, text in TURNS), REFUND]
    if sent is squad:
        assert (first["prompt"], second["prompt"]) == (PROMPT, BILLING)


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_opinions_sent_under_the_platforms_id_reach_the_agent_who_spoke(api, order):
    blocked = {"text": "You get $900 back.", "outcome": "blocked"}
    steps = [
        lambda: api.post(*transfer()),
        lambda: store(
            verdict(True, call="c1", text="your refund is $90", said_at="2026-12-01T10:00:22Z"),
            verdict(True, call="c1", said_at="2026-12-01T10:00:20Z", **blocked),
        ),
        lambda: store(label(True, call="c1", quote=REFUND)),
    ]
    for at in order * 2:
        steps[at]()
    flagged = [(turn.agent.name, turn.text) for turn in Turn.objects.all() if turn.flagged]
    assert sorted(flagged) == [("a2", blocked["text"]), ("a2", REFUND)]
    assert Label.objects.get().turn.agent.name == "a2"


def test_a_key_of_the_first_agent_cannot_judge_the_second(api, api_with):
    api.post(*transfer())
    sent = verdict(True, call="c1", text=REFUND)
    assert api_with("ingest", only=["a1"]).post("/verdicts", sent).status_code == 422


@pytest.mark.parametrize("id", ["c1", "c1~part2"])
def test_erasure_takes_the_whole_conversation(api, id):
    api.post(*transfer())
    erase([id], by="test")
    assert not Turn.objects.exclude(text="").exists()


def test_a_reserved_id_keeps_out_the_parts_too(api):
    erase(["c1"], by="test", reserve=True)
    api.post(*transfer())
    assert not Turn.objects.exists()


def test_a_transfer_that_was_stored_as_one_call_is_not_counted_twice(api):
    path, payload = transfer()
    api.post(path, json.dumps(payload).replace('"a2"', '"a1"'))
    assert api.post(path, payload).json()["errors"]
    assert Turn.objects.filter(role="agent", text=REFUND).count() == 1


@pytest.mark.parametrize("prefix", ["", "scrubbed_"])
def test_retells_lookups_before_the_session_are_evidence_and_collected_values_are_not(api, prefix):
    payload = payloads.retell("c1")
    call = payload["call"]
    call[f"{prefix}transcript_with_tool_calls"] = call.pop("transcript_with_tool_calls")
    call[f"{prefix}pre_session_transcript_with_tool_calls"] = [
        {"role": "tool_call_invocation", "tool_call_id": "p", "name": "crm", "arguments": "{}"},
        {"role": "tool_call_result", "tool_call_id": "p", "content": "A member since 2019."},
    ]
    call["collected_dynamic_variables"] = {"copay": "0"}
    api.post("/webhooks/retell", payload)
    stored = api.get("/calls/c1").json()
    said = [(turn["role"], turn["text"]) for turn in stored["turns"]]
    assert said == [("tool", "A member since 2019."), *TURNS]
    assert stored["variables"] == {"plan": "Gold"}
    assert stored["metadata"]["collected_variables"] == {"copay": "0"}


def test_elevenlabs_opentelemetry_webhook_gives_the_call_that_the_usual_one_does(api):
    def span(id, name, seconds, parent="", **attributes):
        named = {f"elevenlabs.{key.replace('_', '.')}": value for key, value in attributes.items()}
        own = {"name": f"elevenlabs.{name}", "spanId": id, "parentSpanId": parent}
        return own | {
            "startTimeUnixNano": f"{START + seconds}000000000",
            "attributes": pairs(named),
        }

    result = {"tool_params": payloads.ARGUMENTS, "tool_result": payloads.RESULT}
    spans = [
        span("4", "recv.agent_response", 6, "0", agent_text=ANSWER, turn_index="3"),
        span("3", "tool.get_plan", 3, "2", **result),
        span("2", "recv.agent_response", 3, "0", agent_text=payloads.FILLER, turn_index="1"),
        span("1", "recv.user_transcript", 1, "0", user_text=payloads.ASKED, turn_index="0"),
        span("0", "conversation", 0),
    ]
    trace = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    data = {"conversation_id": "c1", "agent_id": "a1", "otlp_traces": trace}
    sent = {"type": "post_call_transcription_otel", "data": data}
    assert api.post("/webhooks/elevenlabs", sent).json()["stored"] == 1
    stored = api.get("/calls/c1").json()["turns"]
    assert not api.post("/webhooks/elevenlabs", payloads.elevenlabs("c1")).json()["errors"]
    assert (api.get("/calls/c1").json()["turns"], Call.objects.count()) == (stored, 1)
