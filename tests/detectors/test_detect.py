import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from backoffice.jobs.kinds import JobError
from backoffice.jobs.runner import run_now
from detection_logs.detectors.contexts import context_of
from detection_logs.detectors.llm import DatabaseStore
from detection_logs.detectors.models import LlmReply, LlmUsage
from detection_logs.models import Agent, Call, DailyCount, Detector, State, Turn, Verdict
from detection_logs.recount import set_default_detector
from detection_logs.signals import calls_erased
from detection_logs.write_path import write_raw
from grounding.llm import Request
from tests.llm_server import LlmServer, Reply, sentence_of, verdict

pytestmark = pytest.mark.django_db

WRONG, RIGHT = "Let me look. Your copay is $0.", "Your copay is $40."


def store(id, said, *, agent="benefits", age=timedelta(0), turn=None, **fields):
    turns = [
        {"role": "caller", "text": "What is my copay?"},
        {"role": "tool", "name": "get_plan", "text": '{"copay": 40}'},
        {"role": "agent", "text": said} | (turn or {}),
    ]
    call = {"id": id, "agent": agent, "started_at": timezone.now() - age, "turns": turns} | fields
    assert write_raw([call], sender="test").errors == []


def detect(*arguments):
    call_command("detect", "--json", "--detector", *arguments, stdout=(out := StringIO()))
    return json.loads(out.getvalue())


def states():
    return dict(Turn.objects.filter(role="agent").values_list("call__key", "state"))


def counted():
    return dict(DailyCount.objects.filter(count__gt=0).values_list("state", "count"))


@pytest.fixture
def llm(monkeypatch):
    with LlmServer() as server:
        server.configure(monkeypatch)
        server.default = lambda body: verdict("$0" if "$0" in sentence_of(body) else "")
        yield server


def test_it_stores_a_verdict_for_each_sentence_clean_ones_too():
    store("wrong", WRONG)
    store("right", RIGHT)
    store("silent", "")
    result = detect("facts")
    assert (result["judged"], result["flagged"], result["not_judged"]) == (3, 1, 0)
    assert states() == {"wrong": State.PASSED, "right": State.UNFLAGGED, "silent": State.UNFLAGGED}
    chunks = Verdict.objects.filter(call__key="wrong").order_by("chunk")
    assert list(chunks.values_list("text", "span", "detector__name")) == [
        ("Let me look.", "", "facts@2"),
        ("Your copay is $0.", "$0", "facts@2"),
    ]


def test_a_second_run_judges_only_what_is_new():
    store("first", WRONG)
    detect("facts")
    store("second", RIGHT)
    assert detect("facts")["judged"] == 1


def test_shadow_verdicts_count_for_nothing_until_a_live_run():
    store("wrong", WRONG)
    detect("facts", "--shadow")
    assert counted() == {State.UNCHECKED: 1}
    assert detect("facts")["made_live"] == 1
    assert counted() == {State.PASSED: 1}


def test_reviewed_turns_are_judged_in_shadow():
    store("reviewed", WRONG, turn={"labels": [{"reviewer": "ana", "hallucination": True}]})
    store("other", WRONG)
    detect("facts", "--reviewed")
    assert set(Verdict.objects.values_list("call__key", "shadow")) == {("reviewed", True)}


