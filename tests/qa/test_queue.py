from datetime import date, timedelta
from functools import partial

import pytest
from django.utils import timezone

from detection_logs.models import Agent, Label, Source
from detection_logs.privacy.erasure import remove_text
from qa.models import Queue, QueuedTurn, Task
from qa.queue import leases
from qa.queue.declared_samples import declare
from qa.queue.draw import draw, draw_closed_days
from tests.cast import asked, call, label, said, store, traffic, turn_of, verdict
from tests.ledger import assert_counts_equal_a_recount, at_once
from tests.qa.reviewing import answer, order

pytestmark = pytest.mark.django_db


def test_the_route_serves_the_queue_blind_and_then_says_it_is_done(api):
    store(*traffic(30, flagged=30, prompt="Be brief.", metadata={"qa_result": "bad"}))
    draw(10)
    for key in order()[:10]:
        leased = api.post("/queue/next", {"reviewer": "ana"}).json()
        assert (leased["call"], leased["turn"]) == (key, 1)
        assert leased == api.post("/queue/next", {"reviewer": "ana"}).json()
        assert leased["context"]["prompt"] == "Be brief."
        assert not {"verdicts", "judge@1", "qa_result"} & set(str(leased).split("'"))
        api.post("/labels", label(True, call=key, turn=1))
    assert api.post("/queue/next", {"reviewer": "ana"}).status_code == 204
    assert set(Label.objects.values_list("source", flat=True)) == {Source.QUEUE}
    assert api.get("/rates").json()["basis"] == "sample"


def test_two_people_get_different_turns_and_an_abandoned_one_returns():
    store(*traffic(2))
    draw(10)
    first, second = leases.lease_next("ana"), leases.lease_next("ben")
    assert first.turn != second.turn
    assert (leases.lease_next("cy"), leases.why_idle("cy")) == (None, leases.Idle.HELD)
    Task.objects.filter(turn=first.turn).update(leased_until=timezone.now())
    assert leases.lease_next("cy").turn == first.turn


def test_concurrent_reviewers_label_each_turn_once(transactional_db):
    store(*traffic(80))
    draw(60)

    def work(reviewer):
        while leases.lease_next(reviewer):
            answer(reviewer)

    at_once(*(partial(work, f"reviewer {number}") for number in range(5)))
    assert Label.objects.count() == Label.objects.values("turn").distinct().count() == 60
    assert Queue.objects.get().sampled == 60


@pytest.mark.parametrize(("reviews", "between"), [(10, 9), (30, 10)])
def test_a_skip_holds_back_later_labels_and_soon_returns_to_a_team_of_one(reviews, between):
    store(*traffic(40))
    draw(reviews)
    skipped = leases.lease_next("ana")
    leases.skip(skipped)
    for _ in range(between):
        answer("ana")
    assert Queue.objects.get().sampled == 0
    assert answer("ana") == skipped.turn
    assert Queue.objects.get().sampled == between + 1


@pytest.mark.parametrize("again", [draw, partial(draw_closed_days, date(2026, 12, 2))])
def test_a_draw_with_no_number_keeps_the_reviews_that_were_asked_for(again):
    store(*traffic(100))
    draw(90)
    assert again().reviews == Task.objects.count() == 90


def test_a_skipped_turn_is_left_for_a_colleague(api):
    store(*traffic(2))
    draw(10)
    answer("ben")
    leased = api.post("/queue/next", {"reviewer": "ana"}).json()
    api.post("/queue/skip", {"reviewer": "ana", "call": leased["call"], "turn": 1})
    assert leases.lease_next("ana") is None
    assert leases.lease_next("ben").turn.call.key == leased["call"]


def test_a_hand_picked_label_counts_only_once_the_queue_reaches_it(api):
    store(*traffic(100))
    draw(10)
    store(label(True, "lee", call=order()[12], turn=1))
    for _ in range(10):
        answer("ana")
    rates = api.get("/rates").json()
    assert (rates["missed"]["estimate"], rates["as_reviewed"]["fn"]) == (0, 1)
    assert draw(5).reviews == 5
    for _ in range(5):
        answer("ana")
    assert api.get("/rates").json()["missed"]["estimate"] == pytest.approx(1 / 16)


def test_a_draw_replaces_an_unstarted_queue_and_leaves_a_started_one(api):
    store(*traffic(30))
    draw(10)
    before = order()
    answer("ana")
    store(*traffic(30, prefix="d"))
    draw(10)
    assert Queue.objects.get().turns == 60
    assert [key for key in order() if key in before] == before
    assert api.get("/rates").json()["uncovered"] == 60
    while leases.lease_next("ana"):
        answer("ana")
    store(*traffic(15, prefix="e"))
    draw(10)
    assert sorted(Queue.objects.values_list("turns", flat=True)) == [15, 60]
    assert api.get("/rates").json()["uncovered"] == 15
    assert_counts_equal_a_recount()


def test_the_daily_draw_takes_closed_days_and_shares_reviews_by_traffic():
    store(*traffic(300), *traffic(100, prefix="h", agent="hotel"))
    store(*traffic(5, prefix="today", started_at="2026-12-02T00:00Z"))
    assert draw_closed_days(date(2026, 12, 2)).turns == 400
    assert [queue.tasks.count() for queue in Queue.objects.order_by("-turns")] == [45, 15]
    served = [answer("ana").agent.name for _ in range(20)]
    assert served.count("benefits") == 15


