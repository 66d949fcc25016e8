import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.importers.files import json_values
from detection_logs.models import Call, Turn
from tests.cast import call, label, said
from tests.importers import payloads
from tests.importers.payloads import ANSWER, ARGUMENTS, ASKED, FILLER, PROMPT, RESULT, TURNS

FUNCTION = {"name": "get_plan", "arguments": ARGUMENTS}
CHAT = [
    {"role": "system", "content": PROMPT},
    {"role": "user", "content": [{"type": "text", "text": ASKED}]},
    {"role": "assistant", "content": FILLER, "tool_calls": [{"id": "t", "function": FUNCTION}]},
    {"role": "tool", "tool_call_id": "t", "content": RESULT},
    {"role": "assistant", "content": ANSWER, "tool_calls": None},
]
RESPONSES = [
    *CHAT[:2],
    {"type": "reasoning", "summary": []},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": FILLER}]},
    {"type": "function_call", "call_id": "t", **FUNCTION},
    {"type": "function_call_output", "call_id": "t", "output": RESULT},
    CHAT[-1],
]
GIVEN = ("--agent=benefits", "--started-at=2026-12-01")


def lines(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines({"messages": CHAT})),
        ("a.jsonl", lines(CHAT)),
        ("a.jsonl", json.dumps([{"messages": CHAT}], indent=2)),
        ("a.json", "\ufeff" + json.dumps(CHAT, indent=2)),
        ("a.json", json.dumps({"input": RESPONSES}).encode("utf-16")),
        ("a.txt", lines({"messages": CHAT[:-1], "choices": [{"message": CHAT[-1]}]})),
    ],
    ids=range(6),
)
def test_a_message_log_in_any_usual_shape_becomes_one_call(ingest, name, content):
    assert ingest({name: content}, *GIVEN)["stored"] == 1
    assert ingest({name: content}, *GIVEN)["unchanged"] == 1
    assert list(Turn.objects.order_by("index").values_list("role", "text")) == TURNS
    assert Turn.objects.get(index=2).arguments == {"member": "M-17"}
    assert Call.objects.get().prompt_text == PROMPT


def test_a_log_says_which_option_it_lacks(ingest):
    log = {"a.jsonl": lines({"messages": CHAT, "run": {"at": "1 Dec 2026", "n": 4}})}
    assert "--agent" in ingest(log)["errors"][0]["message"]
    assert "--started-at" in ingest(log, GIVEN[0])["errors"][0]["message"]
    ingest(log, GIVEN[0], "--column=started_at=run.at", "--column=call=run.n")
    assert str(Call.objects.get(key="4").day) == "2026-12-01"


def test_the_airline_log_imports_with_options_alone(ingest, shared_data, login):
    log = {"log.json": (shared_data / "tau_bench/gpt-4o-airline.json").read_bytes()}
    assert ingest(log, *GIVEN, "--column=call=task_id+trial")["stored"] == 200
    assert Turn.objects.filter(role="tool", arguments__isnull=False).count() == 1164
    page = login("lee").get(Call.objects.get(key="0-0").get_absolute_url()).text
    assert "get_user_details" in page
    assert "Airline Agent Policy" in page


def test_past_payloads_and_listed_calls_of_every_platform_can_share_a_file(ingest):
    report = payloads.vapi("listed")["message"]
    result = ingest(
        {
            "past.jsonl": lines(
                *(make() for make in payloads.PAYLOADS.values()),
                payloads.vapi(link="https://files.example/signed-again"),
                payloads.retell("unanswered", connected=False),
                payloads.retell("r2")["call"],
                payloads.elevenlabs("e2")["data"],
                report["call"] | {"artifact": report["artifact"], "status": "ended"},
            )
        }
    )
    assert [result[n] for n in ("stored", "unchanged", "skipped", "errors")] == [7, 1, 1, []]
    assert Turn.objects.count() == 7 * 4


def test_a_broken_line_costs_only_itself_and_is_written_out(ingest, tmp_path):
    content = lines(call("a", said())) + '{"id": \n\n7\n' + lines(label(call="a", turn=0))
    result = ingest({"a.jsonl": content})
    assert (result["stored"], [error["line"] for error in result["errors"]]) == (2, [2, 4])
    assert (tmp_path / "a.refused.jsonl").read_text() == '{"id":\n7\n'


def test_a_cut_list_keeps_what_came_before_the_cut(ingest):
    result = ingest({"a.json": f"[\n{json.dumps(call('a'))},\n{json.dumps(call('b'))[:-9]}"})
    assert (result["stored"], result["errors"][0]["line"]) == (1, 3)


@pytest.mark.parametrize("content", ["[" * 9000, "[", '[{"a": ' + "9" * 5000 + "}]"], ids=range(3))
def test_json_past_a_limit_is_refused(ingest, content):
    assert len(ingest({"a.json": content})["errors"]) == 1


OBJECTS = st.dictionaries(st.text("ab]\n"), st.lists(st.text() | st.integers(), max_size=3))


@given(st.lists(OBJECTS, max_size=5), st.sampled_from([None, 1]), st.integers(1, 9))
def test_a_list_streams_to_the_same_items_wherever_it_is_cut(items, indent, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "CHUNK", chunk)
        values = json_values.document(
            io.StringIO(json.dumps(items, indent=indent)), lambda _: False
        )
        assert [value.value for value in values] == items
