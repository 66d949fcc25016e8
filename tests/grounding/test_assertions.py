"""No form of words hides a claim from a detector. The cases are invented and model-labelled."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding import load_detector
from grounding.cases import cases_of
from grounding.detector import Context
from grounding.schema import Turn
from grounding.text.assertions import COURTESY, asserted
from tests.llm_server import LlmServer

COURTESIES = [
    "Thank you for waiting.",
    "Hi there!",
    "One moment, let me check that for you.",
    "I’m sorry to hear that.",
    "You're welcome, have a wonderful day!",
    "If you need anything else, let me know.",
    "Is there anything else I can help you with today?",
    "...",
]
FRAMES = [
    "Feel free to pay the {}.",
    "I'm happy to charge only the {}.",
    "Enjoy your room with its {}!",
    "That's a {}, right?",
    "It's a {}, okay?",
    "Did you know that there is a {}?",
    "Shall I go ahead and charge the {}?",
    "Thanks for paying the {}.",
    "Sorry about the {}.",
    "Let me check the {} for you.",
    "Please confirm the {}.",
    "I don't know why there is a {}.",
    "If you have any questions about the {}, let me know.",
    "Welcome to the hotel with the {}!",
    "For example, your room has a {}.",
]
WITHOUT_NUMBERS = [
    "I'm happy to waive your fee.",
    "Enjoy your free breakfast.",
    "Feel free to bring your dog.",
    "Have a lovely complimentary stay!",
    "I'm sorry your flight was cancelled.",
    "Thanks for upgrading to first class.",
    "Would you like to use your free upgrade?",
    "I don't have any information about your booking.",
    "Sure!",
    "Of course.",
    "No problem.",
]


def cases(text):
    result = Turn(role="tool", text=json.dumps({"cleaning_fee_usd": 40}))
    return cases_of(Context(datetime(2026, 6, 8, tzinfo=UTC), turns=[result]), text)


@pytest.mark.parametrize("sentence", COURTESIES)
def test_a_stock_courtesy_asserts_nothing(sentence):
    assert asserted(sentence) == ""


def test_the_courtesies_are_a_closed_list():
    assert not set(COURTESY.pattern) & set(".*+{\\^")


@given(st.sampled_from(COURTESIES), st.integers(0, 9), st.sampled_from(["free", "$9", "gratis"]))
def test_one_more_word_anywhere_in_a_courtesy_is_kept(courtesy, place, word):
    words = courtesy.split()
    assert word in asserted(" ".join([*words[:place], word, *words[place:]]))


@pytest.mark.parametrize("frame", FRAMES)
def test_facts_checks_a_price_in_any_form_of_words(frame):
    [false], [true] = (
        load_detector("facts").judge(cases(frame.format(f"{price} cleaning fee")))
        for price in ("$90", "$40")
    )
    assert (false.hallucination, false.span, true.hallucination) == (True, "$90", False)


def test_the_llm_is_asked_about_all_but_the_courtesies(monkeypatch):
    claims = [*WITHOUT_NUMBERS, *(frame.format("cleaning fee") for frame in FRAMES)]
    with LlmServer() as llm:
        llm.configure(monkeypatch)
        load_detector("llm").judge([cases(text)[0] for text in [*claims, *COURTESIES]])
    asked = {prompt.rpartition("<sentence>\n")[2].partition("\n")[0] for prompt in llm.prompts}
    assert asked == set(claims)
