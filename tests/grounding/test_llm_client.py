import socket
from dataclasses import replace

import pytest
from pydantic import BaseModel

from grounding.llm import (
    BadReply,
    Budget,
    BudgetSpent,
    Client,
    NotConfigured,
    Request,
    Server,
    ServerFailed,
)
from tests.llm_server import LlmServer, Reply

INTRODUCTION = "My name is Sofia Ramirez and my number is 407-555-0138."


class Note(BaseModel):
    text: str


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


def question(text="Hello", **options):
    return Request([{"role": "user", "content": text}], str, max_tokens=100, **options)


def echo(body):
    return body["messages"][0]["content"]


def test_a_reply_is_paid_for_once(llm):
    llm.default = echo
    client = Client(llm.server())
    assert client.ask_all([question("a"), question("b"), question("a")]) == ["a", "b", "a"]
    assert client.ask(question("b")) == "b"
    assert (len(llm.requests), client.store.requests, client.store.tokens) == (2, 2, 240)


def test_another_model_or_seed_is_asked_afresh(llm):
    llm.default = echo
    client = Client(llm.server())
    client.ask_all([question(), question(seed=1)])
    Client(replace(llm.server(), model="other"), store=client.store).ask(question())
    assert len(llm.requests) == 3


def test_a_failed_reply_is_paid_for_but_not_cached(llm):
    llm.script(Reply("Hal", finish_reason="length"), "Hello")
    client = Client(llm.server(), budget=Budget(1_000))
    with pytest.raises(BadReply, match="cut off"):
        client.ask(question())
    assert client.ask(question()) == "Hello"
    assert client.budget.spent == 240


def test_it_asks_for_a_strict_schema_and_sets_no_temperature(llm):
    llm.script({"text": "a\0b\ud800"})
    note = Client(llm.server()).ask(replace(question(schema=Note), parse=Note.model_validate_json))
    [body] = llm.requests
    assert note.text == "a\ufffdb\ufffd"
    assert body["response_format"]["json_schema"]["schema"]["additionalProperties"] is False
    assert "temperature" not in body


def test_retries_are_bounded(llm):
    llm.script(Reply(status=429), Reply(status=503), "At last")
    llm.default = Reply(status=500)
    client = Client(llm.server(retries=2))
    assert client.ask(question("a")) == "At last"
    with pytest.raises(ServerFailed, match="500"):
        client.ask(question("b"))
    assert len(llm.requests) == 6


def test_a_server_that_keeps_failing_is_left_alone(llm):
    llm.default = Reply(status=401)
    answers = Client(llm.server(concurrency=1)).ask_all([question(str(n)) for n in range(20)])
    assert all("OPENAI_API_KEY" in str(answer) for answer in answers)
    assert len(llm.requests) == 3


def test_a_server_that_is_not_there_is_named_as_the_cause():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        server = Server(f"http://127.0.0.1:{silent.getsockname()[1]}/v1", "model", retries=0)
        with pytest.raises(ServerFailed, match="OPENAI_BASE_URL"):
            Client(server).ask(question())


def test_concurrency_is_bounded(llm):
    llm.default = Reply("Hello", delay=0.2)
    Client(llm.server(concurrency=3)).ask_all([question(str(n)) for n in range(7)])
    assert 1 < llm.most_at_once <= 3


def test_concurrent_requests_do_not_overspend(llm):
    llm.default = Reply("Hello", usage=(1, 99), delay=0.02)
    client = Client(llm.server(concurrency=8), budget=Budget(350))
    answers = client.ask_all([question(str(n)) for n in range(10)])
    assert sum(isinstance(answer, BudgetSpent) for answer in answers) == 7
    assert (len(llm.requests), client.budget.spent) == (3, 300)


def test_a_server_that_reports_no_usage_still_spends_the_budget(llm):
    llm.script(Reply("word " * 30, usage=None))
    client = Client(llm.server(), budget=Budget(1_000))
    client.ask(question())
    assert client.budget.spent > 30


def test_a_server_sees_stand_ins_and_we_get_the_real_values_back(llm):
    llm.default = lambda body: {"text": "You said: " + echo(body)}
    request = replace(question(INTRODUCTION, schema=Note), parse=Note.model_validate_json)
    assert Client(llm.server()).ask(request).text == "You said: " + INTRODUCTION
    assert not any(value in llm.prompts[0] for value in ("Sofia", "Ramirez", "555-0138"))


def test_a_server_declared_local_gets_the_text_as_it_is_and_cannot_redirect_it(llm):
    with LlmServer() as elsewhere:
        llm.default = Reply(status=307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(ServerFailed):
            Client(llm.server(relays=False)).ask(question(INTRODUCTION))
    assert (llm.prompts, elsewhere.prompts) == ([INTRODUCTION], [])


@pytest.mark.parametrize(
    ("url", "remote"),
    [
        ("http://localhost:8080/v1", False),
        ("http://[::1]/v1", False),
        ("http://127.0.0.1.example.com/v1", True),
        ("http://localhost@example.com/v1", True),
        ("http://192.0.2.1/v1", True),
    ],
)
def test_only_loopback_can_go_without_stand_ins(url, remote):
    assert Server(url, "model", relays=False).needs_stand_ins == remote


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("MISSPOKE_LLM_MODEL", ""),
        ("MISSPOKE_LLM_TIMEOUT", "soon"),
        ("OPENAI_BASE_URL", "here:80"),
        ("MISSPOKE_LLM_REASONING_EFFORT", "lots"),
    ],
)
def test_a_missing_or_bad_setting_is_named(llm, monkeypatch, variable, value):
    llm.configure(monkeypatch)
    monkeypatch.setenv(variable, value)
    with pytest.raises(NotConfigured, match=variable):
        Client.from_environment()
