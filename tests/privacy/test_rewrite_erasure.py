import pytest

from detection_logs.models import Call, Prompt
from detection_logs.privacy.erasure import erase
from instructions import decisions
from instructions.models import Pattern, Rewrite
from tests.cast import store, verdict
from tests.instructions.hotel import PROMPT, REFUND, exchange, slips, suggest
from tests.privacy.search import places_with

pytestmark = pytest.mark.django_db

QUESTION = "Does the airport shuttle take my pet iguana aboard?"
RULE = "Never quote a shuttle fare."


@pytest.fixture(autouse=True)
def _no_llm(monkeypatch):
    monkeypatch.delenv("MISSPOKE_LLM_MODEL", raising=False)


def edited(words, prompt=PROMPT, others=PROMPT):
    """A person's edit, for a pattern that has the call `p1` in it."""
    asks = f"Hi, I am Zebedee. {QUESTION}"
    flag = verdict(True, span="$12")
    store(exchange("p1", asks, "The shuttle costs $12.", flag, prompt=prompt))
    slips("s", 4, prompt=others)
    [pattern] = suggest()
    return decisions.edit(pattern, pattern.prompt, f"{prompt}\n{words}", by="olu")


def test_a_persons_edit_outlives_every_call_that_it_was_drawn_from():
    edit = edited(RULE)
    erase(Call.objects.values_list("key", flat=True), by="test")
    slips("r", 3, REFUND)
    suggest()
    assert RULE in Rewrite.objects.get(pk=edit.pk, state="proposed").words


@pytest.mark.parametrize("decide", [None, decisions.accept, decisions.reject])
def test_an_edit_loses_the_callers_words_and_no_others(decide):
    edit = edited(f"If asked “{QUESTION}”, as Zebedee did, say no. {RULE}")
    if decide:
        decide(edit, by="olu")
    erase(["p1"], by="test")
    assert places_with("iguana") == places_with("Zebedee") == set()
    assert f"did, say no. {RULE}" in Rewrite.objects.get(pk=edit.pk).words


def test_the_words_leave_each_version_that_was_made_from_the_rewrite_or_shipped():
    v8 = decisions.accept(edited(f"If asked “{QUESTION}”, say no."), by="olu")
    Pattern.objects.update(state="open")
    later = Rewrite(pattern=Pattern.objects.get(), base=v8, start=0, end=0, words=f"{RULE}\n")
    later.save()
    v9 = decisions.accept(later, by="olu")
    store(exchange("live", "Hi.", "Hi.", version="v9", prompt=f"For Ann. {v9.text}", day=2))
    erase(["p1"], by="test")
    assert places_with("iguana") == set()
    assert Prompt.objects.get(version="v9").text.startswith(f"{RULE}\n{PROMPT}\nIf asked")


def test_an_accepted_version_does_not_keep_what_was_filled_in_for_its_first_caller():
    edit = edited(RULE, f"{PROMPT}\nThe guest is Quillfeather.", f"{PROMPT}\nThe guest is Ann.")
    text = decisions.accept(edit, by="olu").text
    assert text == f"{PROMPT}\nThe guest is ************.\n{RULE}"
    erase(["p1"], by="test")
    assert places_with("Quillfeather") == set()
