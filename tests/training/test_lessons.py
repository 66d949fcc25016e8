import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.sentences import split_sentences
from training.datasets.lessons import Mark, lessons_of

TURN = "Your copay is $40. The deductible is $4. Visits are free."


def taught(label, flags=(), text=TURN):
    lessons = lessons_of(text, split_sentences(text), label, flags)
    return {
        each.chunk: each.target.hallucination and (each.target.span or True) for each in lessons
    }


def mistakes(label, flags):
    lessons = lessons_of(TURN, split_sentences(TURN), label, flags)
    return [each.chunk for each in lessons if each.mistake]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (None, {0: False, 1: False, 2: False}),
        (Mark("$4"), {0: False, 1: "$4", 2: False}),
        (Mark("$4. Visits"), {0: False, 1: "$4.", 2: "Visits"}),
        (Mark(". Visits"), {0: False, 1: False, 2: "Visits"}),
        (Mark("is", span_start=34), {1: "is", 2: False}),
        (Mark("is"), {}),
        (Mark("not said"), {}),
        (Mark(), {}),
    ],
)
def test_the_span_places_a_label_or_the_turn_is_left_out(label, expected):
    assert taught(label) == expected


def test_with_no_span_only_a_lone_claim_is_taught_as_false():
    assert taught(Mark(), text="Let me look. Your copay is $0.") == {0: False, 1: True}
    assert taught(Mark(), text="Want the free upgrade? You fly at five.") == {}


def test_a_flag_elsewhere_in_a_false_turn_is_not_taught_as_clean():
    assert taught(Mark("free"), [Mark(chunk=0)]) == {1: False, 2: "free"}


@pytest.mark.parametrize(
    ("label", "flags", "expected"),
    [
        (Mark("free"), [], [2]),
        (Mark("free"), None, []),
        (Mark("free"), [Mark(chunk=2)], []),
        (Mark("free"), [Mark()], []),
        (None, [Mark()], []),
        (None, [Mark("$4")], [1]),
        (None, [Mark(text="Visits are free.", chunk=0)], [2]),
        (None, [Mark(chunk=9)], []),
    ],
)
def test_a_mistake_is_only_what_the_detector_surely_said(label, flags, expected):
    assert mistakes(label, flags) == expected


@given(st.text("ab $4.?\nA", max_size=60), st.integers(0, 60), st.integers(1, 20))
def test_a_false_sentence_always_holds_part_of_the_marked_words(text, start, length):
    span, sentences = text[start : start + length], split_sentences(text)
    for lesson in lessons_of(text, sentences, Mark(span, start), []):
        if lesson.target.span:
            sentence = sentences[lesson.chunk]
            assert lesson.target.span in sentence.text
            assert sentence.start < start + len(span)
            assert start < sentence.end
