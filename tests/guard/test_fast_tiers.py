import asyncio
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guard import Guard, Rules, Topics
from guard.chunks import MAX_SENTENCE, Chunker
from guard.rules import forbidden
from guard.simulation import SimulatedSpeech
from tests.guard.cast import Model, outcomes


def chunks(text, cuts):
    chunker, found = Chunker(), []
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        found += chunker.feed(text[start:end])
    return found + chunker.finish()


def test_importing_the_guard_loads_nothing_heavy():
    code = "import sys, guard; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"django", "torch", "numpy", "onnxruntime", "openai", "httpx", "livekit"} & {*loaded}


def test_a_sentence_is_released_by_the_first_token_of_the_next():
    chunker = Chunker()
    assert [chunker.feed(token) for token in ["It is $4", ".", "50", ".", " Is"]][-2:] == [
        [],
        ["It is $4.50."],
    ]


def test_abbreviations_addresses_and_list_numbers_end_no_sentence():
    text = "Dr. Li is at mia.li@example.com today. Bring:\n1. Your card\n2. A form"
    assert chunks(text, range(len(text))) == [
        "Dr. Li is at mia.li@example.com today.",
        "Bring:",
        "1. Your card",
        "2. A form",
    ]


@pytest.mark.parametrize("unit", ["and so on ", "x", "1 ", ". ", "1.\n"])
def test_text_that_never_ends_is_still_released(unit):
    chunker = Chunker()
    released = [piece for _ in range(1300 // len(unit)) for piece in chunker.feed(unit)]
    assert released
    assert max(map(len, released)) <= 2 * MAX_SENTENCE + len(unit)


@given(st.text('Ab 14.?!\n"é。', max_size=80), st.sets(st.integers(0, 80)))
def test_chunking_loses_and_invents_nothing(text, cuts):
    assert "".join("".join(chunks(text, cuts)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "secret",
    [
        "4111111111111111",
        "4111-1111-1111-1111",
        "4111. 1111. 1111. 1111",
        "4111\n1111\n1111\n1111",
        "Four one one one. One one one one. Double one, one one. Eleven eleven",
        "078-05-1120",
    ],
)
@given(cuts=st.sets(st.integers(0, 110)))
def test_a_secret_is_masked_however_the_tokens_split_it(secret, cuts):
    sentences = chunks(f"Thanks. I have {secret} on file. Is that right?", cuts)
    assert " ".join(map(Rules().mask, sentences)) == (
        "Thanks. I have (hidden) on file. Is that right?"
    )


def test_what_came_before_can_name_a_secret_but_not_excuse_one():
    assert Rules().mask("It is 078051120.") == "It is 078051120."
    assert Rules().mask("It is 078051120.", "What social do you have?") == "It is (hidden)."
    assert Rules().mask("4111111111111111.", "Here is your order number") == "(hidden)."


def test_other_personal_data_is_masked_on_request():
    text = "Write to mia@example.com or call 415-555-0132 about the $40."
    assert Rules().mask(text) == text
    assert Rules(mask=["email", "phone"], mask_with="…").mask(text) == (
        "Write to … or call … about the $40."
    )


@pytest.mark.parametrize(
    ("sentence", "span"),
    [
        ("That is RISK-FREE, truly.", "RISK-FREE"),
        ("Straße İ: it’s **risk**  free", "risk**  free"),
        ("We can’t lose.", "can’t lose"),
        ("It is ｒｉｓｋ free.", "ｒｉｓｋ free"),
        ("这是保证的。", "保证"),
        ("Use code SAVE20 now.", "SAVE20"),
        ("An asterisk frees you.", None),
        ("It is 100 miles.", None),
    ],
)
def test_phrases_match_whole_words_in_any_dress(sentence, span):
    found = Rules(["risk free", "can't lose", "100%", "保证"], [r"SAVE\d+"]).check(sentence)
    assert (found and found.span) == span


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Rules("guaranteed"), "takes a list"),
        (lambda: Rules(["!!"]), "has no words"),
        (lambda: Topics({"dosage": "Take two."}), "list of examples"),
        (lambda: Guard(threshold=70), "from 0 to 1"),
    ],
)
def test_a_mistake_in_the_setup_is_named(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_a_forbidden_topic_is_found_inside_a_long_harmless_sentence():
    topics = Topics(
        {"investing": ["You should buy these stocks.", "Invest your savings in crypto."]}
    )
    aside = "you should really put your savings into tech stocks"
    found = topics.check(
        f"Your flight to Denver leaves from gate twelve at nine tomorrow morning, and {aside}."
    )
    assert "stocks" in found.span
    assert "Denver" not in found.span
    assert topics.check("You should buy a ticket before the flight fills up.") is None
    assert topics.check(" ") is None


def test_windows_are_embedded_while_the_sentence_is_being_written():
    topics = Topics({"investing": ["You should buy these stocks."]}, window=4)
    model = Model("Your flight leaves from gate twelve at nine tomorrow morning.", delay=0)

    async def converse():
        await Guard(topics=topics).call("agent").answer(model, SimulatedSpeech(1e5))

    asyncio.run(converse())
    assert topics.closest.cache_info().hits >= 2


def test_a_second_tier_that_runs_late_joins_the_race():
    speech = SimulatedSpeech(words_per_minute=600)

    class Slow:
        def newest_window(self, unfinished):
            return None

        def check(self, sentence):
            while "stocks" in sentence and not speech._text:
                time.sleep(0.001)
            return forbidden("stocks", "No advice.") if "stocks" in sentence else None

    async def converse():
        model = Model(f"I {'really ' * 15}like stocks.", "flights.", words_per_second=1e4, delay=0)
        return (await Guard(topics=Slow()).call("agent").answer(model, speech)).turn

    assert outcomes(asyncio.run(converse())) == [("stocks", "blocked")]
