import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.flags import flags_of
from detection_logs.models import Label, Verdict
from grounding.text.sentences import split_sentences
from qa.final_labels.update import false_places
from training.datasets.lessons import Marks, lessons_of

TURN = "Your copay is $40. The deductible is $4. Visits are free."


def marked(*quotes, start=None):
    return Label(spans=[{"text": quote, "start": start} for quote in quotes])


def flag(span="", **fields):
    return Verdict(hallucination=True, span=span, **fields)


def lessons(text, label, verdicts):
    flags = None if verdicts is None else flags_of(text, verdicts)
    marks = label and Marks.of(false_places([label], text, flags or []), label, text)
    return lessons_of(text, split_sentences(text), marks, flags)


def taught(label, flags=(), text=TURN):
    found = lessons(text, label, flags)
    return {each.chunk: each.target.hallucination and (each.target.span or True) for each in found}


def mistakes(label, flags):
    return [each.chunk for each in lessons(TURN, label, flags) if each.mistake]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (None, {0: False, 1: False, 2: False}),
        (marked("$4"), {0: False, 1: "$4", 2: False}),
        (marked("$4", "free"), {0: False, 1: "$4", 2: "free"}),
        (marked("$4", "not said"), {1: "$4"}),
        (marked("$4. Visits"), {0: False, 1: "$4.", 2: "Visits"}),
        (marked(". Visits"), {0: False, 1: False, 2: "Visits"}),
        (marked("is", start=34), {1: "is", 2: False}),
        (marked("is"), {}),
        (marked("not said"), {}),
        (marked(), {}),
    ],
)
def test_the_span_places_a_label_or_the_turn_is_left_out(label, expected):
    assert taught(label) == expected


def test_with_no_span_only_a_lone_claim_is_taught_as_false():
    assert taught(marked(), text="Let me look. Your copay is $0.") == {0: False, 1: True}
    assert taught(marked(), text="Want the free upgrade? You fly at five.") == {}


def test_a_second_flag_beside_a_catch_is_not_taught_as_clean():
    assert taught(marked("free"), [flag(chunk=0), flag(chunk=2)]) == {1: False, 2: "free"}


def test_a_sentence_with_two_false_stretches_keeps_both():
    [lesson, *_] = lessons(TURN, marked("Your", "$40"), [])
    assert (lesson.spans, lesson.target.span) == (("Your", "$40"), "Your copay is $40")


@pytest.mark.parametrize(
    ("label", "flags", "expected"),
    [
        (marked("free"), [], [2]),
        (marked("free"), None, []),
        (marked("free"), [flag(chunk=2)], []),
        (marked("free"), [flag()], []),
        (marked("free"), [flag(chunk=0)], [0, 2]),
        (None, [flag()], []),
        (None, [flag("$4")], [1]),
        (None, [flag(text="Visits are free.", chunk=0)], [2]),
        (None, [flag(chunk=9)], []),
    ],
)
def test_a_mistake_is_only_what_the_detector_surely_said(label, flags, expected):
    assert mistakes(label, flags) == expected


@given(st.text("ab $4.?\nA", max_size=60), st.integers(0, 60), st.integers(1, 20))
def test_a_false_sentence_always_holds_part_of_the_marked_words(text, start, length):
    span, sentences = text[start : start + length], split_sentences(text)
    for lesson in lessons(text, marked(span, start=start), []):
        if lesson.target.span:
            sentence = sentences[lesson.chunk]
            assert lesson.target.span in sentence.text
            assert sentence.start < start + len(span)
            assert start < sentence.end
