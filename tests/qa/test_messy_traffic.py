"""Things that once gave a wrong rate under default settings."""

from itertools import permutations
from random import Random

import pytest
from django.db import transaction
from django.utils import timezone

from backoffice.jobs.models import Job
from backoffice.jobs.runner import run, run_now
from benchmarks.messy_month import SHOWN, Mess, simulate
from detection_logs.models import Agent, Detector, Turn
from detection_logs.privacy.erasure import remove_text
from misspoke.demo.reviews import review_all
from qa.queue.draw import draw
from tests.cast import call, label, said, store, verdict

pytestmark = pytest.mark.django_db

TWO = "We open at nine. Your copay is $0."
OPEN, COPAY = "We open at nine.", "Your copay is $0."


def holds(rate, truth):
    return rate["estimate"] is not None and rate["low"] <= truth <= rate["high"]


def calls(count, verdicts_of, prefix="c", **fields):
    return [call(f"{prefix}{n}", said(TWO, *verdicts_of(n)), **fields) for n in range(count)]


def review(reviews, is_false, errs=0, reviewers=("ana",)):
    """`is_false` takes the number in a call's id."""
    random = Random(0)

    def look(serving):
        false = is_false(int(serving.turn.call.key.lstrip("cold"))) != (random.random() < errs)
        return {"hallucination": false, "span": "$0" * false}

    draw(reviews)
    review_all(look, reviewers)


@pytest.mark.parametrize("reviewers", [["ana"], ["ana", "ben"]])
def test_a_reviewer_errs_on_one_look_in_twenty(api, reviewers):
    store(*calls(3000, lambda n: [verdict(n % 100 < 4)]))
    review(600, lambda n: n % 100 < 5, errs=0.05, reviewers=reviewers)
    missed = api.get("/rates").json()["missed"]
    assert holds(missed, 0.01)
    assert missed["high"] < 0.04


def test_the_detector_blocks_a_true_sentence_and_lets_the_false_one_play(api, login):
    blocked = verdict(True, chunk=0, text=OPEN, outcome="blocked")
    store(*calls(12, lambda _: [blocked, verdict(chunk=1, text=COPAY)]))

    def affected(**search):
        page = login("olu").get("/admin/dashboard/search/", {"flag": "heard", **search})
        sheet = login("olu").get(page.wsgi_request.get_full_path() + "&csv=turns")
        assert sheet.getvalue().count(b"/admin/calls/") == len(page.context["blocks"][-1].rows)
        return len(page.context["blocks"][-1].rows)

    assert (affected(words='"$0"'), affected(words="nine")) == (12, 0)
    review(12, lambda _: True)
    rates = api.get("/rates").json()
    assert rates["heard_uncorrected"] == rates["missed"] == {"estimate": 1, "low": 1, "high": 1}
    assert (rates["precision"]["estimate"], rates["as_reviewed"]["fn"]) == (0, 12)
    assert affected(label="hallucination") == 12


def test_the_detector_logs_only_its_hits(api, login):
    store(*calls(1500, lambda n: [verdict(True)] * (n % 100 < 4)))
    review(300, lambda n: 0 < n % 100 < 6)
    rates = api.get("/rates").json()
    assert (rates["basis"], rates["prevalence"]["estimate"]) == ("none", None)
    assert "judge@1 logs only its hits" in rates["notes"][0]
    assert holds(rates["all_turns"]["prevalence"], 0.05)

    agent = Agent.objects.get()
    page = login("admin").get(url := f"/admin/detection_logs/agent/{agent.pk}/change/")
    form = {field.name: field.value() or "" for field in page.context["adminform"].form}
    form |= {"defaults-TOTAL_FORMS": 0, "defaults-INITIAL_FORMS": 0}
    login("admin").post(url, form | {"logs_only_hits": Detector.objects.get().pk})
    run(Job.objects.get().pk)
    rates = api.get("/rates").json()
    assert (rates["turns"], rates["unchecked"]) == (1500, 0)
    assert holds(rates["prevalence"], 0.05)
    assert holds(rates["missed"], 0.02)


