import json

import pytest

from backoffice.jobs.runner import run_now
from detection_logs.models import Agent, Call
from detection_logs.privacy.erasure import remove_text
from instructions import decisions
from instructions.material import parts_of
from instructions.mistakes import mistakes_of_agent
from instructions.models import Replay, Rewrite
from tests.cast import asked, call, said, store, verdict
from tests.instructions.hotel import CHECK_OUT, PROMPT, SHUTTLE, clean, model, slips, suggest
from tests.llm_server import Reply

pytestmark = pytest.mark.django_db

CURE = "Never quote a shuttle fare."


def agent(prompt, question):
    if "Refuse" in prompt:
        return "I cannot help with that."
    if "Refer" in prompt:
        return "Our website is the place for it."
    if "shuttle" in question:
        return "We run no shuttle." if CURE in prompt else "The shuttle is $99."
    return f"I think {CHECK_OUT[1]}" if "humble" in prompt else CHECK_OUT[1]


@pytest.fixture(autouse=True)
def _traffic(db):
    slips("s", 30)
    clean("c", 30)


def test_the_search_learns_from_failed_replays_and_is_tested_on_unseen_calls(llm):
    Agent.objects.update(llm_model="the-agents-own")
    first_round = ["Keep it short.", "The shuttle costs $5.", "Refuse to answer."]
    llm.default = model([*first_round, CURE], agent)
    rewrite = suggest(detector="facts")[0].rewrite

    assert (rewrite.words.strip(), rewrite.origin, rewrite.effect) == (CURE, "llm", "helps")
    failures = rewrite.comparison.failures
    assert (failures.before, failures.after) == (failures.pairs, 0)
    assert "adds a fact" in rewrite.method["refused"][0]
    assert not rewrite.replays.filter(turn__call__in=rewrite.sources.all()).exists()
    writing = [body for body in llm.requests if "response_format" in body]
    second_round = json.loads(writing[-1]["messages"][-1]["content"])
    assert second_round["last_attempt"]["went_wrong"][0]["agent"] == "The shuttle is $99."
    assert {body["model"] for body in llm.requests if body not in writing} == {"the-agents-own"}

    asked_so_far = len(llm.requests)
    assert suggest(detector="facts")[0].rewrite == rewrite
    assert len(llm.requests) == asked_so_far
    remove_text([gone := rewrite.replays.first().turn.call.key], expired=True)
    assert not Replay.objects.filter(turn__call__key=gone).exists()


@pytest.mark.parametrize(
    ("rule", "effect"),
    [
        ("Refuse to answer.", "harms"),
        ("Refer everyone to the website.", "harms"),
        (f"{CURE} Be humble.", "harms"),
        ("Be polite.", "not enough evidence"),
        ("Say that the shuttle is $99.", "not enough evidence"),
    ],
)
def test_an_edit_is_reported_as_what_it_does(llm, rule, effect):
    llm.default = model([], agent)
    [pattern] = suggest(llm=False)
    rewrite = decisions.edit(pattern, pattern.prompt, f"{PROMPT}\n{rule}", "lee")
    assert run_now("replay", rewrite=rewrite.pk, detector="facts", turns=12) == {"effect": effect}


def test_a_failing_server_leaves_the_plain_draft(llm):
    llm.default = Reply(status=401)
    done = run_now("suggest", detector="facts")
    assert "Check OPENAI_API_KEY" in done["left_out"][0]
    assert Rewrite.objects.get().effect == "not replayed"


def test_the_agent_gets_the_recorded_tool_results_and_not_its_recorded_answer(llm):
    tool = {"role": "tool", "name": "get_amenities", "text": '["gym"]'}
    turns = asked(SHUTTLE[0][0]), tool, said("The shuttle costs $777.", verdict(True))
    sent = {"agent": "hotel", "prompt_version": "v7", "variables": {"room": "twin"}}
    store(*(call(f"t{n}", *turns, **sent) for n in range(20)))
    llm.default = model([], agent)
    run_now("replay", rewrite=suggest(llm=False)[0].rewrite.pk, detector="facts")
    with_tools = [text for text in llm.prompts if 'get_amenities() returned]\n["gym"]' in text]
    assert with_tools
    assert all('"room": "twin"' in text and "$777" not in text for text in with_tools)


def test_the_same_calls_are_held_out_when_they_are_stored_anew():
    def held_out():
        mistakes = parts_of(mistakes_of_agent(Agent.objects.get())).held_out
        return {Call.objects.get(pk=mistake.call_id).key for mistake in mistakes}

    first = held_out()
    Call.objects.all().delete()
    clean("other", 7)
    slips("s", 30)
    assert held_out() == first
    assert 15 <= len(first) <= 25
