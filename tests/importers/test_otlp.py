import json
from itertools import permutations

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from detection_logs.importers.models import Evaluation
from detection_logs.keys import make_key
from detection_logs.models import Call, Refusal, Turn, Verdict
from tests.importers.payloads import ANSWER, ASKED, FILLER, PROMPT, RESULT, START, TURNS

TRACE = "5b8efff798038103d269b633813fc60c"


def message(role, text="", *parts):
    return {"role": role, "parts": [{"type": "text", "content": text}, *parts]}


USER, SAID = message("user", ASKED), message("assistant", ANSWER)
LOOKS = message("assistant", FILLER, {"type": "tool_call", "id": "t", "name": "get_plan"})
FOUND = message("tool", "", {"type": "tool_call_response", "id": "t", "response": RESULT})


def inference(history, output, **more):
    return {
        "gen_ai.conversation.id": "c1",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": PROMPT}]),
        "gen_ai.input.messages": json.dumps(history),
        "gen_ai.output.messages": json.dumps([output]),
        **more,
    }


def evaluation(name="hallucination", **fields):
    names = {"label": "score.label", "value": "score.value", "explanation": "explanation"}
    own = {f"gen_ai.evaluation.{names[k]}" if k in names else k: v for k, v in fields.items()}
    return {"gen_ai.evaluation.name": name, **own}


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    return {"stringValue" if isinstance(value, str) else "doubleValue": value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def record(number, attributes):
    return {"traceId": TRACE, "spanId": f"{number:016X}", "attributes": pairs(attributes)}


RESOURCE = {"attributes": pairs({"service.name": "benefits"})}


def span(number, attributes):
    times = {f"{end}TimeUnixNano": f"{START + number}000000000" for end in ("start", "end")}
    spans = [{"spans": [record(number, attributes) | times]}]
    return "/traces", {"resourceSpans": [{"resource": RESOURCE, "scopeSpans": spans}]}


def log(number, attributes, event="gen_ai.evaluation.result"):
    logs = [{"logRecords": [record(number, attributes) | {"eventName": event}]}]
    return "/logs", {"resourceLogs": [{"resource": RESOURCE, "scopeLogs": logs}]}


def turns():
    return list(Turn.objects.order_by("index").values_list("role", "text"))


def test_the_stock_exporters_deliver_a_call_and_its_verdict(transactional_db, live_server):
    from opentelemetry.exporter.otlp.proto.http import Compression
    from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import SimpleLogRecordProcessor
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    _, key = make_key("otel", ["ingest"], by="test")
    options = {"headers": {"Authorization": f"Bearer {key}"}, "compression": Compression.Gzip}
    resource = Resource.create({"service.name": "benefits"})
    traces, logs = TracerProvider(resource=resource), LoggerProvider(resource=resource)
    url = f"{live_server.url}/api/v1"
    traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/traces", **options)))
    logs.add_log_record_processor(
        SimpleLogRecordProcessor(OTLPLogExporter(f"{url}/logs", **options))
    )
    tracer = traces.get_tracer("agent")
    with tracer.start_as_current_span("serve"):
        tracer.start_span("chat", attributes=inference([USER], LOOKS)).end()
        with tracer.start_as_current_span("chat", attributes=inference([USER, LOOKS, FOUND], SAID)):
            result = evaluation(label="fail", explanation="The plan says 40.")
            logs.get_logger("judge").emit(event_name="gen_ai.evaluation.result", attributes=result)
    traces.shutdown()
    logs.shutdown()

    call, verdict = Call.objects.get(), Verdict.objects.get()
    assert (call.key, call.agent.name, call.prompt_text) == ("c1", "benefits", PROMPT)
    assert turns() == TURNS
    assert (verdict.turn.text, verdict.turn.flagged) == (ANSWER, True)
    assert verdict.reason == "The plan says 40."


EXPORTS = [
    span(1, inference([USER], LOOKS)),
    span(2, inference([USER, LOOKS, FOUND], SAID)),
    log(2, evaluation(label="hallucinated")),
]


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_exports_in_any_order_and_repeated_give_one_call(api, order):
    for at in order * 2:
        assert api.post(*EXPORTS[at]).json() == {}
    assert turns() == TURNS
    assert Turn.objects.get(index=2).name == "get_plan"
    assert (Verdict.objects.get().turn.index, Evaluation.objects.count()) == (3, 0)


def test_content_may_be_structured_on_an_event_and_judged_by_response_id(api):
    details = inference([], SAID, **{"gen_ai.response.id": "r-9"})
    details["gen_ai.input.messages"] = [USER]
    api.post(*log(1, details, "gen_ai.client.inference.operation.details"))
    api.post(*log(7, evaluation(label="pass", **{"gen_ai.response.id": "r-9"})))
    assert turns() == [("caller", ASKED), ("agent", ANSWER)]
    assert Verdict.objects.get(hallucination=False).turn.text == ANSWER


@pytest.mark.parametrize("kept", [0, 2, 99], ids=["no history", "a window", "all"])
def test_a_shortened_or_corrected_history_adds_only_what_is_new(api, kept):
    history, expected = [], []
    for n, words in enumerate(["Hello", "Yes", "Yes", "No"], start=1):
        sent = [*(history[-kept:] if kept else []), message("user", words)]
        assert api.post(*span(n, inference(sent, message("assistant", f"Said {n}.")))).json() == {}
        history += [message("user", words), message("assistant", f"Sai— {n}")]
        expected += [("caller", words), ("agent", f"Said {n}.")]
    assert turns() == expected


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (evaluation("judge", value=0.9), [(True, 0.9)]),
        (evaluation("ragas", value=0.9), [(False, 0.1)]),
        (evaluation("ragas", value=0.9, label="fail"), [(True, 0.1)]),
        (evaluation("relevance", label="fail"), []),
        (evaluation(label="fail", **{"error.type": "timeout"}), []),
    ],
)
def test_a_score_is_read_in_its_stated_direction(api, settings, sent, expected):
    settings.OTLP_SCORES = {"judge": "high", "ragas": "low"}
    api.post(*span(1, inference([USER], SAID)))
    assert api.post(*log(1, sent)).json() == {}
    assert list(Verdict.objects.values_list("hallucination", "severity")) == expected


