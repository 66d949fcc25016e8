import itertools

import pytest

from detection_logs.models import Label, Turn, Verdict
from tests.cast import asked, call, label, said, store, turn_of, verdict

pytestmark = pytest.mark.django_db


def spoken(text, second, hallucination=True, **fields):
    said_at = f"2026-12-01T10:{second // 60:02}:{second % 60:02}Z"
    return verdict(hallucination, call="c1", text=text, said_at=said_at, **fields)


def test_a_verdict_finds_a_transcription_of_its_words():
    heard = said("let me look your specialist copay is forty dollars", offset_ms=9000)
    store(call("c1", said("Hello.", offset_ms=0), asked(), heard))
    store(spoken("Your specialist copay is $40.", 11))
    assert Verdict.objects.get().turn.index == 2


def test_time_tells_equal_sentences_apart():
    store(call("c1", *(said("One moment.", offset_ms=ms) for ms in (0, 40_000, 80_000))))
    store(spoken("One moment.", 43))
    assert Verdict.objects.get().turn.index == 1


def test_a_blocked_sentence_is_its_own_turn_and_not_its_correction(api):
    turns = asked(offset_ms=0), said("Your copay is $40.", offset_ms=8000)
    store(call("c1", *turns), spoken("Your copay is $0.", 5, outcome="blocked"))
    turn = Verdict.objects.get().turn
    assert (turn.inferred, turn.text) == (True, "Your copay is $0.")
    assert [earlier.index for earlier in turn.earlier()] == [0]
    assert api.get("/rates").json()["flagged"] == 1
    assert api.post("/calls", api.get("/calls/c1").json()).json()["unchanged"] == 1


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_order_of_arrival_does_not_change_where_a_verdict_lands(api, order):
    items = [
        call("c1", asked(index=0)),
        call("c1", said("It opens at nine.", index=1)),
        spoken("It opens at nine.", 3),
    ]
    for position in order:
        store(items[position])
    assert (Verdict.objects.get().turn.index, Turn.objects.count()) == (1, 2)
    assert api.get("/rates").json()["turns"] == 1


def test_a_label_finds_its_turn_by_a_quote_even_if_it_comes_first():
    quoted = label(True, call="c1", quote="it’s OPEN at nine")
    store(quoted)
    store(call("c1", said("Hello."), said("Yes, it's open at nine.")))
    assert Label.objects.get().turn.index == 1
    assert store(quoted).unchanged == 1


def test_a_quote_that_fits_two_turns_is_refused(api):
    store(call("c1", said("Sure, one moment."), said("Just one moment.")))
    [error] = api.post("/labels", label(call="c1", quote="one moment")).json()["errors"]
    assert "fits 2 turns" in error["message"]


SENTENCES = call("c1", asked(), said("It costs $5. Really. Goodbye.", verdict()))


@pytest.mark.parametrize("dated", [{}, {"labelled_at": "2026-12-02"}])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_one_false_sentence_makes_the_turn_false_in_any_order(api, order, dated):
    graded = [
        label(True, call="c1", quote="It costs", note="It is $6.", **dated),
        label(False, call="c1", quote="really", **dated),
    ]
    for position in order:
        store([*graded, SENTENCES][position])
    assert turn_of("c1").final_label.label.note == "It is $6."
    read = api.get("/calls/c1").json()
    assert [each["hallucination"] for each in read["turns"][1]["labels"]] == [True]
    assert store(*graded, read).stored == 0


def test_a_sentence_is_revised_by_its_quote_and_the_turn_by_its_number():
    def after(hallucination, **where):
        store(label(hallucination, call="c1", **where))
        return turn_of("c1").final_label.hallucination

    store(SENTENCES)
    assert after(True, quote="It costs") is after(True, quote="Really") is True
    assert after(False, quote="really.") is True
    assert after(None, quote="Goodbye", turn=1) is True
    assert after(False, quote="IT COSTS") is None
    assert after(True, turn=1, note="All of it.") is True
