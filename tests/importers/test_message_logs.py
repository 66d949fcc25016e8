import json
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.importers.files.message_logs import read_log
from detection_logs.importers.files.options import Options
from detection_logs.models import Call, Turn
from detection_logs.write_path import Refused
from tests.importers import logs
from tests.importers.logs import ANSWER, ASKED, EARLIER, FOUR, SAID, TWO, USER

GIVEN = ("--agent=a", "--started-at=2026-11-02")


def log(*records):
    return {"a.jsonl": "".join(f"{json.dumps(record)}\n" for record in records)}


def turns(**which):
    return list(Turn.objects.filter(**which).order_by("index").values_list("role", "text"))


def test_the_shared_cases_are_stored_or_refused(ingest, shared_data):
    for line in (shared_data.parent / "cases/logs.jsonl").read_text().splitlines():
        case = json.loads(line)
        assert bool(ingest(log(case["record"]), *GIVEN)["errors"]) == ("refused" in case)
        assert turns(call__key=case["record"]["id"]) == list(map(tuple, case.get("turns", [])))


@pytest.mark.parametrize("shape", logs.WITH_TOOLS)
def test_a_tool_call_and_its_result_are_one_turn_in_every_shape(ingest, shape):
    assert ingest(log(logs.WITH_TOOLS[shape]), *GIVEN)["errors"] == []
    assert turns() == logs.WITH_TOOL
    tool = Turn.objects.get(role="tool")
    assert (tool.name, tool.arguments, tool.call.prompt_text) == (
        "fare",
        logs.ARGUMENTS,
        logs.PROMPT,
    )


@pytest.mark.parametrize("shape", logs.PLAIN)
def test_the_words_are_found_wherever_a_log_keeps_them(ingest, shape):
    assert ingest(log(logs.PLAIN[shape]), *GIVEN)["errors"] == []
    assert turns() == TWO


@pytest.mark.parametrize(("record", "field"), logs.REFUSED, ids=[f for _, f in logs.REFUSED])
def test_text_that_fits_no_turn_refuses_its_record_by_name(ingest, record, field):
    assert [error["field"] for error in ingest(log(record), *GIVEN)["errors"]] == [field]
    assert not Call.objects.exists()


def test_the_sdks_accept_the_shapes():
    import botocore.session
    from botocore.validate import validate_parameters
    from openai.types.chat import ChatCompletion, ChatCompletionMessage
    from openai.types.responses import Response

    ChatCompletion.model_validate(logs.COMPLETION)
    ChatCompletionMessage.model_validate(logs.SPOKEN)
    Response.model_validate(logs.RESPONSE)
    bedrock = botocore.session.get_session().get_service_model("bedrock-runtime")
    validate_parameters(logs.BEDROCK, bedrock.operation_model("Converse").input_shape)


@pytest.mark.parametrize(
    "record",
    [
        {"chat_history": EARLIER, "message": ASKED, "response": {"text": ANSWER}},
        {"history": EARLIER, "prompt": ASKED, "response": ANSWER},
        {"inputs": {"history": EARLIER, "question": ASKED}, "outputs": {"answer": ANSWER}},
        {"messages": [*EARLIER, USER], "query": ASKED, "answer": ANSWER},
        {"input": [USER], "output": {"messages": [*EARLIER, USER, SAID]}},
    ],
)
def test_a_history_and_the_exchange_after_it_are_joined_without_repeats(ingest, record):
    assert ingest(log(record), *GIVEN)["errors"] == []
    assert turns() == FOUR


@pytest.mark.parametrize(
    ("record", "options"),
    [
        (
            logs.pair("by", 0, 1, "w"),
            "--column=role=by --column=text=w --value=caller=0 --value=agent=1",
        ),
        (logs.pair("speaker", "USER", "SYSTEM", "utterance"), "--value=agent=system"),
        ({"messages": [USER], "gen": {"v": ANSWER}}, "--column=reply=gen.v"),
        ({"messages": [USER, SAID | {"draft": "It may be 30."}]}, "--ignore=messages.draft"),
        ({"messages": [USER], "choices": [SAID, EARLIER[1]]}, "--ignore=choices.1"),
        ({"chosen": [USER, SAID], "rejected": EARLIER}, "--column=messages=chosen"),
    ],
)
def test_an_option_settles_what_was_refused(ingest, record, options):
    assert ingest(log(record), *GIVEN)["errors"]
    assert ingest(log(record), *GIVEN, *options.split())["errors"] == []
    assert turns() == TWO


