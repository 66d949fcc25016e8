"""Servers that behave as their vendors' docs and error messages say."""

import json
from dataclasses import replace

import pytest
from pydantic import BaseModel, Field

from grounding.llm import BadReply, Budget, Client, Request, Step, ToolCall
from tests.llm_server import LlmServer, Reply

LOOK_UP = {"type": "function", "function": {"name": "find", "description": "Finds a member."}}


class Note(BaseModel):
    pattern: str = Field(max_length=20)
    weight: float = Field(ge=0, le=1)


NOTE = {"pattern": "fees", "weight": 0.5}


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


def question(text="Hello", earlier=()):
    messages = [
        {"role": "system", "content": "Judge."},
        *earlier,
        {"role": "user", "content": text},
    ]
    return Request(messages, Note.model_validate_json, Note, max_tokens=100, seed=1)


@pytest.mark.parametrize(
    ("unwelcome", "error"),
    [
        ('"seed"', 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'),
        ('"max_tokens"', "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
        ('"reasoning_effort"', "Unrecognized request argument supplied: reasoning_effort"),
        ('"maxLength"', "Invalid schema for response_format 'Note': 'maxLength' is not permitted."),
        ('"response_format"', "This response_format type is unavailable now"),
    ],
)
def test_what_a_server_refuses_is_left_out_from_then_on(llm, unwelcome, error):
    llm.default = lambda body: (
        Reply(status=400, error=error) if unwelcome in json.dumps(body) else NOTE
    )
    client = Client(llm.server(reasoning_effort="low"))
    assert client.ask(question("a")).pattern == "fees"
    asked = len(llm.requests)
    assert client.ask(question("b")).pattern == "fees"
    assert len(llm.requests) == asked + 1
    last = llm.requests[-1]
    assert "pattern" in json.dumps(last)
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 100


def test_a_refusal_that_only_quotes_a_word_teaches_nothing(llm):
    llm.script(*[Reply(status=400, error="Too long: 'I bought bird seed'")] * 2, NOTE)
    client = Client(llm.server())
    with pytest.raises(BadReply, match="400"):
        client.ask(question("a"))
    client.ask(question("b"))
    assert llm.requests[-1]["seed"] == 1


def test_a_limit_that_is_too_large_is_dropped_for_that_request_only(llm):
    error = "'max_tokens' or 'max_completion_tokens' is too large: 100."
    llm.script(Reply(status=400, error=error), NOTE, NOTE)
    client = Client(llm.server())
    client.ask(question("a")), client.ask(question("b"))
    assert [body.get("max_tokens") for body in llm.requests] == [100, None, 100]


def test_a_server_that_ignores_the_schema_is_told_it_in_words(llm):
    fenced = f"<think>A {{note}}.</think>Here:\n```json\n{json.dumps(NOTE)}\n```"
    llm.default = lambda body: fenced if "weight" in llm.prompts[-1] else "It is about fees."
    client = Client(llm.server())
    assert [client.ask(question(text)).weight for text in "ab"] == [0.5, 0.5]
    assert len(llm.requests) == 3


@pytest.mark.parametrize("shown", [None, '{"pat', "<think>" + "Let me see. " * 30])
def test_a_model_that_thinks_gets_room_for_it_and_pays_for_it(llm, shown):
    def think(body):
        if body["max_tokens"] < 9_000:
            return Reply(shown, finish_reason="length", usage=(10, body["max_tokens"]))
        return Reply(NOTE, usage=(10, 9_000))

    llm.default = think
    client = Client(llm.server(reasoning_effort="high"), budget=Budget(50_000))
    assert [client.ask(question(text)).weight for text in "ab"] == [0.5, 0.5]
    assert [body["max_tokens"] for body in llm.requests] == [100, 25_100, 25_100]
    assert llm.requests[0]["reasoning_effort"] == "high"
    assert client.budget.spent == client.store.tokens == 110 + 2 * 9_010
    with pytest.raises(BadReply, match="MISSPOKE_LLM_THINKING_TOKENS"):
        Client(llm.server(thinking_tokens=500)).ask(question())


def test_a_model_that_runs_on_gets_no_more_room(llm):
    llm.default = Reply("and so on " * 40, finish_reason="length", usage=(10, 100))
    with pytest.raises(BadReply, match="token limit"):
        Client(llm.server()).ask(question())
    assert len(llm.requests) == 1


def ollama(window, fingerprint="fp_ollama"):
    def answer(body):
        system, *sizes = [len(message["content"].split()) for message in body["messages"]]
        while len(sizes) > 1 and system + sum(sizes) > window:
            del sizes[0]
        return Reply(NOTE, usage=(min(window, system + sum(sizes)), 9), fingerprint=fingerprint)

    return answer


@pytest.mark.parametrize(
    ("server", "earlier", "last"),
    [
        (ollama(3_000), 0, 3_050),
        (ollama(3_000), 2_900, 200),
        (ollama(2_048, None), 0, 2_100),
        (ollama(2_050, None), 0, 9_000),
        (ollama(3_000, None), 0, 6_000),
    ],
)
def test_an_answer_to_a_request_that_the_server_cut_is_refused(llm, server, earlier, last):
    llm.default = server
    client = Client(llm.server())
    assert client.ask(question("word " * 1_900))
    with pytest.raises(BadReply, match="only part of the request"):
        client.ask(question("word " * last, [{"role": "user", "content": "word " * earlier}]))


def test_requests_no_longer_than_one_that_fitted_are_sent_once(llm):
    llm.default = ollama(3_000)
    client = Client(llm.server())
    assert all(client.ask(question("word " * size)) for size in (2_000, 1_900, 1_500, 10))
    assert len(llm.requests) == 5


def test_tool_calls_go_out_with_stand_ins_and_come_back_without(llm):
    def call_again(body):
        [call] = body["messages"][1]["tool_calls"]
        if "extra_content" not in call:
            return Reply(status=400, error="Function call is missing a thought_signature.")
        return Reply(tool_calls={"find": json.loads(call["function"]["arguments"])})

    llm.default = call_again
    call = ToolCall(name="find", arguments={"email": "sofia.ramirez@gmail.com"})
    messages = [{"role": "user", "content": "Find me."}, *call.with_result("None found.", 1)]
    request = Request(messages, Step.model_validate_json, tools=[LOOK_UP])
    client = Client(llm.server())
    assert client.ask(request) == Step(text="", tool_calls=[call])
    assert llm.requests[-1]["tools"] == [LOOK_UP]
    assert "ramirez" not in json.dumps(llm.requests)

    llm.default = "Hello."
    assert client.ask(replace(request, tools=[])) == Step(text="Hello.", tool_calls=[])
    assert "tools" not in llm.requests[-1]
