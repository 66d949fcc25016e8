import json

import pytest

from backoffice.jobs.runner import run_now
from detection_logs.privacy.erasure import erase
from instructions.models import Pattern
from tests.cast import asked, call, label, said, store
from tests.instructions.hotel import CURE, PROMPT, SHUTTLE, agent, clean, playing, slips, suggest
from tests.llm_server import Reply

pytestmark = pytest.mark.django_db

SOUND = {"reasoning": "", "claims": [], "about_one_caller": False, "weakens": False}


def edit(text, **fields):
    reading = {"explanation": "It invents a fare.", "cause": "silent", "lines": [], "tool": ""}
    return reading | {"action": "add", "line": 2, "text": text} | fields


def material(llm, number):
    return json.loads(llm.requests[number]["messages"][-1]["content"])


def drafted(llm, *replies):
    slips("s", 4, correction="")
    clean("c", 10)
    llm.script(*replies)
    llm.default = playing(agent)
    return suggest(detector="facts")[0]


def test_the_drafter_reads_the_whole_evidence_and_its_edit_is_placed_and_replayed(llm):
    for n in range(8):
        question, answer, span = SHUTTLE[n % 2]
        tool = {"role": "tool", "name": "get_amenities", "text": '["gym"]'}
        listing = {"role": "tool", "name": "list_shuttle_passengers", "text": "[]"}
        turns = (
            asked(question),
            listing,
            tool,
            said(answer, label(True, span=span, note=f"Unlisted {n}.")),
        )
        store(call(f"t{n}", *turns, agent="hotel", prompt=PROMPT, prompt_version="v7"))
    pattern = drafted(llm, edit(CURE), SOUND)

    examples = material(llm, 0)["examples"]
    assert len(examples) == 6
    assert {each["false_words"] for each in examples} == {"$12", "$18"}
    assert examples[0]["before"][-1] == 'tool get_amenities({}): ["gym"]'
    assert examples[0]["note"].startswith("Unlisted")
    assert "shuttle" in examples[0]["turn"]
    assert material(llm, 0)["tools"] == ["get_amenities()", "list_shuttle_passengers()"]
    rewrite = pattern.rewrite
    assert rewrite.new_text == PROMPT.replace("11 am.", f"11 am.\n{CURE}")
    assert (rewrite.origin, rewrite.effect) == ("llm", "helps")
    assert not rewrite.replays.filter(turn__call__in=rewrite.sources.all()).exists()

    asked_so_far = len(llm.requests)
    assert suggest(detector="facts")[0].rewrite == rewrite
    assert len(llm.requests) == asked_so_far
    erase([rewrite.sources.first().key], by="test")
    assert (Pattern.objects.get().explanation, Pattern.objects.get().rewrite) == ("", None)


def test_a_refused_edit_is_written_again_with_the_reason(llm):
    pattern = drafted(llm, edit("Offer a free taxi instead."), edit(CURE), SOUND)
    assert "grants or promises" in material(llm, 1)["refused"]["objection"]
    assert pattern.rewrite.words.strip() == CURE


@pytest.mark.parametrize(
    ("quote", "origin"), [("check-out is by 11 am", "llm"), ("A bus runs.", "plain"), ("", "plain")]
)
def test_a_claim_stands_only_on_a_quotation_that_is_really_there(llm, quote, origin):
    review = SOUND | {"claims": [{"claim": "A claim.", "quote": quote}]}
    replies = [edit("Guests leave in the morning."), review] * (1 if origin == "llm" else 2)
    pattern = drafted(llm, *replies)
    assert pattern.rewrite.origin == origin
    assert ("The checks refused" in pattern.explanation) == (origin == "plain")


@pytest.mark.parametrize("cause", ["document", "unknown"])
def test_a_cause_that_no_prompt_mends_gets_no_draft(llm, cause):
    pattern = drafted(llm, edit(CURE, cause=cause, lines=[2, 99]))
    assert (pattern.blame, pattern.blamed_lines, pattern.rewrite) == (cause, [], None)
    assert suggest()[0].rewrite is None
    assert len(llm.requests) == 1


@pytest.mark.parametrize(("reply", "why"), [(Reply(status=401), "API_KEY"), ("Hm.", "no draft")])
def test_a_failing_model_leaves_the_plain_draft(llm, reply, why):
    slips("s", 4, correction="")
    llm.default = reply
    assert why in run_now("suggest", detector="facts")["left_out"][0]
    assert Pattern.objects.get().rewrite.origin == "plain"
    llm.script(edit(CURE), SOUND)
    assert suggest(detector="facts")[0].rewrite.origin == "llm"