def test_a_turns_class_follows_a_late_verdict_and_its_place_does_not():
    store(*traffic(20))
    draw(10)
    before = order()
    store(verdict(True, call="c3", turn=1, chunk=4))
    assert (turn_of("c3").flagged, order()) == (True, before)
    assert_counts_equal_a_recount()


def test_a_shadows_scores_make_the_bands():
    store(*traffic(100))
    where = {"detector": "local@1", "shadow": True, "turn": 1}
    store(*(verdict(call=f"c{n}", severity=n / 100, **where) for n in range(100)))
    draw(10)
    assert [turn_of(f"c{n}").queued.band for n in (0, 60, 90, 99)] == [0, 1, 2, 3]


def test_undo_withdraws_the_label_and_serves_the_turn_again():
    store(*traffic(20))
    draw(10)
    turn = answer("ana", True)
    leases.lease_next("ana")
    assert leases.undo("ana")
    assert Queue.objects.get().sampled == 0
    assert answer("ana", False).final_label.hallucination is False
    assert turn.labels.count() == 2
    Label.objects.update(received_at=timezone.now() - timedelta(hours=1))
    assert leases.undo("ana") is None


def test_a_declared_sample_weighs_each_class_by_its_size(api):
    store(*traffic(110, flagged=10))
    flagged = [label(n < 4, call=f"c{n}", turn=1) for n in range(5)]
    store(*flagged, *(label(n == 10, call=f"c{n}", turn=1) for n in range(10, 30)))
    assert api.get("/rates").json()["basis"] == "none"
    day = date(2026, 12, 1)
    declare(Agent.objects.get(), day, day, within_classes=True, by="test")
    rates = api.get("/rates").json()
    assert rates["prevalence"]["estimate"] == pytest.approx((8 + 5) / 110)
    assert (rates["declared"], draw(10).reviews) == (True, 0)


def test_a_declared_sample_needs_no_detector(api):
    store(*(call(f"c{n}", asked(), said()) for n in range(100)))
    store(*(label(n < 2, call=f"c{n}", turn=1) for n in range(20)))
    declare(Agent.objects.get(), date(2026, 12, 1), date(2026, 12, 1), within_classes=False, by="t")
    assert api.get("/rates").json()["all_turns"]["prevalence"]["estimate"] == pytest.approx(0.1)


def test_an_erased_turn_holds_back_no_label_and_expiry_keeps_the_rates(api):
    store(*traffic(60, flagged=20))
    draw(30)
    answer("ben")
    leases.skip(skipped := leases.lease_next("ana"))
    for _ in range(12):
        answer("ana")
    remove_text([skipped.turn.call.key], expired=False)
    before = api.get("/rates").json()
    assert (before["sampled"], before["uncovered"]) == (13, 1)
    for key in order():
        remove_text([key], expired=True)
    assert api.get("/rates").json() == before
    assert draw(30).reviews == 0
    assert_counts_equal_a_recount()


def test_later_labels_do_not_speak_for_turns_that_had_lost_their_text(api):
    store(*traffic(100), *traffic(100, prefix="old", started_at="2026-11-01"))
    draw(40)
    for _ in range(40):
        answer("ana")
    old = api.get("/rates", {"until": "2026-11-01"}).json()
    remove_text([f"old{n}" for n in range(100)], expired=True)
    assert draw(50).reviews == 50
    for _ in range(50):
        answer("ana")
    assert api.get("/rates", {"until": "2026-11-01"}).json() == old
    assert api.get("/rates").json()["sampled"] == 90
    assert_counts_equal_a_recount()


def test_a_draw_can_take_one_agent():
    store(*traffic(20), *traffic(20, prefix="h", agent="hotel"))
    assert draw(15, agent=Agent.objects.get(name="hotel")).reviews == 15
    assert set(Task.objects.values_list("agent__name", flat=True)) == {"hotel"}


def test_an_unchecked_turn_keeps_its_place_when_its_verdict_comes():
    store(*(call(f"c{n}", asked(), said()) for n in range(20)))
    draw(10)
    store(verdict(True, call="c3", turn=1))
    assert QueuedTurn.objects.count() == 20
    assert_counts_equal_a_recount()


def test_a_blocked_sentence_is_served_under_an_ordinary_index(api):
    spoken = said("It is $40.", verdict(), label(), offset_ms=9000, heard="It is")
    store(call("c1", asked(offset_ms=0), spoken, asked(offset_ms=20_000)))
    at = {"call": "c1", "said_at": "2026-12-01T10:00:05Z"}
    store(verdict(True, text="Parking is free for all.", outcome="blocked", **at))
    draw(10)
    leased = api.post("/queue/next", {"reviewer": "ben"}).json()
    assert [turn["index"] for turn in leased["context"]["turns"]] == [0, 1]
    assert leased["turn"] == 1
    for _ in range(2):  # A retry means the same turn.
        api.post("/labels", label(True, "ben", call="c1", turn=1))
    assert Label.objects.get(reviewer="ben").turn.text == "Parking is free for all."


def test_what_was_heard_is_not_served(api):
    store(call("c1", said("Hello.", label(), heard="Hel"), said("It is free.", heard="")))
    draw(10)
    assert "heard" not in api.post("/queue/next", {"reviewer": "ben"}).text


def test_a_reviewer_sees_the_registered_prompt_of_a_call_that_only_named_its_version(api):
    api.post("/prompts", {"agent": "benefits", "version": "v1", "text": "Be brief."})
    store(*traffic(1, prompt_version="v1"))
    draw(10)
    assert api.post("/queue/next", {"reviewer": "ana"}).json()["context"]["prompt"] == "Be brief."