@pytest.mark.parametrize(
    ("export", "words"),
    [
        (log(1, evaluation("faithfulness", value=0.2)), "MISSPOKE_OTLP_SCORES"),
        (span(1, inference([], SAID) | {"gen_ai.input.messages": '[{"ro'}), "input.messages"),
        (span(1, inference([{"role": "user", "said": "Hi"}], SAID)), "messages.0.said"),
        (span(1, inference([USER], SAID, **{"gen_ai.agent.name": "a" * 201})), "200"),
    ],
)
def test_a_record_that_cannot_be_read_is_a_partial_success(api, export, words):
    reply = api.post(*export)
    assert reply.status_code == 200
    assert words in reply.json()["partialSuccess"]["errorMessage"]
    assert Refusal.objects.count() == 1


def test_bad_requests_are_answered_in_kind(api):
    def post(body, kind):
        return api.generic("POST", "/api/v1/traces", body, kind)

    empty = post(b"\n\0", "application/x-protobuf")
    assert not ExportTraceServiceResponse.FromString(empty.content).HasField("partial_success")
    broken = post(b"\xff\xff", "application/x-protobuf")
    assert (broken.status_code, broken["Content-Type"]) == (400, "application/x-protobuf")
    assert post("x", "text/plain").status_code == 415
    lone_surrogate = json.dumps(span(1, {"a": "\ud800"})[1])
    for body in ("[]", "{", '{"resourceSpans": 3}', '{"resourceSpans": [[]]}', lone_surrogate):
        assert post(body, "application/json").status_code in (200, 400)
    assert not Call.objects.exists()


def unnamed(api, number, history, answer):
    sent = inference(history, message("assistant", answer))
    del sent["gen_ai.conversation.id"]
    path, export = span(number, sent)
    for _ in range(2):
        assert api.post(path, json.dumps(export).replace(TRACE, f"{number:032}")).json() == {}
    return [*history, message("assistant", answer)]


def test_with_no_conversation_id_interleaved_calls_are_followed_by_their_history(api):
    first = unnamed(api, 1, [message("user", "Hi")], "Hello.")
    second = unnamed(api, 2, [message("user", "Hi")], "Hello.")
    first = unnamed(api, 3, [*first, message("user", "Dental?")], "Yes.")
    unnamed(api, 4, [*second, message("user", "Vision?")], "No.")
    unnamed(api, 5, [*first, message("user", "Thanks")], "Bye.")
    calls = [[turn.text for turn in call.turns.order_by("index")] for call in Call.objects.all()]
    assert sorted(calls) == [
        ["Hi", "Hello.", "Dental?", "Yes.", "Thanks", "Bye."],
        ["Hi", "Hello.", "Vision?", "No."],
    ]


def test_a_history_whose_call_is_not_found_is_not_counted_again(api):
    unnamed(api, 1, [USER, SAID, message("user", "Thanks")], "Bye.")
    assert [text for role, text in turns() if role == "agent"] == ["Bye."]


def test_passages_that_are_filled_into_a_later_prompt_are_evidence_for_that_answer(api):
    api.post(*span(1, inference([USER], SAID)))
    later = inference([USER, SAID, message("user", "Dental?")], message("assistant", "Yes."))
    api.post(*span(2, later | {"gen_ai.system_instructions": f"{PROMPT}\nDental is covered."}))
    assert turns()[2:] == [("caller", "Dental?"), ("tool", "Dental is covered."), ("agent", "Yes.")]


def test_a_request_for_a_summary_is_not_the_agents_speech(api):
    api.post(*span(1, inference([USER], SAID)))
    asked = [message("user", f"user: {ASKED}\nassistant: {ANSWER}")]
    summary = inference(asked, message("assistant", "They asked about a copay."))
    reply = api.post(*span(2, summary | {"gen_ai.system_instructions": "Summarise this call."}))
    assert "other instructions" in reply.json()["partialSuccess"]["errorMessage"]
    assert turns() == [("caller", ASKED), ("agent", ANSWER)]


def test_model_calls_whose_messages_cannot_be_read_are_counted_in_one_row(api):
    api.post(*span(1, {"gen_ai.operation.name": "chat", "house.answer": ANSWER}))
    api.post(*span(2, {"openinference.span.kind": "LLM"}))
    api.post(*span(3, {"gen_ai.operation.name": "embeddings"}))
    assert Refusal.objects.get(message__contains="no messages").count == 2


def test_a_history_fits_onto_turns_that_were_stored_masked(api):
    words = ["I'll pay now.", "Card number?", "4012 8888", "Mm-hm.", "8888 1881", "Thanks."]
    messages = [message(("user", "assistant")[n % 2], text) for n, text in enumerate(words)]
    for last in (1, 3, 5, 3):
        api.post(*span(last, inference(messages[:last], messages[last])))
    assert [text for _, text in turns()] == [*words[:2], "*" * 9, "Mm-hm.", "*" * 9, "Thanks."]
    assert not Refusal.objects.exists()
