import gzip
import json
from urllib.parse import quote

import pytest
from django.db import OperationalError

from detection_logs.models import Agent, Call, MaskPattern, Prompt, Refusal, State, Verdict
from grounding import schema
from grounding.limits import MAX_BODY_BYTES
from tests.cast import asked, call, label, said, store, turn_of, verdict

FULL = call(
    "call/81",
    asked(index=0),
    {"index": 1, "role": "tool", "name": "plan", "arguments": {"m": 1}, "text": '{"copay": 40}'},
    said(
        "Let me look. Your copay is $0.",
        verdict(
            True,
            chunk=1,
            text="Your copay is $0.",
            severity=0.92,
            threshold=0.7,
            span="$0",
            type="context_contradiction",
            claim="numerical",
            reason="The plan says 40.",
            outcome="blocked",
            correction="Your copay is $40.",
            latency_ms=2900,
        ),
        label(
            True,
            span="$0",
            span_start=27,
            spans=[{"text": "$0", "start": 27}, {"text": "look"}],
            harm="serious",
            labelled_at="2026-12-02T08:00:00Z",
        ),
        heard="Let me look.",
        index=2,
        offset_ms=5200,
    ),
    prompt="Answer about plans.",
    prompt_version="v14",
    checked_by="judge@1",
    recording_url="https://recordings.example/81",
    metadata={"language": "en"},
    variables={"name": "A. Caller"},
)


def counts(reply):
    body = reply.json()
    return reply.status_code, body["stored"], body["unchanged"], len(body["errors"])


def test_a_call_reads_back_as_it_was_sent(api):
    assert counts(api.post("/calls", FULL)) == (200, 1, 0, 0)
    assert api.get("/calls/call/81").json() == FULL
    assert counts(api.post("/calls", [FULL])) == (200, 0, 1, 0)


def test_a_bad_item_is_named_and_the_rest_are_stored(api):
    bad = call("c2", said("Hi.", verdict(severity=7)))
    reply = api.post("/calls", [call("c1"), bad, "text", call("c3", promt="x")])
    assert counts(reply) == (207, 1, 0, 3)
    errors = reply.json()["errors"]
    assert [(e["item"], e["field"]) for e in errors] == [
        (1, "turns.0.verdicts.0.severity"),
        (2, ""),
        (3, "promt"),
    ]
    assert "received 7" in errors[0]["message"]
    assert Refusal.objects.filter(call_key="c2").exists()
    assert api.post("/calls", bad).status_code == 422


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"agent": "hotel"}, "agent"),
        ({"started_at": "2026-12-01T10:00:01Z"}, "started_at"),
        ({"prompt": "Another."}, "prompt"),
        ({"prompt_version": "v15"}, "prompt_version"),
        ({"checked_by": "judge@2"}, "checked_by"),
        ({"metadata": {"language": "es"}}, "metadata.language"),
        ({"turns": [asked("New.", index=9), asked("Other.", index=0)]}, "turns.1.text"),
        (
            {"turns": [said("", label(reviewer="ben"), verdict(False, chunk=1), index=2)]},
            "turns.0.verdicts.0.hallucination",
        ),
    ],
)
def test_a_conflict_is_refused_whole(api, change, field):
    api.post("/calls", FULL)
    reply = api.post("/calls", [FULL | {"variables": {"added": 1}} | change, call("other")])
    assert [error["field"] for error in reply.json()["errors"]] == [field]
    assert api.get("/calls/call/81").json() == FULL


def test_later_pieces_fill_what_was_blank(api):
    api.post("/calls", call("c1", said("", verdict(True)), prompt="Be brief."))
    later = said("Hi.", verdict(True, outcome="corrected"))
    assert counts(api.post("/calls", call("c1", later, prompt_version="v1"))) == (200, 1, 0, 0)
    stored = api.get("/calls/c1").json()
    assert (stored["prompt"], stored["prompt_version"]) == ("Be brief.", "v1")
    assert stored["turns"] == [later | {"index": 0}]
    assert turn_of("c1", 0).state == State.CORRECTED


def test_a_prompt_filled_in_per_caller_stays_the_calls_own(api):
    store(*(call(name, prompt=f"Greet {name}.", prompt_version="v1") for name in ("a", "b")))
    assert Prompt.objects.count() == 1
    assert api.get("/calls/b").json()["prompt"] == "Greet b."


def test_a_verdict_and_a_label_wait_for_their_turn(api):
    api.post("/verdicts", verdict(True, call="c1", turn=1))
    api.post("/labels", label(True, call="c1", turn=1))
    assert api.get("/calls/c1").status_code == 404
    api.post("/calls", call("c1", asked(), said()))
    assert api.get("/rates").json()["as_reviewed"] == {"tp": 1, "fn": 0, "fp": 0, "tn": 0}


def test_a_verdict_on_a_callers_turn_is_refused(api):
    store(call("c1", asked()))
    [error] = api.post("/verdicts", verdict(call="c1", turn=0)).json()["errors"]
    assert "caller turn" in error["message"]


