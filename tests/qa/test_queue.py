from datetime import date, timedelta
from functools import partial

import pytest
from django.utils import timezone

from detection_logs.models import Agent, Call, Label, Source, Turn
from detection_logs.signals import calls_erased
from qa import leasing
from qa.declaring import declare
from qa.draw import draw, draw_closed_days
from qa.models import Member, Queue, Task
from tests.cast import call, label, store, traffic, turn_of, verdict
from tests.ledger import assert_counts_equal_a_recount, at_once

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def no_overlap(monkeypatch):
    monkeypatch.setattr("qa.settling.OVERLAP_SHARE", 0)


def answer(reviewer, hallucination="as flagged"):
    turn = leasing.lease_next(reviewer).turn
    hallucination = turn.flagged if hallucination == "as flagged" else hallucination
    store(label(hallucination, reviewer, call=turn.call.key, turn=turn.index))
    return Turn.objects.get(pk=turn.pk)


def order():
    return list(Member.objects.order_by("position").values_list("turn__call__key", flat=True))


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
    first, second = leasing.lease_next("ana"), leasing.lease_next("ben")
    assert first != second
    assert (leasing.lease_next("cy"), leasing.why_idle("cy")) == (None, leasing.Idle.HELD)
    Task.objects.filter(pk=first.pk).update(leased_until=timezone.now())
    assert leasing.lease_next("cy") == first


def test_concurrent_reviewers_label_each_turn_once(transactional_db):
    store(*traffic(80))
    draw(60)

    def work(reviewer):
        while leasing.lease_next(reviewer):
            answer(reviewer)

    at_once(*(partial(work, f"reviewer {number}") for number in range(5)))
    assert Label.objects.count() == Label.objects.values("turn").distinct().count() == 60
    assert Queue.objects.get().sampled == 60


@pytest.mark.parametrize(("reviews", "between"), [(10, 9), (30, 10)])
def test_a_skip_holds_back_later_labels_and_soon_returns_to_a_team_of_one(reviews, between):
    store(*traffic(40))
    draw(reviews)
    skipped = leasing.lease_next("ana")
    leasing.skip("ana", skipped.pk)
    for _ in range(between):
        answer("ana")
    assert Queue.objects.get().sampled == 0
    assert answer("ana").pk == skipped.pk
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
    assert leasing.lease_next("ana") is None
    assert leasing.lease_next("ben").turn.call.key == leased["call"]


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
    while leasing.lease_next("ana"):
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
    assert [turn_of(f"c{n}").member.band for n in (0, 60, 90, 99)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("flagged", "answers", "final", "disputed", "wants_more"),
    [
        (True, [True], True, False, False),
        (True, [False], False, False, True),
        (True, [False, True], True, False, False),
        (True, [False, False], False, False, True),
        (True, [False, False, True], True, False, False),
        (True, [False, False, False], False, False, False),
        (False, [True, True], True, False, False),
        (False, [True, False], True, True, True),
        (False, [True, False, False], False, False, False),
        (False, [None], None, False, True),
        (False, [None, None], None, False, False),
        (False, [None, False], False, False, False),
    ],
)
def test_a_label_that_contradicts_the_detector_gets_more_blind_reviews(
    flagged, answers, final, disputed, wants_more
):
    store(*traffic(1, flagged=flagged))
    draw(10)
    for reviewer, hallucination in zip(("ana", "ben", "cy"), answers, strict=False):
        judgement = answer(reviewer, hallucination).judgement
    assert (judgement.hallucination, judgement.disputed) == (final, disputed)
    assert Task.objects.exists() == wants_more
    assert (leasing.lease_next("ana"), leasing.why_idle("ana")) == (None, leasing.Idle.DONE)


def test_a_shadow_that_disagrees_asks_for_a_second_review():
    store(*traffic(1))
    draw(10)
    answer("ana", False)
    store(verdict(True, "new@1", shadow=True, call="c0", turn=1))
    assert Task.objects.get().source == Source.SECOND


def test_a_random_overlap_is_reviewed_twice(monkeypatch):
    monkeypatch.setattr("qa.settling.OVERLAP_SHARE", 1)
    store(*traffic(1))
    draw(10)
    answer("ana", False)
    assert answer("ben", True).judgement.disputed
    assert Label.objects.get(reviewer="ben").source == Source.OVERLAP


@pytest.mark.parametrize(
    ("answers", "final", "disputed"),
    [
        ([True, True, False], True, False),
        ([True, False], None, True),
        ([None, False], False, False),
    ],
)
def test_imported_labels_go_by_majority(answers, final, disputed):
    store(*traffic(1), *(label(a, f"r{n}", call="c0", turn=1) for n, a in enumerate(answers)))
    judgement = turn_of("c0").judgement
    assert (judgement.hallucination, judgement.disputed) == (final, disputed)


def test_undo_withdraws_the_label_and_serves_the_turn_again():
    store(*traffic(20))
    draw(10)
    turn = answer("ana", True)
    leasing.lease_next("ana")
    assert leasing.undo("ana")
    assert Queue.objects.get().sampled == 0
    assert answer("ana", False).judgement.hallucination is False
    assert turn.labels.count() == 2
    Label.objects.update(received_at=timezone.now() - timedelta(hours=1))
    assert leasing.undo("ana") is None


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


def test_an_erased_turn_holds_back_no_label_and_expiry_keeps_the_weights():
    def erase(keys):
        calls = Call.objects.filter(key__in=keys)
        calls.update(erased_at=timezone.now())
        calls_erased.send(Call, call_ids=[call.pk for call in calls], expired=False)

    store(*traffic(60))
    draw(30)
    leasing.skip("ana", leasing.lease_next("ana").pk)
    for _ in range(12):
        answer("ana")
    erase(order()[:1])
    before = Queue.objects.values_list("sampled", "weights").get()
    erase(order())
    assert before[0] == 12
    assert Queue.objects.values_list("sampled", "weights").get() == before


def test_a_reviewer_sees_the_prompt_of_a_call_that_only_named_its_version(api):
    store(call("first", prompt="Be brief.", prompt_version="v1"), *traffic(1, prompt_version="v1"))
    draw(10)
    assert api.post("/queue/next", {"reviewer": "ana"}).json()["context"]["prompt"] == "Be brief."
