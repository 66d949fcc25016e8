import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from detection_logs.models import Label, Source
from qa.models import FinalLabel, Task, Void
from qa.queue import leases
from qa.queue.draw import draw
from qa.rates.slices import Slice
from qa.reviewers.scores import scores_of
from tests.cast import asked, call, label, said, store, traffic, verdict
from tests.qa.reviewing import answer, work_through

pytestmark = pytest.mark.django_db

VOID = "/admin/review/void/"


@pytest.fixture
def known_answers(login, monkeypatch):
    """Twenty old turns, of which the first five are false, served at every chance."""
    monkeypatch.setattr("qa.queue.known_answers.KNOWN_SHARE", 1)
    turns = [
        said("It costs 12 dollars.", label(n < 5, "old", span="12" * (n < 5))) for n in range(20)
    ]
    store(
        *(call(f"known{n}", asked(), turn, started_at="2026-10-01") for n, turn in enumerate(turns))
    )
    chosen = list(FinalLabel.objects.values_list("pk", flat=True))
    login("lee").post("/admin/qa/finallabel/", {"action": "mark_known", "_selected_action": chosen})
    store(*traffic(30))
    draw(30)


def test_known_answers_are_slipped_in_unannounced_and_move_no_rate(api, known_answers):
    before = api.get("/rates", {"until": "2026-10-01"}).json()
    served = work_through(api, "ana", lambda leased: leased["look"] == "second")
    known = [leased for leased in served if leased["call"].startswith("known")]
    assert len({leased["call"] for leased in known}) == len(known) == 20
    assert {leased["look"] for leased in known} == {"first", "second"}
    assert "known" not in str([leased | {"call": "", "context": ""} for leased in known])
    assert Label.objects.filter(source=Source.KNOWN).count() == 20
    after = api.get("/rates", {"until": "2026-10-01"}).json()
    assert after["all_turns"] == before["all_turns"]

    # She confirmed every mark and found nothing herself.
    score, false = scores_of(Slice()).by_reviewer["ana"], {f"known{n}" for n in range(5)}
    for look, tally in (("first", score.known_first), ("second", score.known_second)):
        truths = [leased["call"] in false for leased in known if leased["look"] == look]
        assert sorted(tally) == sorted(true == (look == "second") for true in truths)
    assert len(score.answers) == 30


def test_the_lead_who_chose_them_is_not_tested_on_them(api, known_answers):
    assert len(work_through(api, "lee", lambda _: False)) == 30


def test_a_known_answer_can_be_asked_for_again_undone_and_skipped(known_answers):
    serving = leases.lease_next("ana")
    assert leases.lease_next("ana").turn == serving.turn
    assert answer("ana", True) == serving.turn
    assert leases.undo("ana")
    assert leases.lease_next("ana").turn == serving.turn
    leases.skip(serving)
    assert leases.lease_next("ana").source == Source.QUEUE


def test_each_turn_counts_once_in_a_reviewers_score(login):
    store(*traffic(3))
    draw(10)
    for said_ in (True, False, None):
        answer("ana", said_)
    answer("ana", False)  # Her second look overturns her first.
    score = scores_of(Slice()).by_reviewer["ana"]
    assert sorted(map(str, score.answers)) == ["False", "None", "True"]
    assert (sorted(score.overturned), len(score.seconds)) == ([False, True], 3)
    assert "1 of 2" in login("lee").get("/admin/dashboard/review/").text


def test_a_void_is_previewed_reopens_the_gaps_and_can_be_undone(login, api):
    store(*traffic(100))
    draw(30)
    for reviewer in ("ana", "ben") * 15:
        answer(reviewer)
    before, lee, today = api.get("/rates").json(), login("lee"), timezone.localdate()
    period = {"reviewer": "ben", "since": today, "until": today}
    assert "Back into the queue: 15." in lee.get(VOID, period).text
    assert api.get("/rates").json() == before

    lee.post(VOID, period)
    assert (Task.objects.count(), api.get("/rates").json()["reviewed"]) == (15, 15)
    lee.post(VOID, {"undo": Void.objects.get().pk})
    assert (Task.objects.count(), api.get("/rates").json()) == (0, before)

    lee.post(VOID, period)
    assert len(work_through(api, "ana", lambda _: False)) == 15
    assert api.get("/rates").json() == before


def test_a_void_takes_only_its_days_and_a_resent_sheet_does_not_undo_it(login):
    sheet = [label(True, call=f"c{n}", turn=1, labelled_at=f"2026-12-0{n + 2}") for n in range(3)]
    store(*traffic(3), *sheet)
    login("lee").post(VOID, {"reviewer": "ana", "since": "2026-12-03", "until": "2026-12-03"})
    assert store(*sheet).stored == 0
    assert set(FinalLabel.objects.values_list("turn__call__key", flat=True)) == {"c0", "c2"}


def test_a_renamed_user_keeps_their_labels_and_their_turn(login):
    login("ana")
    store(*traffic(3), call("old", said("Yes.", verdict(), label())))
    draw(10)
    answer("ana")
    held = leases.lease_next("ana").turn
    user = User.objects.get(username="ana")
    user.username = "ana.b"
    user.save()
    assert set(Label.objects.values_list("reviewer", flat=True)) == {"ana.b"}
    assert answer("ana.b") == held
