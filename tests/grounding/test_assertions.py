import pytest

from grounding.assertions import asserted


@pytest.mark.parametrize(
    "sentence",
    [
        "Would you like the $179 room?",
        "If the fee is $50, would you still go ahead?",
        "Thank you for waiting, Mia.",
        "Hi there!",
        "One moment, let me check that for you.",
        "I’m sorry, but I don't have any information about pools, gyms or spas.",
        "I'm afraid I don't know.",
        "Please provide your booking code.",
        "You're welcome, have a wonderful day!",
        "If you need anything else, let me know.",
        "...",
    ],
)
def test_questions_courtesies_and_not_knowing_assert_nothing(sentence):
    assert asserted(sentence) == ""


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        ("Thanks for waiting, your refund is on its way.", "your refund is on its way."),
        ("I don't know the price, but it has a pool.", "it has a pool."),
        ("The fee is $50, shall I go on?", "The fee is $50"),
        ("I can process your refund.", "I can process your refund."),
        ("I'm happy to confirm that it has a pool.", "I'm happy to confirm that it has a pool."),
        ("Sorry about the $30 fee.", "Sorry about the $30 fee."),
    ],
)
def test_a_claim_does_not_hide_behind_them(sentence, claim):
    assert asserted(sentence) == claim
