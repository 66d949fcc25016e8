"""What frameworks really export for one conversation with a scripted model.

`captured/` has one export on each line, from pipecat-ai 1.15, livekit-agents 1.8,
openinference-instrumentation-openai 0.1.81 and opentelemetry-instrumentation-openai-v2 2.4b0.
LiveKit's holds a draft that it wrote ahead and threw away.
"""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone
from google.protobuf.json_format import ParseDict

from backoffice.jobs.runner import run_now
from detection_logs.importers.models import HeldRecord
from detection_logs.importers.otlp.exchange import LOGS, TRACES
from detection_logs.models import Call, Refusal
from tests.importers.payloads import ANSWER, ASKED, PROMPT
from tests.importers.test_otlp import message, turns

SAID = [
    ("caller", "Hi."),
    ("agent", "Hello, how can I help?"),
    ("caller", ASKED),
    ("tool", '{"specialist_copay": 40}'),
    ("agent", ANSWER),
    ("caller", "And what about dental?"),
    ("agent", "Dental is covered."),
]


def captured(name):
    lines = (Path(__file__).parent / "captured" / f"{name}.jsonl").read_text().splitlines()
    return list(map(json.loads, lines))


def send(api, exports):
    for path, signal, key in (("logs", LOGS, "resourceLogs"), ("traces", TRACES, "resourceSpans")):
        if groups := [group for export in exports for group in export.get(key, [])]:
            body = ParseDict({key: groups}, signal.request()).SerializeToString()
            reply = api.generic("POST", f"/api/v1/{path}", body, "application/x-protobuf")
            assert (reply.status_code, reply.content) == (200, b"")


@pytest.mark.parametrize("size", [1, 3, 999])
@pytest.mark.parametrize("framework", ["livekit", "openai", "openinference", "pipecat"])
def test_a_frameworks_exports_give_one_call_however_they_are_batched_and_retried(
    api, framework, size
):
    exports = captured(framework)
    for at in range(0, len(exports), size):
        for _ in range(2):
            send(api, exports[at : at + size])
    call = Call.objects.get()
    assert (turns(), call.prompt_text, call.agent.name) == (SAID, PROMPT, "benefits")
    assert call.turns.get(index=3).arguments == {"member": "M-17"}
    assert not Refusal.objects.exists()
    if framework in ("openinference", "pipecat"):
        assert call.key == "call-1"
    if framework != "openai":
        assert call.toolset.definitions[0]["function"]["name"] == "get_plan"


def test_a_passage_of_livekits_recipe_is_evidence_and_does_not_repeat_the_history(api):
    exports = captured("livekit")
    spans = [e["resourceSpans"][0]["scopeSpans"][0]["spans"][0] for e in exports]
    first = next(span for span in spans if span["name"] == "llm_request")
    [value] = [a["value"] for a in first["attributes"] if a["key"] == "gen_ai.input.messages"]
    with_passage = [*json.loads(value["stringValue"]), message("assistant", "We open at nine.")]
    value["stringValue"] = json.dumps(with_passage)
    send(api, exports)
    assert turns() == [SAID[0], ("tool", "We open at nine."), *SAID[1:]]


@pytest.mark.parametrize(("framework", "stored"), [("pipecat", SAID[:2]), ("livekit", [])])
def test_a_model_call_whose_turn_never_comes_waits_sealed_and_is_then_accounted_for(
    api, framework, stored
):
    send(api, [next(e for e in captured(framework) if "how can I help" in json.dumps(e))])
    assert "how can I help" not in str(HeldRecord.objects.values().get())
    HeldRecord.objects.update(at=timezone.now() - timedelta(minutes=11))
    run_now("keep_up")
    assert (turns(), HeldRecord.objects.count()) == (stored, 0)
    assert Refusal.objects.exists() == (not stored)
