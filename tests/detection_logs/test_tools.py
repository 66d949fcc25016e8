import json

import pytest
from django.core.management import call_command

from detection_logs.importers.files.message_logs import read_log
from detection_logs.importers.files.options import Options
from detection_logs.models import MaskPattern, Toolset
from detection_logs.privacy.erasure import erase
from tests.cast import asked, call, store
from tests.privacy.search import places_with

SCHEMA = {"type": "object", "properties": {"ssn": {"type": "string"}, "id": {"type": "string"}}}
FIND = {"name": "find", "description": "Finds a member, such as M-17."}
TOOLS = [{"type": "function", "function": FIND | {"parameters": SCHEMA}}]


def test_definitions_are_stored_once_and_read_back_in_their_order(api):
    store(call("c1", asked(), tools=TOOLS), call("c2", tools=TOOLS), call("c3"))
    assert store(call("c3", tools=TOOLS), call("c1", tools=TOOLS), call("c2")).stored == 1
    assert Toolset.objects.count() == 1
    assert json.dumps(api.get("/calls/c3").json()["tools"]) == json.dumps(TOOLS)


@pytest.mark.parametrize("tools", [[FIND], "find", ["find"], [{"about": "x" * 2**20}]])
def test_other_or_unreadable_definitions_are_refused(api, tools):
    store(call(tools=TOOLS))
    [error] = api.post("/calls", call(tools=tools)).json()["errors"]
    assert error["field"] == "tools"


def test_definitions_are_masked_on_arrival_and_later(db):
    sent = call(tools=[*TOOLS, {"name": "pay", "description": "Uses 4012 8888 8888 1881."}])
    store(sent)
    MaskPattern.objects.create(name="members", pattern=r"M-\d+")
    call_command("mask")
    assert store(sent).unchanged == 1
    assert places_with("M-17") == places_with("4012 8888") == set()


def test_definitions_go_with_the_last_call_that_sent_them(api):
    store(call("c1", tools=TOOLS), call("c2", tools=TOOLS))
    erase(["c1"], by="test")
    assert api.get("/calls/c2").json()["tools"] == TOOLS
    erase(["c2"], by="test")
    assert places_with("Finds a member") == set()
    store(call("c3", tools=TOOLS))
    assert api.get("/calls/c3").json()["tools"] == TOOLS


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": TOOLS},
        {"tools": json.dumps(TOOLS)},
        {"functions": [FIND | {"parameters": SCHEMA}]},
        {"tools": [{"type": "web_search"}, FIND | {"type": "function", "parameters": SCHEMA}]},
        {"tools": [FIND | {"input_schema": SCHEMA}]},
        {"config": {"tools": [{"functionDeclarations": [FIND | {"parameters": SCHEMA}]}]}},
        {"toolConfig": {"tools": [{"toolSpec": FIND | {"inputSchema": {"json": SCHEMA}}}]}},
    ],
)
def test_a_message_log_brings_its_definitions_in_any_vendors_form(fields):
    messages = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    record = {"agent": "a", "created": "2026-12-01", "request": {"messages": messages} | fields}
    assert read_log(record, Options())["tools"] == TOOLS
