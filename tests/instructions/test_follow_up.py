import numpy as np
import pytest

from instructions import decisions
from instructions.follow_up import follow_up
from instructions.periods import Period, Stratum
from tests.cast import label, store, verdict
from tests.instructions.hotel import PROMPT, REFUND, SHUTTLE, clean, exchange, slips, suggest

pytestmark = pytest.mark.django_db

MENDED = f"{PROMPT}\nNever quote a shuttle fare."
SHIPPED = {"version": "their-own-name", "prompt": MENDED, "day": 2}


def accepted():
    [pattern] = suggest()
    rewrite = decisions.edit(pattern, pattern.prompt, MENDED, "lee")
    decisions.accept(rewrite, "lee")
    return rewrite


def badge(client, rewrite):
    page = client.get(rewrite.pattern.get_absolute_url()).text
    return page.partition("<h2>Follow-up")[2].partition("</span>")[0].rpartition(">")[2]


def review_the_queue(api):
    """Clears each turn. Returns how many there were."""
    calls = set()
    while (served := api.post("/queue/next", {"reviewer": "ben"})).status_code == 200:
        calls.add(key := served.json()["call"])
        api.post("/labels", {"call": key, "turn": 1, **label(False, "ben")})
    return len(calls)


def test_the_follow_up_shows_the_fall_and_reopens_the_card_when_it_is_back(login):
    slips("s", 10)
    clean("c", 10)
    rewrite, lee = accepted(), login("lee")
    assert badge(lee, rewrite) == "Waiting for calls"
    clean("d", 40, **SHIPPED)
    slips("t", 1, **SHIPPED)
    assert (suggest()[0].state, badge(lee, rewrite)) == ("accepted", "It has fallen")

    slips("u", 3, **SHIPPED | {"day": 25})
    assert (suggest()[0].state, badge(lee, rewrite)) == ("open", "It may be back")
    store(*({"call": f"u{n}", "turn": 1, **label(True)} for n in range(3)))
    assert badge(lee, rewrite) == "It is back"


def test_unreviewed_flags_are_unknown_until_the_reviews_that_it_asks_for_are_in(login, api):
    slips("s", 15, correction="")
    clean("c", 35)
    rewrite, lee = accepted(), login("lee")
    clean("d", 60, **SHIPPED)
    slips("f", 30, REFUND, **SHIPPED)
    assert badge(lee, rewrite) == "Needs reviews"
    wanted = follow_up(rewrite).reviews_wanted
    for _ in range(2):
        lee.post(rewrite.pattern.get_absolute_url(), {"do": "reviews"})
    assert review_the_queue(api) == wanted < 15
    assert badge(lee, rewrite) == "It has fallen"


def test_a_confirmed_turn_that_is_not_yet_grouped_is_no_sign_of_a_fall(login):
    slips("s", 10, correction="")
    clean("c", 10)
    rewrite = accepted()
    clean("d", 20, **SHIPPED)
    slips("t", 20, correction="", **SHIPPED)
    assert badge(login("lee"), rewrite) == "Too early to tell"


def test_the_silence_of_a_detector_that_misses_the_mistake_is_no_fall(login):
    store(*(exchange(f"s{n}", *SHUTTLE[0][:2], verdict(), label(True)) for n in range(10)))
    clean("c", 10)
    rewrite = accepted()
    clean("d", 60, **SHIPPED)
    assert badge(login("lee"), rewrite) == "Needs reviews"


def test_a_rate_that_has_not_changed_is_seldom_said_to_have_fallen():
    random, falls = np.random.default_rng(0), 0
    before = Period(2_000, Stratum(confirmed=100), Stratum())
    for sampled in random.integers(0, 200, 500):
        hits = random.binomial(sampled, 100 / 400)
        flagged = Stratum(hits, unreviewed=400 - sampled, sampled=sampled, hits=hits)
        falls += Period(2_000, flagged, Stratum()).rate.high < before.rate.low
    assert falls <= 5
