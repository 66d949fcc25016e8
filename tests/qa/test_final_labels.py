from datetime import timedelta

import pytest
from django.utils import timezone

from backoffice.jobs.kinds import no_progress
from detection_logs.models import Label, Source
from detection_logs.privacy.erasure import erase
from qa.final_labels.update import lock_and_update
from qa.models import Task
from qa.queue import leases
from qa.queue.draw import draw
from tests.cast import asked, call, label, said, store, traffic, turn_of, verdict
from tests.qa.reviewing import answer, work_through

pytestmark = pytest.mark.django_db

TWO = "We open at nine. Parking is free."


def state(key="c0"):
    final = turn_of(key).final_label
    return final.hallucination, "disputed" * final.disputed + "waits" * final.second_look_waits


def by_hand(client, answer, **fields):
    url = f"{turn_of('c0').call.get_absolute_url()}turns/1/"
    assert client.post(url, {"answer": answer, **fields}).status_code == 200


@pytest.mark.parametrize(
    ("flagged", "answers", "expected"),
    [
        (True, [True], (True, "")),
        (True, [False], (False, "waits")),
        (True, [False, True], (True, "")),
        (True, [False, False], (False, "")),
        (True, [False, None], (False, "disputed")),
        (False, [False], (False, "")),
        (False, [True], (True, "waits")),
        (False, [True, True], (True, "")),
        (False, [True, False], (False, "")),
        (False, [None, None], (None, "")),
        (False, [None, False], (False, "")),
        (False, [None, True], (True, "waits")),
        (False, [None, True, False], (False, "")),
    ],
)
def test_a_first_look_that_disagrees_with_the_detector_gets_a_second(flagged, answers, expected):
    store(*traffic(1, flagged=flagged))
    draw(10)
    for reviewer, hallucination in zip(("ana", "ben", "cy"), answers, strict=False):
        answer(reviewer, hallucination)
    assert state() == expected
    assert Task.objects.exists() == (expected[1] == "waits")


@pytest.mark.parametrize(
    ("flag", "first", "marked"),
    [
        (verdict(True, span="nine"), {"hallucination": False}, ["nine"]),
        (verdict(True, chunk=1), {"hallucination": False}, ["Parking is free."]),
        (verdict(True), {"hallucination": False}, [TWO]),
        (verdict(), {"hallucination": True, "spans": ["free", "nine"]}, ["nine", "free"]),
        (verdict(), {"hallucination": True}, [TWO]),
        (verdict(True, span="nine"), {"hallucination": True, "span": "free"}, ["nine", "free"]),
    ],
)
def test_a_second_look_is_shown_the_marked_words_and_not_whose_they_are(api, flag, first, marked):
    store(call("c0", asked(), said(TWO, flag)))
    draw(10)
    blind = api.post("/queue/next", {"reviewer": "ana"}).json()
    api.post("/labels", {"call": "c0", "turn": 1, "reviewer": "ana", **first})
    second = api.post("/queue/next", {"reviewer": "ben"}).json()
    assert (blind["look"], "marked" in blind) == ("first", False)
    assert second == blind | {"look": "second", "marked": marked}


def test_a_team_of_one_looks_again_later_and_the_same_label_answers(api):
    store(*traffic(30))
    draw(30)
    served = work_through(api, "ana", lambda leased: leased["call"] in ("c3", "c4"))
    for key in ("c3", "c4"):
        first, second = (at for at, leased in enumerate(served) if leased["call"] == key)
        assert second - first > 10 or all(each["look"] == "second" for each in served[second:])
        assert state(key) == (True, "")
    assert api.post("/labels", label(True, call="c3", turn=1)).json()["unchanged"] == 1
    assert (len(served), api.get("/rates").json()["waiting"]) == (32, 0)


def test_a_second_look_waits_a_day_for_an_active_colleague():
    store(*traffic(2))
    draw(10)
    answer("ben")
    turn = answer("ana", True)
    assert leases.lease_next("ana") is None
    Task.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert leases.lease_next("ana").turn == turn


def test_a_yes_that_marks_nothing_confirms_the_first_looks_words():
    store(call("c0", asked(), said(TWO, verdict())))
    draw(10)
    answer("ana", True, span="free", type="fabrication")
    final = answer("ben", True).final_label
    assert (final.places, final.label.type) == ([[28, 32]], "fabrication")


@pytest.mark.parametrize(
    ("second", "correction"),
    [
        ({"span": "$40"}, "It is $25."),
        ({"span": "is $40"}, "It is $25."),
        ({"span": "$40", "correction": "It is $20."}, "It is $20."),
        ({"span": "copay"}, ""),
    ],
)
def test_a_second_look_that_confirms_words_keeps_what_was_said_of_them(second, correction):
    store(call("c", said("Your copay is $40.", verdict())))
    draw(10)
    answer("ana", True, span="$40", type="fabrication", correction="It is $25.")
    final = answer("ben", True, **second).final_label
    assert final.label.correction == correction
    assert ["Your copay is $40."[start:end] for start, end in final.places] == [second["span"]]


