import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.personal import agree, mask, mask_fragment, mask_json, masks
from grounding.personal.calls import MaskedCall
from tests.privacy.cases import read_cases

VISA, OTHER = "4111111111111111", "5555555555554444"
SPOKEN = "four two four two, four two four two, four two four two, four two four two"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("", VISA, ""),
        ("It's ", "4111 1111 1111 1111", "."),
        ("Pay for my order with ", "5555-5555-5555-4444", " 12/27"),
        ("Amex ", "3782 822463 10005", ", thanks"),
        ("é😀 ", "4111\u00a01111\u00a01111\u00a01111", ""),
        ("the card for the order is ", "41111111 11111111", ""),
        ("Sure. ", SPOKEN.capitalize(), ", expiring one two two seven"),
        ("", "forty-one eleven, um, double one double one, 1111 eleven eleven", ""),
        ("my card is ", "four two, 5 5 5 5 5 5 5 5 5 5 5 5 4 4 4 4", ""),
        ("", "123-45-6789", ""),
        ("Use ", "123 45 6789", "."),
        ("My SSN is ", "123456789", "."),
        ("", "123456789", " is my social"),
        ("It's ", "one two three, four five, six seven eight nine", "."),
        ("social: ", "one twenty three dash forty five dash sixty seven eighty nine", ""),
    ],
)
def test_cards_and_social_security_numbers_are_covered(before, secret, after):
    assert mask(before + secret + after) == before + "*" * len(secret) + after


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112 fails the check",
        f"Your order number is {VISA}.",
        f"Your card was charged for order #{VISA}.",
        "Order 123456789 and order 123-45-6789 and 112-4111111-1111111",
        "my order number is one two three four five six seven eight nine",
        "Call 415-555-0132, (415) 555 0132 or +49 1111 1111 1116.",
        "four one five, five five five, oh one three two",
        "At 1766689710004, 20261225190830 or 2026-12-25 19:08:30.123456789",
        f"$1,234,567.89 or 0.{VISA} or id-a{VISA}",
        "four thousand one hundred twenty dollars",
        "The card ends in 1111 and costs $123456789.",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert mask(text) == text


def test_a_json_text_stays_json_of_the_same_length():
    text = json.dumps(
        {"card": int(VISA), "ssn": 123456789, "order_id": OTHER, "note": f"é\n{VISA}\n", "n": 1.5}
    )
    assert len(mask(text)) == len(text)
    assert json.loads(mask(text)) == {
        "card": "*" * 14,
        "ssn": "*" * 7,
        "order_id": OTHER,
        "note": f"é\n{'*' * 16}\n",
        "n": 1.5,
    }


def test_json_values_are_masked_by_their_keys_and_no_entry_is_lost():
    value = {"ssn": "123456789", "n": [int(VISA), 2, None], VISA: 1, "5555555555554444": 2}
    masked = {"ssn": "*" * 9, "n": ["*" * 16, 2, None], "*" * 16: 1, "*" * 16 + " (4)": 2}
    assert mask_json(value) == mask_json(masked) == masked


def test_a_teams_patterns_are_covered():
    assert mask("Member M-1234.", [re.compile(r"M-\d+")]) == "Member ******."


PARTS = [VISA, SPOKEN, "4111", "1", "123-45-6789", "ssn", "card", "one", '"', "\\", "é", "\n"]
texts = st.lists(st.sampled_from([*PARTS, " ", " ", "-", ", ", "."]), max_size=25).map("".join)
patterns = st.lists(st.sampled_from([r"\d{3}", "u0", r"n\d", r"\\", "1.", "x*"]).map(re.compile))
values = st.recursive(
    texts | st.sampled_from([int(VISA), -123456789, 1.5e300, 1, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@given(texts, patterns)
def test_masking_keeps_offsets_and_is_idempotent(text, patterns):
    masked = mask(text, patterns)
    assert all(new in (old, "*", '"', "0") for old, new in zip(text, masked, strict=True))
    assert mask(masked, patterns) == masked


@given(values, patterns)
def test_no_pattern_can_break_json(value, patterns):
    assert len(json.loads(mask(json.dumps([value]), patterns))) == 1


@given(texts, patterns)
def test_a_text_agrees_with_its_masked_self(text, patterns):
    assert agree(mask(text, patterns), text, patterns)
    assert agree(mask_fragment(text), text)


@given(values, patterns)
def test_a_value_agrees_with_its_masked_self(value, patterns):
    assert agree(mask_json(value, patterns), value, patterns)


@pytest.mark.parametrize(
    ("stored", "sent"),
    [("It's ****.", "It's 41111."), ("I owe $**, ****", "I got $40, 1111"), (40, "40"), (0, False)],
)
def test_other_content_does_not_agree(stored, sent):
    assert not agree([stored, 1], [sent, 2])
    assert stored == sent or not agree(stored, sent)


def masked_texts(turns):
    changes = {id(turn): text for turn, _, text in MaskedCall(turns).mask_turns({})}
    return [changes.get(id(turn), turn["text"]) for turn in turns]


@pytest.mark.parametrize("case", read_cases(), ids=lambda case: case.kind)
def test_a_call_is_masked_by_what_was_asked_whole_or_turn_by_turn(case):
    assert case.faults(masked_texts(case.turns)) == []
    stored = []
    for turn in case.turns:
        stored.append(turn)
        for each, text in zip(stored, masked_texts(stored), strict=True):
            each["text"] = text
    assert case.faults([turn["text"] for turn in stored]) == []


def test_a_call_with_nothing_to_mask_is_only_glanced_at(monkeypatch):
    monkeypatch.setattr(masks, "Conversation", None)
    said = [
        ("caller", "One of my 2 flights, HAT017 on 2026-05-25, is late. Can I pay by card?"),
        ("tool", json.dumps({"id": "credit_card_4959530", "fare": 1290, "departs_at": "10:35:00"})),
        ("agent", "The new one leaves at ten thirty and costs $1,290.50."),
    ]
    assert MaskedCall([{"role": role, "text": text} for role, text in said]).mask_turns({}) == []


@pytest.mark.parametrize(
    ("text", "after", "masked"),
    [
        ("8888 1881", "", "*********"),
        ("8888 1881", "Mm-hm.", "*********"),
        ("8888 1881", "What's your booking number?", "8888 1881"),
        ("Flight 1290 costs $412 on 12/24.", "", "Flight 1290 costs $412 on 12/24."),
        ('{"index": 1204, "speech": "it is 8888"}', "", '{"index": 1204, "speech": "it is ****"}'),
        ('{"text": "a "pin" of 8305", "n": "x', "", '{"text": "a "pin" of ****", "n": "x'),
    ],
)
def test_words_without_their_call_keep_only_the_numbers_that_are_named(text, after, masked):
    assert mask_fragment(text, after=after) == masked