def test_labels_are_revisions_in_the_order_of_their_dates(api):
    store(call("c1", asked(), said("Hi.", verdict())))
    where = {"call": "c1", "turn": 1}
    api.post("/labels", label(True, labelled_at="2026-12-03", **where))
    api.post("/labels", label(False, labelled_at="2026-12-02", **where))
    assert turn_of("c1").final_label.hallucination is True
    assert counts(api.post("/labels", label(False, **where))) == (200, 0, 1, 0)
    assert counts(api.post("/labels", label(False, labelled_at="2026-12-03", **where)))[0] == 422
    api.post("/labels", label(False, note="On second thought.", **where))
    assert turn_of("c1").final_label.hallucination is False


@pytest.mark.parametrize(
    ("verdicts", "fields", "detector", "state"),
    [
        ([], {}, None, State.UNCHECKED),
        ([verdict(True, shadow=True)], {}, None, State.UNCHECKED),
        ([], {"checked_by": "z@1"}, "z@1", State.UNFLAGGED),
        ([verdict(True, "a@1")], {"checked_by": "z@1"}, "z@1", State.UNFLAGGED),
        ([verdict(False, "b@1"), verdict(True, "a@1")], {}, "a@1", State.PASSED),
        ([verdict(True, severity=0.5, threshold=0.7)], {}, "judge@1", State.UNFLAGGED),
        ([verdict(True, severity=0.7, threshold=0.7)], {}, "judge@1", State.PASSED),
        (
            [verdict(True, chunk=0, outcome="blocked"), verdict(True, chunk=1)],
            {},
            "judge@1",
            State.PASSED,
        ),
    ],
)
def test_the_live_detector_decides_the_turns_state(db, verdicts, fields, detector, state):
    store(call("c1", asked(), said("Hi.", *verdicts), **fields))
    turn = turn_of("c1")
    assert (turn.detector and turn.detector.name, turn.state) == (detector, state)


def test_secret_numbers_are_masked_before_they_are_stored_or_compared(api):
    MaskPattern.objects.create(name="member", pattern=r"M-\d+")
    text = "Card 4111 1111 1111 1111 of M-17."
    sent = call("c1", said(text, verdict(True, span="1111 1111")), variables={"m": "M-17"})
    api.post("/calls", sent)
    stored = json.dumps(api.get("/calls/c1").json())
    assert "1111" not in stored
    assert "M-17" not in stored
    assert len(turn_of("c1", 0).text) == len(text)
    assert counts(api.post("/calls", sent)) == (200, 0, 1, 0)


def test_characters_that_postgres_refuses_are_replaced_one_for_one(api):
    api.post("/calls", call("c1", said("a\0b\ud83dc"), metadata={"k\0": "\ud800"}))
    assert api.get("/calls/c1").json()["turns"][0]["text"] == "a\ufffdb\ufffdc"


@pytest.mark.parametrize(
    ("body", "headers", "status", "says"),
    [
        (b"{", {}, 400, "not readable JSON"),
        (b"\xff\xfe\xfd", {}, 400, "not readable JSON"),
        (b"[" * 100_000, {}, 400, "64 deep"),
        (b"[" + b"{}," * 5000 + b"{}]", {}, 413, "5,000 items"),
        (b" " * (MAX_BODY_BYTES + 1), {}, 413, "16 MiB"),
        (gzip.compress(b" " * 4 * MAX_BODY_BYTES), {"Content-Encoding": "gzip"}, 413, "16 MiB"),
        (b"not gzip", {"Content-Encoding": "gzip"}, 400, "could not be read"),
        (b"[]", {"Content-Encoding": "br"}, 415, "gzip"),
    ],
    ids=range(8),
)
def test_an_unreadable_or_oversized_body_is_refused(api, body, headers, status, says):
    reply = api.post("/calls", body, headers=headers)
    assert (reply.status_code, says in reply.json()["detail"]) == (status, True)


@pytest.mark.parametrize(
    ("sent", "says"),
    [
        (call("x" * 201), "200 characters"),
        (call("c1", said("x" * (2**20 + 1))), "1 MiB"),
        (call("c1", *[asked()] * 5001), "5,000 turns"),
        (call("c1", metadata={"a": json.loads("[" * 65 + "]" * 65)}), "64 deep"),
        (call("c1", said("x", verdict(severity=float("nan")))), "finite"),
    ],
    ids=range(5),
)
def test_an_item_past_a_limit_names_it(api, sent, says):
    assert says in api.post("/calls", sent).json()["errors"][0]["message"]


def test_gzip_is_read(api):
    body = gzip.compress(json.dumps(FULL).encode())
    assert api.post("/calls", body, headers={"Content-Encoding": "gzip"}).json()["stored"] == 1