def test_what_the_agent_was_shown_is_kept_as_evidence(ingest):
    page = {"type": "document", "title": "Fares", "source": {"type": "text", "data": "Leeds: 31"}}
    photo = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asks = {"role": "user", "content": [page, photo, logs.text(ASKED)]}
    ingest(log({"messages": [asks, SAID], "context": ["Off peak: 20"], "line": "A B"}), *GIVEN)
    assert turns() == [("tool", "Fares\nLeeds: 31"), ("caller", f"[image_url]\n{ASKED}"), TWO[1]]
    call = Call.objects.get()
    assert (call.variables, call.metadata) == ({"context": ["Off peak: 20"]}, {"line": "A B"})


LONE = [
    message | {"conversationId": call, "timestamp": f"2026-11-02T10:00:0{at}Z", "agent": "a"}
    for at, message in enumerate([USER, SAID])
    for call in "xy"
]
RECORDS = [{"id": call, "messages": LONE[at::2], "agent": "a"} for at, call in enumerate("xy")]


@pytest.mark.parametrize(
    "files",
    [
        log(*LONE),
        {"a.json": json.dumps(LONE)},
        {"a.json": json.dumps({"messages": LONE})},
        {"a.json": json.dumps({"count": 2, "conversations": RECORDS}, indent=1)},
        {"a.jsonl": "```json\n// Exported today\n{},\n{}\n```".format(*map(json.dumps, RECORDS))},
    ],
    ids=range(5),
)
def test_the_calls_of_one_file_are_kept_apart(ingest, files):
    assert ingest(files)["errors"] == []
    assert turns(call__key="x") == turns(call__key="y") == TWO
    assert {call.started_at.hour for call in Call.objects.all()} == {10}


def test_a_call_with_a_broken_line_is_not_stored_without_it(ingest):
    content = log(*LONE)["a.jsonl"][:-9]
    assert len(ingest({"a.jsonl": content})["errors"]) == 2
    assert [call.key for call in Call.objects.all()] == ["x"]
    assert "--column call=" in ingest(log(USER, SAID), *GIVEN)["errors"][0]["message"]


OPTIONS = Options(agent="a", started_at="2026-11-02")
SHAPES = [each for each in (logs.WITH_TOOLS | logs.PLAIN).values() if isinstance(each, dict)]


def objects(value):
    """Those on the way to the agent's answer."""
    if ANSWER in json.dumps(value) and isinstance(value, dict | list):
        yield from [value] * isinstance(value, dict)
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects(inner)


@pytest.mark.parametrize("shape", SHAPES, ids=range(len(SHAPES)))
def test_no_renamed_field_loses_the_answer_in_silence(shape):
    for holder in objects(record := deepcopy(shape)):
        for name in list(holder):
            holder["zq"] = holder.pop(name)
            with suppress(Refused):
                read = read_log(record, OPTIONS)["turns"]
                assert ("agent", ANSWER) in [(turn["role"], turn["text"]) for turn in read], name
            holder[name] = holder.pop("zq")


WORDS = "role content type text messages response choices parts tool_calls audio data id prompt"
VALUES = st.recursive(
    st.sampled_from([None, 7, True, "user", "assistant", "tool", "text", "tool_use", "[", "A b."]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=4)
    ),
)


@given(st.dictionaries(st.sampled_from(WORDS.split()), VALUES, max_size=3))
def test_any_record_gives_turns_or_a_refusal(record):
    try:
        assert read_log(record, OPTIONS)["turns"]
    except Refused as refused:
        assert refused.message  # noqa: PT017