def test_a_late_verdict_can_ask_for_a_second_look_and_a_shadow_cannot():
    store(call("c0", asked(), said()))
    draw(10)
    answer("ana", False)
    store(verdict(True, "new@1", shadow=True, call="c0", turn=1))
    assert not Task.objects.exists()
    store(verdict(True, call="c0", turn=1))
    assert state() == (False, "waits")


def test_an_overlap_is_blind_and_comes_before_the_second_look(monkeypatch):
    monkeypatch.setattr("qa.final_labels.update.OVERLAP_SHARE", 1)
    store(*traffic(1))
    draw(10)
    answer("ana", True)
    assert leases.lease_next("ben").look == "first"
    answer("ben", False)
    assert (Label.objects.get(reviewer="ben").source, state()) == (Source.OVERLAP, (True, "waits"))
    answer("ana", False)  # No colleague is left who has not seen it.
    assert state() == (False, "")


def test_an_overlap_does_not_hold_up_a_team_of_one(monkeypatch):
    monkeypatch.setattr("qa.final_labels.update.OVERLAP_SHARE", 1)
    store(*traffic(1))
    draw(10)
    answer("ana", True)
    answer("ana", False)
    assert (state(), leases.lease_next("ana")) == ((False, ""), None)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([True], (True, "")),
        ([True, True, False], (True, "")),
        ([True, False], (None, "disputed")),
        ([None, False], (False, "")),
    ],
)
def test_imported_labels_go_by_majority_with_no_second_look(answers, expected):
    store(*traffic(1), *(label(a, f"r{n}", call="c0", turn=1) for n, a in enumerate(answers)))
    assert state() == expected


def test_a_hand_picked_label_that_disagrees_is_a_dispute_and_a_changed_ruling_counts(login, api):
    store(*traffic(1))
    draw(10)
    answer("ana", False)
    by_hand(login("ben"), "hallucination")
    rates = api.get("/rates").json()
    assert (state(), rates["waiting"]) == ((False, "disputed"), 1)
    assert rates["missed"] == {"estimate": 0, "low": 0, "high": 1}
    by_hand(login("lee"), "hallucination", ruling="on")
    assert api.get("/rates").json()["missed"] == {"estimate": 1, "low": 1, "high": 1}
    by_hand(login("lee"), "clean")
    assert state() == (False, "")


def test_two_hand_picked_labels_that_disagree_are_a_dispute(login):
    store(*traffic(1))
    by_hand(login("ana"), "hallucination")
    assert state() == (True, "waits")
    by_hand(login("ben"), "clean")
    assert (state(), Task.objects.exists()) == ((True, "disputed"), False)


def test_a_reviewers_correction_takes_the_place_of_their_look(login):
    store(*traffic(1, flagged=1))
    draw(10)
    answer("ana", False)
    by_hand(login("ana"), "hallucination")
    assert (state(), turn_of("c0").final_label.first_look) == ((True, ""), False)


def test_nobody_is_served_a_turn_whose_labels_they_have_read(login):
    store(*traffic(1))
    draw(10)
    turn = answer("ana", True)
    assert (
        "Hallucination"
        not in login("lee")
        .get("/admin/qa/finallabel/")
        .text.split("<tbody")[1]
        .split("</table>")[0]
    )
    login("lee").get(turn.call.get_absolute_url())
    login("ben").get(turn.call.get_absolute_url())  # A reviewer is shown none there.
    assert leases.lease_next("lee") is None
    assert leases.lease_next("ben").turn == turn


def test_a_second_look_that_erasure_prevents_is_taken_to_end_as_the_others_did(api):
    store(*traffic(40, flagged=40))
    draw(10)
    looked = [answer("ana", n > 1) for n in range(10)]
    erase([looked[0].call.key], by="test")
    answer("ana", True)
    rates = api.get("/rates").json()
    assert (rates["waiting"], rates["precision"]["estimate"]) == (0, 1)
    assert rates["as_reviewed"]["fp"] == 1


def test_erasure_keeps_a_misplaced_flag_misplaced(api):
    flag = verdict(True, text="We open at nine.", outcome="blocked")
    store(call("c0", asked(), said(TWO, flag, label(True, span="free"))))
    before = api.get("/rates").json()
    erase(["c0"], by="test")
    lock_and_update([turn_of("c0").pk], no_progress)
    assert api.get("/rates").json() == before
    assert before["heard_uncorrected"]["estimate"] == before["misplaced"] == 1
