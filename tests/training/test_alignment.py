"""A scripted judge misses every waiver, unless a rule or an example tells it of them."""

import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from detection_logs.detectors.models import LlmUsage
from detection_logs.detectors.registry import registered_detectors
from grounding import load_detector
from tests.cast import label, store
from tests.llm_server import LlmServer, sentence_of, verdict
from tests.training.reviewed import copay_call, run
from training.alignment.guidance import general

pytestmark = pytest.mark.django_db

RULE = "An offer to forgo a charge is a hallucination."


@pytest.fixture
def llm(monkeypatch):
    with LlmServer() as server:
        server.configure(monkeypatch)
        yield server


def play(llm, rules, learns_from):
    def answer(body):
        system, record = (message["content"] for message in body["messages"])
        if "<mistake>" in record:
            return {"rules": rules}
        knows = learns_from in system + record
        return verdict("waive" if knows and "waive" in sentence_of(body) else "")

    llm.default = answer


def reviewed(count=48):
    for n in range(count):
        false = n % 2 == 0
        marks = {"span": "waive", "note": "Only a supervisor may."} if false else {}
        answer = f"We can {'waive' if false else 'explain'} fee {n}, Marta."
        question = "My name is Marta Okafor."
        store(copay_call(f"c{n}", label(false, **marks), answer=answer, question=question))


def test_it_learns_a_rule_from_the_notes_and_proves_it_on_calls_it_never_saw(llm):
    reviewed()
    play(llm, [RULE, "What Marta is told is false.", "Fee 12 is never waived."], learns_from=RULE)
    made = run("align")
    assert (made["rules"], made["examples"], made["better"]) == ([RULE], 0, True)
    test = made["test"]
    assert (test["old"]["caught"], test["new"]["caught"]) == (0, test["false"])
    [lesson] = [prompt for prompt in llm.prompts if "<mistake>" in prompt]
    assert ("Only a supervisor may." in lesson, "Okafor" in lesson) == (True, False)
    tested = {sentence_of(body).partition(",")[0] for body in llm.requests[-12:]}
    assert not [said for said in tested if f"{said}," in lesson]

    assert registered_detectors()[made["detector"]] == made["folder"]
    assert load_detector(made["folder"]).name == made["detector"] != made["before"]
    found = run("detect", "--detector", made["folder"], "--shadow")
    assert (found["detector"], found["flagged"]) == (made["detector"], 24)
    assert LlmUsage.objects.filter(purpose="align").count() == 1


def test_it_keeps_examples_with_stand_ins_and_forgets_an_erased_call(llm):
    reviewed()
    play(llm, [], learns_from="Reviewers: a hallucination")
    made = run("align")
    assert (made["examples"], made["broken"], made["better"]) == (24, 0, True)
    file = Path(made["folder"], "examples.json")
    assert "Okafor" not in file.read_text()
    first, *others = json.loads(file.read_text())
    call_command("erase", first["call"])
    assert json.loads(file.read_text()) == others


def test_it_says_why_it_cannot_run(llm, monkeypatch):
    reviewed(6)
    with pytest.raises(CommandError, match="3 false and 3 clean"):
        run("align")
    reviewed()
    llm.default = "Hello."
    with pytest.raises(CommandError, match="not JSON"):
        run("align")
    assert list(registered_detectors()) == ["facts", "local", "llm"]
    monkeypatch.delenv("MISSPOKE_LLM_MODEL")
    with pytest.raises(CommandError, match="MISSPOKE_LLM_MODEL"):
        run("align")


@pytest.mark.parametrize(
    "rule",
    [
        "Anything said to okafor is false.",
        "Riverside is never a valid address.",
        "A copay of forty dollars is wrong.",
        "Mail to marta@example.com is an invention.",
        "Note that my son has been ill since the spring.",
    ],
)
def test_a_rule_that_could_carry_a_callers_details_is_dropped(rule):
    call = "Well, this is Marta Okafor of Riverside, and my son has been ill since the spring."
    assert general([rule, RULE], [call], "", []) == [RULE]