def test_it_can_keep_to_one_agent_and_some_days():
    store("wanted", WRONG)
    store("old", WRONG, age=timedelta(days=9))
    store("other", WRONG, agent="hotel")
    detect("facts", "--agent", "benefits", "--since", str(timezone.localdate() - timedelta(2)))
    assert {verdict.call.key for verdict in Verdict.objects.all()} == {"wanted"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fcats"], "facts, local, llm"),
        (["llm"], "MISSPOKE_LLM_MODEL"),
        (["facts", "--agent", "nobody"], "no agent named 'nobody'"),
        (["llm", "--instructions", "missing.txt"], "missing.txt"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(monkeypatch, arguments, message):
    monkeypatch.delenv("MISSPOKE_LLM_MODEL", raising=False)
    with pytest.raises(CommandError, match=message):
        detect(*arguments)


def test_the_context_is_what_the_agent_saw_and_no_more():
    store("call", WRONG, prompt="Be brief.", variables={"tier": "gold"})
    context = context_of(Turn.objects.get(index=2))
    assert (context.prompt, context.variables) == ("Be brief.", {"tier": "gold"})
    assert [turn.role for turn in context.turns] == ["caller", "tool"]


def test_replies_that_keep_failing_stop_the_run_and_do_not_block_the_next(llm):
    for number in range(30):
        store(f"call-{number}", f"Your copay is ${number}.")
    working, llm.default = llm.default, "I would rather chat."
    with pytest.raises(CommandError, match=r"25 replies in a row from scripted.* not JSON"):
        detect("llm")
    llm.default = lambda body: working(body) if "$29" in sentence_of(body) else "No."
    with pytest.raises(CommandError, match="in a row"):
        detect("llm")
    assert Verdict.objects.get().text == "Your copay is $29."


def test_a_half_judged_turn_is_checked_and_is_finished_next_time(llm, monkeypatch):
    monkeypatch.setenv("MISSPOKE_LLM_MAX_CHARACTERS", "100")  # So the turn goes in two parts.
    store("call", "It is covered. Your copay is $0.")
    working = llm.default
    llm.default = lambda body: Reply(refusal="No.") if "$0" in sentence_of(body) else verdict()
    assert detect("llm")["not_judged"] == 1
    assert Verdict.objects.get().text == "It is covered."
    assert Turn.objects.get(index=2).state == State.UNFLAGGED
    llm.default = working
    assert detect("llm")["flagged"] == 1
    assert detect("llm")["judged"] == 0
    assert len(llm.requests) == 3  # The first sentence came from the cache.


def test_a_spent_budget_stops_the_run_and_keeps_what_was_judged(llm):
    for number in range(6):
        store(f"call-{number}", f"Your copay is ${number}1.")
    llm.default = Reply(verdict(), usage=(1_000, 1_000))
    with pytest.raises(CommandError, match=r"budget of 9,000 tokens.* 3 turns"):
        detect("llm", "--budget", "9000")
    assert detect("llm")["judged"] == 3
    assert sum(LlmUsage.objects.values_list("prompt_tokens", flat=True)) == 6_000


def test_a_refused_key_stops_the_run(llm):
    for number in range(40):
        store(f"call-{number}", f"Your copay is ${number}.")
    llm.default = Reply(status=401)
    with pytest.raises(CommandError, match="OPENAI_API_KEY"):
        detect("llm")
    assert len(llm.requests) < 10


def test_two_wordings_are_two_detectors(llm, tmp_path):
    store("call", WRONG)
    (wording := tmp_path / "strict.txt").write_text("Be strict.")
    detect("llm", "--shadow")
    detect("llm", "--shadow", "--instructions", str(wording))
    assert Detector.objects.filter(name__startswith="llm@").count() == 2
    assert llm.prompts[1].startswith("Be strict.")


def test_erasing_a_call_removes_its_cached_replies_and_keeps_the_cost(llm):
    store("erased", WRONG)
    store("kept", RIGHT)
    detect("llm")
    calls_erased.send(Call, call_ids=[Call.objects.get(key="erased").pk], expired=False)
    assert [reply.call.key for reply in LlmReply.objects.all()] == ["kept"]
    assert set(LlmUsage.objects.values_list("call__key", flat=True)) == {None, "kept"}


@pytest.mark.parametrize("calls", [["erased"], ["one", "two"]])
def test_a_reply_that_erasure_could_not_reach_is_not_cached(calls):
    for key in calls:
        store(key, RIGHT)
    Call.objects.filter(key="erased").update(erased_at=timezone.now())
    DatabaseStore().put("key", Request([], str, calls=calls), "A reply")
    assert not LlmReply.objects.exists()


def test_the_schedule_judges_new_calls_of_agents_that_ask_for_it():
    store("new", WRONG)
    store("old", WRONG, age=timedelta(days=9))
    store("other", WRONG, agent="hotel")
    store("arriving", WRONG, turn={"index": 4})
    Agent.objects.filter(name="benefits").update(judged_by="facts")
    assert run_now("judge_new_calls") == {"benefits": 1}
    assert [key for key, state in states().items() if state] == ["new"]


def test_the_schedule_does_not_displace_the_teams_detector_until_ours_is_the_default():
    theirs = {"verdicts": [{"detector": "judge@3", "hallucination": False}]}
    store("before", WRONG, turn=theirs)
    Agent.objects.update(judged_by="facts")
    run_now("judge_new_calls")
    Agent.objects.get().defaults.create(detector=Detector.objects.get(name="facts@2"))
    store("after", WRONG, turn=theirs)
    run_now("judge_new_calls")
    assert states() == {"before": State.UNFLAGGED, "after": State.PASSED}


def test_the_schedule_gives_up_on_a_turn_that_keeps_failing(llm):
    store("call", WRONG)
    Agent.objects.update(judged_by="llm")
    llm.default = Reply(refusal="No.")
    for _ in range(5):
        run_now("judge_new_calls")
    assert len(llm.requests) == 3


def test_one_agents_broken_setting_does_not_hold_up_another():
    store("broken", WRONG, agent="airline")
    store("working", WRONG)
    Agent.objects.update(judged_by="facts")
    Agent.objects.filter(name="airline").update(judged_by="fcats")
    with pytest.raises(JobError, match="airline: There is no detector 'fcats'"):
        run_now("judge_new_calls")
    assert states()["working"] == State.PASSED


def test_ops_can_see_what_the_llm_cost(llm, login):
    store("call", WRONG)
    detect("llm")
    assert "scripted" in login("olu").get(reverse("admin:judging_llmusage_changelist")).text


def test_it_runs_in_shadow_beside_a_teams_detector_until_it_is_made_the_default(api):
    store("a", WRONG, turn={"verdicts": [{"detector": "theirs", "hallucination": False}]})
    store("unchecked", WRONG)
    before = api.get("/rates").json()
    call_command("detect", "--detector", "facts", stdout=(out := StringIO()), stderr=StringIO())
    assert "It ran in shadow for benefits" in out.getvalue()
    assert api.get("/rates").json() == before

    since = timezone.now() - timedelta(days=3650)
    set_default_detector(Agent.objects.get(), Detector.objects.get(name__startswith="facts"), since)
    assert detect("facts")["made_live"] == 2
    assert api.get("/rates").json()["flagged"] == 2