def test_labels_inside_a_call_need_the_review_scope(api_with):
    api = api_with("ingest")
    for body in (FULL, [call("c2"), FULL]):
        reply = api.post("/calls", body)
        assert (reply.status_code, "`review`" in reply.json()["detail"]) == (403, True)
    assert not Call.objects.exists()
    unlabelled = [call("c2", said(labels=[])), call("c3", 7), {"turns": 7}, 7]
    assert counts(api.post("/calls", unlabelled)) == (207, 1, 0, 3)


def test_an_erased_call_is_not_brought_back(api):
    store(call("c1"))
    Call.objects.update(erased_at="2026-12-02T00:00Z")
    again = call("c1", said(), agent="another", prompt="Private.")
    assert counts(api.post("/calls", again)) == (200, 0, 1, 0)
    assert (Agent.objects.count(), Prompt.objects.count()) == (1, 0)
    assert api.get("/calls/c1").status_code == 410


def test_a_database_outage_asks_the_sender_to_retry(api, monkeypatch):
    def down(keys):
        raise OperationalError

    monkeypatch.setattr("detection_logs.sql.lock_calls", down)
    reply = api.post("/calls", FULL)
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")


def test_a_batch_takes_a_fixed_number_of_queries(db, django_assert_max_num_queries):
    calls = [call(f"c{n}", asked(), said("Hi.", verdict()), prompt="P") for n in range(200)]
    with django_assert_max_num_queries(26):
        store(*calls)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("other", "status"),
    [
        ({"severity": 0.4, "threshold": 0}, 422),
        ({"severity": 0.4}, 422),
        ({"severity": 0.4, "threshold": 0.2}, 422),
        ({"outcome": "passed"}, 200),
    ],
)
def test_a_threshold_beside_a_severity_is_never_replaced(api, other, status, step):
    first, second = [{"severity": 0.4, "threshold": 0.7}, other][::step]
    store(verdict(True, call="c1", turn=1, **first))
    reply = api.post("/verdicts", verdict(True, call="c1", turn=1, **second))
    assert reply.status_code == status
    assert Verdict.objects.get().threshold == (0.7 if status == 200 else first.get("threshold", 0))


def test_a_call_cannot_pass_the_limit_of_turns_in_pieces(api):
    store(call("c1", *[asked()] * 4999))
    reply = api.post("/calls", call("c1", asked(index=4999), asked(index=5000)))
    assert "5,000 turns" in reply.json()["errors"][0]["message"]
    store(call("c1", asked(index=9000)), verdict(True, call="c1", text="In no transcript."))
    assert Verdict.objects.get().turn is None
    assert store(api.get("/calls/c1").json()).unchanged == 1


def test_null_in_an_optional_field_means_its_default(api):
    def nulls(model):
        return {name: None for name, field in model.model_fields.items() if not field.is_required()}

    opinions = nulls(schema.Verdict) | verdict(), nulls(schema.Label) | label()
    turns = [nulls(schema.Turn) | turn for turn in (asked(), said("Hi.", *opinions))]
    bare = call("c2") | nulls(schema.Call)
    assert counts(api.post("/calls", [call("c1", *turns), bare])) == (200, 2, 0, 0)
    plain = call("c1", asked(), said("Hi.", verdict(), label()))
    assert counts(api.post("/calls", [plain, call("c2")])) == (200, 0, 2, 0)


@pytest.mark.parametrize(("depth", "status"), [(64, 200), (65, 422)])
def test_depth_is_counted_from_the_call(api, depth, status):
    def nested(levels):
        return json.loads('{"a":' * levels + "1" + "}" * levels)

    for sent in (
        call("c1", metadata=nested(depth - 1)),
        call("c2", variables=nested(depth - 1)),
        call("c3", said(arguments=nested(depth - 3))),
    ):
        assert api.post("/calls", sent).status_code == status


@pytest.mark.parametrize("id", ["a\nb", "a\n"])
def test_an_id_with_a_line_break_reads_back(api, id):
    store(call(id))
    assert api.get(f"/calls/{quote(id)}").json()["id"] == id
    api.post("/documents", {"id": f"{id}c", "content": "Hi."})
    assert api.get(f"/documents/{quote(id)}c").json()["content"] == "Hi."


@pytest.mark.parametrize(
    ("change", "received"),
    [
        ({"started_at": "2026-12-01T10:00:05Z"}, "'2026-12-01T10:00:05+00:00'"),
        ({"metadata": {"language": {"en": [True, None]}}}, '{"en": [true, null]}'),
        ({"turns": [said(index=0)]}, "'agent'"),
    ],
)
def test_a_conflict_shows_the_value_as_a_sender_writes_it(api, change, received):
    store(FULL)
    [error] = api.post("/calls", FULL | change).json()["errors"]
    assert f"(received {received})" in error["message"]


@pytest.mark.parametrize(("offset", "status"), [("+17:12", 422), ("-16:00", 422), ("+14:00", 200)])
def test_an_offset_that_no_time_zone_has_is_refused(api, offset, status):
    reply = api.post("/calls", call("c", said(), started_at=f"2026-06-19T05:40:08{offset}"))
    assert (reply.status_code, "time zone" in reply.text) == (status, status == 422)
