import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.personal import StandIns, find
from grounding.personal.digits import ONES, joined, runs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use 4111 1111 1111 1111.", {"4111 1111 1111 1111": "card"}),
        ("123-45-6789 or (415) 555-0132", {"123-45-6789": "ssn", "(415) 555-0132": "phone"}),
        ("It is +44 20 7946 0958.", {"+44 20 7946 0958": "phone"}),
        ("Write to mia.li@example.com.", {"mia.li@example.com": "email"}),
        ("it's mia dot li at gmail dot com", {"mia dot li at gmail dot com": "email"}),
        ("I was born on April 5th, 1990, and fly May 2.", {"April 5th, 1990": "birth_date"}),
        ("Send it to 975 Sunset Drive, Suite 217.", {"975 Sunset Drive, Suite 217": "address"}),
        ("My user ID is mia_li_3668.", {"mia_li_3668": "account"}),
        ("my name is mia li and i need help", {"mia li": "name"}),
        ("Hi, this is José O'Neil. Is Dr. Wu in?", {"José O'Neil": "name", "Wu": "name"}),
        ('{"firstName": "Mia", "dob": "1990-04-05"}', {"Mia": "name", "1990-04-05": "birth_date"}),
        ('{"name": "Mia Li", "phone": 4155550132}', {"Mia Li": "name", "4155550132": "phone"}),
        ('{"name": "Desk Lamp", "price": 1250.50, "date": "2024-05-15 10:00"}', {}),
        ("Thanks, I'm sorry. Order 415-555-0132 costs $1,250 on May 5, 2024.", {}),
    ],
)
def test_personal_data_is_found_with_its_kind_and_place(text, expected):
    assert {text[piece.start : piece.end]: piece.kind for piece in find(text)} == expected


def swap(*texts):
    stand_ins = StandIns(texts)
    return [stand_ins.apply(text) for text in texts]


def test_a_name_is_replaced_wherever_it_recurs_but_an_everyday_word_is_not():
    record, answer = swap(
        json.dumps({"first_name": "Will", "last_name": "Núñez", "price": 40}),
        "Will you hold? I will bill $40. Goodbye, Will NÚÑEZ.",
    )
    first, last, price = json.loads(record).values()
    assert (first, last) != ("Will", "Núñez")
    assert answer == f"Will you hold? I will bill ${price}. Goodbye, {first} {last.upper()}."


@pytest.mark.parametrize(
    "text",
    [
        "Because this is Main Cabin, there is a fee.",
        '{"last_name": "MISSING"} A parameter is missing.',
        '[{"name": "Headphones", "price": 3}, {"name": "Smartphone"}]',
    ],
)
def test_the_words_of_the_business_are_taken_for_nobodys_name(text):
    assert swap(text) == [text]


def test_a_title_and_the_mark_of_a_cut_stay():
    greeting, cut = swap("Hello Mr. Okonkwo.", '["{\\"first_name\\": \\"Gabriel [cut]"]')
    assert (greeting[:10], cut[-8:]) == ("Hello Mr. ", ' [cut]"]')
    assert "Okonkwo" not in greeting
    assert "Gabriel" not in cut


def test_ids_in_a_quoted_list_stay_equal_to_the_same_ids_alone():
    ids = ["5753502325", "9851293632"]
    call = json.dumps(json.dumps({"item_ids": ids, "payment_method": "card"}))
    sent, *alone = swap(call, *ids)
    assert json.loads(json.loads(sent))["item_ids"] == alone


def test_a_birth_date_stays_one_day_in_every_spelling():
    record, right, wrong = swap('{"dob": "1990-04-05"}', "So 04/05/1990?", "Born April 6, 1990?")
    year, month, day = json.loads(record)["dob"].split("-")
    assert (month, day) != ("04", "05")
    assert right == f"So {month}/{day}/{year}?"
    assert "April 6," not in wrong


def test_a_cards_last_four_stay_right_or_wrong():
    card, right, wrong = swap("4242 4242 4242 4242", "It ends in 4242.", "It ends in 4243.")
    assert card[-4:] == right[-5:-1] != wrong[-5:-1]
    assert "4242" not in card


def test_a_short_number_is_replaced_where_it_recurs_unless_it_is_a_price():
    record, answer = swap('{"last_four": "7447"}', "Your 7447 card pays $7447.")
    assert answer == f"Your {json.loads(record)['last_four']} card pays $7447."
    assert "7447" not in record


def test_a_models_own_words_are_restored():
    stand_ins = StandIns(["My name is Mia Li, on 415-555-0132."])
    name, phone = stand_ins.apply("Mia"), stand_ins.apply("415-555-0132").replace("-", "")
    assert stand_ins.restore(f"{name} never gave {phone}!") == "Mia never gave 4155550132!"


def test_new_text_gets_stand_ins_too():
    assert "555-0132" not in StandIns(["Hello."]).apply("Try 415-555-0132.")


phones = st.from_regex(r"[2-4]15555010[0-3]", fullmatch=True)
SPELLINGS = [
    lambda n: f"{n[:3]}-{n[3:6]}-{n[6:]}",
    lambda n: f"({n[:3]}) {n[3:6]} {n[6:]}",
    lambda n: f"+1{n}",
    lambda n: " ".join(ONES[int(digit)] for digit in n),
]
names = st.sampled_from(["Mia Li", "Ada Ben", "Zoë Müller", "Leo Li", "Christopherson"])
people = st.lists(st.tuples(names, phones, st.sampled_from(SPELLINGS)), min_size=1, max_size=5)


def texts_about(people):
    return [
        f"My name is {name}; call {spell(phone)}; born 3/{phone[0]}/1980; pay $415."
        for name, phone, spell in people
    ]


@given(people)
def test_equal_values_stay_equal_unequal_ones_unequal_and_none_is_an_original(people):
    texts = texts_about(people)
    swapped = swap(*texts)
    assert swapped == swap(*texts)
    assert all(text.endswith("pay $415.") for text in swapped)
    for read in (
        lambda text: re.search("is (.*?);", text)[1],
        lambda text: joined(next(runs(text)))[-10:],
        lambda text: re.search("born (.*?);", text)[1],
    ):
        old, new = [read(text) for text in texts], [read(text) for text in swapped]
        assert len(set(old)) == len(set(new)) == len(set(zip(old, new, strict=True)))
        assert not set(old) & set(new)


@given(people, st.data())
def test_any_span_still_matches_its_text_and_comes_back(people, data):
    texts = texts_about(people)
    stand_ins = StandIns(texts)
    text = data.draw(st.sampled_from(texts))
    start = data.draw(st.integers(0, len(text) - 1))
    span = text[start : data.draw(st.integers(start + 1, len(text)))]
    swapped, swapped_span = stand_ins.apply(text), stand_ins.apply(span, within=text)
    assert swapped_span
    assert swapped_span in swapped
    assert stand_ins.restore(swapped_span, within=swapped) in text
    assert stand_ins.restore(swapped) == text
    if sum(span in other for other in set(texts)) == 1:
        assert stand_ins.apply(span) in swapped