def test_a_detector_that_once_logged_only_its_hits_is_measured_on_its_other_days(api):
    store(*calls(100, lambda n: [verdict(True)] * (n < 10), "old", started_at="2026-11-01"))
    store(*calls(100, lambda n: [verdict(n < 10)]))
    review(200, lambda n: n < 10)
    assert api.get("/rates").json()["prevalence"]["estimate"] == pytest.approx(0.1)


def test_the_detector_fails_on_some_sentences(api):
    def verdicts(n):
        judged = [verdict(n % 10 == 0, chunk=1, text=COPAY)]
        return judged if n % 20 < 11 else [verdict(chunk=0, text=OPEN), *judged]

    store(*calls(1000, verdicts))
    review(200, lambda n: n % 10 == 0)
    rates = api.get("/rates").json()
    assert (rates["unchecked"], holds(rates["prevalence"], 0.1)) == (0, True)


def test_a_team_with_no_detector_gets_a_true_rate(api, login):
    store(*calls(1000, lambda _: []))
    review(200, lambda n: n % 10 == 0)
    whole = api.get("/rates").json()["all_turns"]
    assert (whole["turns"], holds(whole["heard_uncorrected"], 0.1)) == (1000, True)
    assert "of 1,000 agent turns" in login("olu").get("/admin/dashboard/overview/").text


@pytest.mark.parametrize("theirs_come_late", [False, True])
def test_our_detector_does_not_displace_the_teams(api, theirs_come_late):
    now = timezone.now().isoformat()
    theirs = [verdict(n < 4, "theirs", outcome="blocked", call=f"c{n}", turn=0) for n in range(100)]
    store(*calls(100, lambda n: [label(n < 5)], started_at=now, prompt="The copay is $40."))
    if theirs_come_late:
        Agent.objects.update(judged_by="facts")
        assert run_now("judge_new_calls") == {"benefits": 100}
    store(*theirs)
    run_now("detect", detector="facts")
    rates = api.get("/rates").json()
    assert rates["heard_uncorrected"]["estimate"] == rates["missed"]["estimate"] == 0.01


def test_shadow_verdicts_change_no_live_rate_in_any_order(api):
    shadow = {"hallucination": True, "shadow": True}
    parts = [
        calls(30, lambda _: [label()], checked_by="judge@1"),
        [verdict(True, call="c0", turn=0)],
        [{"detector": "a@1", "call": f"c{n}", "turn": 0, **shadow} for n in range(30)]
        + [{"detector": "judge@1", "call": "c1", "turn": 0, **shadow}]
        + [{"detector": "a@1", "call": "c2", "text": "Never said by anyone.", **shadow}],
    ]

    def rates_after(parts):
        with transaction.atomic():
            for part in parts:
                store(*part)
            rates = api.get("/rates").json()
            transaction.set_rollback(True)
        return rates

    without = rates_after(parts[:2])
    assert all(rates_after(order) == without for order in permutations(parts))


def test_retention_removes_turns_before_they_are_drawn(api):
    store(*calls(900, lambda _: [verdict()], "old", started_at="2026-10-01"))
    store(*calls(600, lambda _: [verdict()]))
    remove_text([f"old{n}" for n in range(900)], expired=True)
    review(300, lambda n: n % 24 == 0)
    rates = api.get("/rates").json()
    assert (rates["uncovered"], rates["all_turns"]["uncovered"], rates["sampled"]) == (
        900,
        900,
        300,
    )
    assert holds(rates["prevalence"], 1 / 24)
    assert (draw(10).queues, Turn.objects.filter(queued=None).count()) == (0, 0)


@pytest.mark.once
def test_a_month_with_every_mess_at_once():
    runs = simulate(Mess(*[True] * 7), turns=6000, reviews=800, repeats=2)
    assert [runs.coverage(name) for name in SHOWN] == [1, 1, 1, 1]
