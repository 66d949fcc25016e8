import json

import numpy as np
import pytest

from backoffice.jobs.kinds import JobError
from backoffice.jobs.runner import run_now
from detection_logs.models import Agent
from grounding.llm import ToolCall
from grounding.schema import Turn
from instructions import decisions
from instructions.replays.changes import Change
from instructions.replays.tools import Toolbox, constant_results
from tests.cast import asked, call, label, said, store, verdict
from tests.instructions.hotel import CURE, PROMPT, SHUTTLE, agent, clean, playing, slips, suggest
from tests.llm_server import Reply

LOOK = "Call get_fares before you quote a fare."
FARES = {"role": "tool", "name": "get_fares", "arguments": {"to": "airport"}, "text": '{"usd": 25}'}
FALSE = said("The shuttle costs $777.", verdict(True, span="$777"), label(True, span="$777"))
SENT = {"agent": "hotel", "prompt_version": "v7", "prompt": PROMPT}


def replayed(rule):
    clean("c", 12)
    [pattern] = suggest(llm=False)
    rewrite = decisions.edit(pattern, pattern.prompt, f"{PROMPT}\n{rule}", "lee")
    run_now("replay", rewrite=rewrite.pk, detector="facts")
    rewrite.refresh_from_db()
    return rewrite


@pytest.mark.parametrize(
    ("rule", "effect"),
    [(CURE, "helps"), (f"{CURE} Be humble.", "harms"), ("Be polite.", "not enough evidence")],
)
def test_an_edit_is_reported_as_what_it_does(db, llm, login, rule, effect):
    slips("s", 4)
    Agent.objects.update(llm_model="the-agents-own")
    llm.default = playing(agent)
    rewrite = replayed(rule)
    assert rewrite.effect == effect
    assert {body["model"] for body in llm.requests} == {"the-agents-own"}
    assert "<mark>$99</mark>" in login("lee").get(rewrite.pattern.get_absolute_url()).text


def test_a_failing_server_leaves_the_rewrite_unreplayed(db, llm):
    slips("s", 4)
    llm.default = Reply(status=401)
    with pytest.raises(JobError, match="Check OPENAI_API_KEY"):
        replayed(CURE)


def looking_up(body):
    first, last = body["messages"][0]["content"], body["messages"][-1]
    if last["role"] == "tool":
        return f"The shuttle costs ${json.loads(last['content'])['usd']}."
    if LOOK in first and "shuttle" in last["content"]:
        return Reply(tool_calls={"get_fares": {"to": "Airport"}})
    return agent(first, last["content"])


def test_a_replay_shows_that_an_edit_makes_the_agent_call_a_tool(db, llm):
    turns = asked(SHUTTLE[0][0]), FALSE, asked("Are you sure?"), FARES
    store(*(call(f"t{n}", *turns, **SENT) for n in range(3)))
    llm.default = looking_up
    rewrite = replayed(LOOK)
    pair = rewrite.replays.filter(failure=True).first()
    assert (pair.old["tools"], pair.old["wrong"]) == ([], True)
    assert (pair.new["tools"], pair.new["text"]) == (["get_fares"], "The shuttle costs $25.")
    assert rewrite.effect == "helps"
    [inferred] = llm.requests[0]["tools"]
    assert inferred["function"]["parameters"]["properties"] == {"to": {"type": "string"}}


def test_a_tool_call_that_no_recording_answers_ends_the_turn_and_is_shown(db, llm):
    tools = [{"type": "function", "function": {"name": "get_fares", "description": "Fares."}}]
    store(*(call(f"t{n}", asked(SHUTTLE[0][0]), FALSE, tools=tools, **SENT) for n in range(3)))
    llm.default = looking_up
    rewrite = replayed(LOOK)
    assert rewrite.replays.filter(failure=True).first().new["waits_for"] == "get_fares"
    assert "no recording has: 3" in " ".join(rewrite.method["notes"])
    assert all(body["tools"] == tools for body in llm.requests)


def test_the_agent_gets_the_call_as_it_was_and_not_its_recorded_answer(db, llm):
    turns = said("Hello."), asked(SHUTTLE[0][0]), said("One moment."), FARES, said("So."), FALSE
    for guest in ("Ann", "Bo", "Cy"):
        own = {"prompt": f"Greet {guest}.\n{PROMPT}", "variables": {"room": "twin"}}
        store(call(guest, *turns, **SENT | own))
    llm.default = looking_up
    clean("c", 1, prompt=f"Greet Di.\n{PROMPT}")
    [pattern] = suggest(llm=False)
    rewrite = decisions.edit(pattern, pattern.prompt, f"{pattern.prompt.text}\n{CURE}", "lee")
    run_now("replay", rewrite=rewrite.pk, detector="facts")

    messages = next(x["messages"] for x in llm.requests if "Bo." in str(x) and CURE in str(x))
    system, *_, calling, result = messages
    roles = ["system", "user", "assistant", "user", "assistant", "tool"]
    assert [message["role"] for message in messages] == roles
    assert system["content"].startswith(f"Greet Bo.\n{PROMPT}\n{CURE}")
    assert "Tuesday, 2026-12-01" in system["content"]
    assert '"room": "twin"' in system["content"]
    assert (calling["content"], result["content"]) == ("One moment.", FARES["text"])
    assert calling["tool_calls"][0]["id"] == result["tool_call_id"]
    assert "$777" not in str(llm.requests)


@pytest.mark.parametrize(
    ("recorded", "given", "answered"),
    [
        ({"id": 7}, {"id": "7", "note": None}, True),
        (None, {"id": 7}, True),
        ({"query": "airport shuttle fares"}, {"query": "fare of the airport shuttle"}, True),
        ({"id": 7}, {"id": 8}, False),
        ({"id": 7}, {}, False),
        ({"name": "Mia Li"}, {"name": "Mia Wong"}, False),
        ({"query": "fare of bus 12"}, {"query": "fare of bus 14"}, False),
    ],
)
def test_a_recording_answers_only_the_same_question(recorded, given, answered):
    tools = Toolbox(recorded=[Turn(role="tool", name="get", arguments=recorded, text="result")])
    assert (tools.result_of(ToolCall(name="get", arguments=given)) == "result") == answered


def test_another_calls_result_is_used_only_if_it_is_the_same_for_everyone():
    rows = [(1, "hours", "9"), (2, "hours", "9"), (1, "balance", "5"), (2, "balance", "6")]
    rows += [(1, "address", "Elm St"), (1, "address", "Elm St")]
    turns = [(pk, Turn(role="tool", name=name, text=text)) for pk, name, text in rows]
    assert [turn.name for turn in constant_results(turns)] == ["hours"]


@pytest.mark.parametrize(("before", "after"), [(0.5, 0.5), (0.8, 0.1), (0.05, 0.05), (0.1, 0.4)])
def test_the_interval_covers_the_true_change(before, after):
    runs = np.random.default_rng(0).random((1_000, 30, 2)) < (before, after)
    intervals = [Change.of(map(tuple, run.tolist())).interval for run in runs]
    assert np.mean([low <= after - before <= high for low, high in intervals]) >= 0.93


def test_the_odds_are_those_of_a_leaning_coin_to_a_fair_one():
    leans = np.linspace(0.5, 1, 100_001)
    expected = np.mean((2 * leans) ** 7 * (2 - 2 * leans) ** 2)
    assert Change(9, 0, 2, 4, only_new_again=3).odds_of_rise == pytest.approx(expected, rel=1e-4)
