import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection_logs.flags import catches, flags_of, outcome_of
from detection_logs.models import Verdict
from grounding.text.spans import places_of
from tests.cast import call, said, store, verdict

TEXT = "We open at nine. Your copay is $0. Parking is $10."
OPEN, COPAY = "We open at nine.", "Your copay is $0."


def flag(**fields):
    return Verdict(hallucination=True, **fields)


def judged(verdicts, *quotes, heard=None):
    flags = flags_of(TEXT, verdicts)
    false = [places_of(quote, TEXT)[0] for quote in quotes]
    return catches(flags, false), outcome_of(false, TEXT, heard, flags)


@pytest.mark.parametrize(
    ("verdicts", "quotes", "expected"),
    [
        ([], ["$0"], (False, "passed")),
        ([flag(text=COPAY, outcome="blocked")], ["$0"], (True, "blocked")),
        ([flag(text=COPAY)], ["$0"], (True, "passed")),
        ([flag(text=OPEN, outcome="blocked")], ["$0"], (False, "passed")),
        ([flag(text="we open at 9", outcome="blocked")], ["$0"], (False, "passed")),
        ([flag(span="nine", outcome="blocked")], ["$0"], (False, "passed")),
        ([flag(span="copay", outcome="corrected")], ["$0"], (True, "corrected")),
        ([flag(chunk=0, outcome="blocked")], ["$0"], (False, "passed")),
        ([flag(chunk=1, outcome="blocked")], ["$0"], (True, "blocked")),
        (
            [flag(chunk=0, outcome="blocked"), Verdict(hallucination=False, chunk=3)],
            ["$0"],
            (True, "blocked"),
        ),
        ([flag(outcome="blocked")], ["$0"], (True, "blocked")),
        ([flag(text=OPEN, outcome="blocked")], [], (True, "blocked")),
        ([flag(text=COPAY, outcome="blocked")], ["$0", "$10"], (True, "passed")),
        ([flag(text=COPAY, outcome="blocked")], ["$0. Parking"], (True, "passed")),
        ([flag(text=COPAY, outcome="blocked"), flag(text=OPEN)], ["$0"], (True, "blocked")),
    ],
)
def test_a_catch_is_a_flag_on_the_false_words_and_heard_follows_them(verdicts, quotes, expected):
    assert judged(verdicts, *quotes) == expected


@pytest.mark.parametrize(
    ("outcome", "quote", "heard", "expected"),
    [
        ("blocked", "$0", TEXT, "passed"),
        ("blocked", "$0", "We open at 9. Your copay is zero dollars.", "passed"),
        ("blocked", COPAY, "We open at nine. Your copay is $40. Parking is $10.", "blocked"),
        ("passed", "$0", "We open at nine. Your copay", "blocked"),
        ("passed", "$0", "", "blocked"),
        ("passed", COPAY, "we open at nine you're copay is zero dollars", "passed"),
        ("corrected", "$0", f"{OPEN} {COPAY} Sorry, it is $40.", "corrected"),
    ],
)
def test_what_was_heard_outranks_the_reported_outcome(outcome, quote, heard, expected):
    assert judged([flag(text=COPAY, outcome=outcome)], quote, heard=heard)[1] == expected


@given(st.text("ab $4.'\n🎉", max_size=40), st.text("ab $4.'", max_size=6), st.integers(0, 40))
def test_a_quotes_places_lie_within_the_text_and_hold_its_words(text, quote, start):
    for begin, end in places_of(quote, text, start):
        assert 0 <= begin < end <= len(text)
        assert [*filter(str.isalnum, text[begin:end])] == [*filter(str.isalnum, quote)]


@pytest.mark.django_db
def test_the_database_flags_what_python_flags():
    cases = [(h, s, t) for h in (True, False) for s in (None, 0, 0.5, 0.7) for t in (0, 0.7)]
    verdicts = [verdict(h, chunk=n, severity=s, threshold=t) for n, (h, s, t) in enumerate(cases)]
    store(call("c1", said("Yes.", *verdicts)))
    flagged = {each for each in Verdict.objects.all() if each.flagged}
    assert (set(Verdict.objects.filter(Verdict.FLAGGED)), len(flagged)) == (flagged, 6)
