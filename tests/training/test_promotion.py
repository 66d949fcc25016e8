from datetime import timedelta

import numpy as np
import pytest
from django.core.management import CommandError
from django.utils import timezone

from backoffice.models import AuditEntry
from benchmarks.promotion import CHALLENGERS, promoted_after
from detection_logs.models import Label, Source
from qa.models import Task
from tests.cast import label, store, turn_of, verdict
from tests.training.reviewed import copay_call, reviewed_calls, run
from training.comparisons.stats import Decision, Limits, Period, Tally, change, decide
from training.models import Dataset, Placement

WIDE = ["--false-alarm-limit", 0.2, "--missed-limit", 0.2]


def shadowed(kind, count, old, new, *labels, **fields):
    opinions = verdict(old, latency_ms=900), verdict(new, "new@1", shadow=True, latency_ms=40)
    return [copay_call(f"{kind}{n}", *opinions, *labels, **fields) for n in range(count)]


def review_all(api):
    while (reply := api.post("/queue/next", {"reviewer": "ana"})).status_code == 200:
        where = {name: reply.json()[name] for name in ("call", "turn")}
        api.post("/labels", where | label(where["call"].startswith("false")))


def simulated(name, runs):
    chance = np.random.default_rng(1)
    return [promoted_after(*CHALLENGERS[name], 100_000, chance) for _ in range(runs)]


@pytest.mark.once
def test_a_challenger_that_halves_the_misses_is_promoted_within_300_reviews():
    assert sum(0 < (size or 0) <= 300 for size in simulated("halves the misses", 200)) >= 190


@pytest.mark.once
def test_an_equal_challenger_is_promoted_in_at_most_one_run_in_twenty():
    assert sum(map(bool, simulated("equal", 600))) <= 30


def test_the_change_is_each_sides_count_times_its_reviewed_share():
    found = change(Period(10_000, added=200, dropped=50), Tally(30, 10, 2, 8))
    assert found.missed.estimate == pytest.approx((10 - 150) / 10_000)
    assert found.false_alarms.estimate == pytest.approx((50 - 40) / 10_000)
    assert found.missed.low < found.missed.estimate < found.missed.high < 0


def test_detectors_that_never_disagree_prove_nothing():
    assert decide(Period(5_000, 0, 0), [], Limits()).decision == Decision.UNPROVEN


def test_blind_reviews_of_disagreements_lead_to_a_promotion_that_can_be_rolled_back(api):
    store(*shadowed("false", 70, False, True), *shadowed("same", 30, False, False))
    first = run("compare", "new@1", *WIDE)
    assert (first["turns"], first["added"], first["reviews_needed"]) == (100, 70, 50)
    assert first["latency"]["new@1"]["median_ms"] == 40
    assert (first["changed"], Task.objects.count()) == ([], 50)
    with pytest.raises(CommandError, match="needs reviews of 50 more turns"):
        run("promote", "new@1")

    review_all(api)
    assert set(Label.objects.values_list("source", flat=True)) == {Source.COMPARISON, Source.SECOND}
    second = run("compare", "new@1")
    assert (second["comparison"], second["decision"]) == (first["comparison"], "promote")
    assert second["change"]["missed"]["estimate"] == pytest.approx(-0.7)

    def live(key):
        both = verdict(), verdict(detector="new@1")
        store(copay_call(key, *both, started_at=(timezone.now() + timedelta(hours=1)).isoformat()))
        return turn_of(key, 2).detector.name

    run("promote", "new@1")
    assert live("after") == "new@1"
    assert run("promote", "--roll-back")["detector"] == live("later") == "judge@1"
    actions = AuditEntry.objects.filter(subject="benefits").order_by("pk")
    assert [entry.action for entry in actions] == ["promoted", "rolled back"]
    with pytest.raises(CommandError, match="did not come from a promotion"):
        run("promote", "--roll-back")


def test_a_challengers_flag_that_a_first_look_overlooked_gets_a_look_that_moves_no_rate(api):
    store(*shadowed("false", 70, False, True), *shadowed("same", 30, False, False))
    run("compare", "new@1", *WIDE)
    while (reply := api.post("/queue/next", {"reviewer": "ana"})).status_code == 200:
        where = {name: reply.json()[name] for name in ("call", "turn")}
        api.post("/labels", where | label(reply.json()["look"] == "second"))
    assert run("compare", "new@1")["change"]["missed"]["estimate"] == pytest.approx(-0.7)
    assert api.get("/rates").json()["as_reviewed"] == {"tp": 0, "fn": 0, "fp": 0, "tn": 50}


@pytest.mark.django_db
def test_fewer_misses_do_not_excuse_too_many_false_alarms():
    store(*shadowed("false", 30, False, True, label(True)))
    store(*shadowed("clean", 60, False, True, label(False)))
    found = run("compare", "new@1")
    assert found["decision"] == "refuse"
    assert {case["change"] for case in found["changed"]} == {"fixed miss", "new false alarm"}
    with pytest.raises(CommandError, match="false alarms have risen past their limit"):
        run("promote", "new@1")


@pytest.mark.django_db
def test_a_short_period_says_what_it_could_not_show():
    store(*shadowed("false", 30, False, True, label(True)), *shadowed("same", 70, False, False))
    assert "too short to show that false alarms are within" in run("compare", "new@1")["advice"]


@pytest.mark.django_db
def test_a_challenger_that_judged_only_labelled_turns_is_not_promoted():
    store(*shadowed("false", 60, False, True, label(True)))
    store(*(copay_call(f"c{n}", verdict()) for n in range(100)))
    assert "no fair sample" in run("compare", "new@1", *WIDE)["advice"]
    with pytest.raises(CommandError, match="no fair sample"):
        run("promote", "new@1")


@pytest.mark.django_db
def test_turns_that_a_detector_was_trained_on_are_not_compared():
    store(*reviewed_calls(60))
    store(*(verdict(False, "new@1", call=f"c{n}", turn=2, shadow=True) for n in range(60)))
    dataset = run("export", "--format", "sft")["dataset"]
    held_out = Placement.objects.filter(split="test").count()
    assert run("compare", "new@1", "--trained-on", dataset)["turns"] == held_out < 15


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "new@2"], "Did you mean new@1"),
        (["compare", "judge@1"], "compared against itself"),
        (["compare", "new@1", "--since", "2027-01-01"], "no turn that both"),
        (["compare", "new@1", "--missed-limit", "nan"], "invalid share"),
        (["promote", "new@1"], "has not been compared"),
        (["promote"], "either a detector or --roll-back"),
    ],
)
def test_a_bad_comparison_says_why(arguments, message):
    store(*shadowed("same", 2, False, False))
    with pytest.raises(CommandError, match=message):
        run(*arguments)


def test_a_lead_downloads_promotes_and_rolls_back_in_the_browser(browse, login):
    markup = "<img src=x> is free."
    store(*shadowed("false", 60, False, True, label(True), answer=markup), *reviewed_calls(20))
    run("export", "--format", "sft")
    pk = run("compare", "new@1", *WIDE)["comparison"]
    assert login("olu").post(f"/admin/training/comparisons/{pk}/promote/1/").status_code == 403
    page = browse("lee", "/admin/training/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == f"dataset-{Dataset.objects.get().pk}-sft.zip"
    page.get_by_role("link", name="new@1 against judge@1").click()
    page.get_by_text(markup).first.wait_for()
    page.get_by_role("button", name="Promote for benefits").click()
    page.get_by_role("button", name="Roll back").click()
    page.get_by_text("judge@1 is now the default of benefits").wait_for()
    assert "judge@1 → new@1" in page.inner_text(".ms")


def test_the_incumbent_is_that_of_the_agents_that_the_challenger_judged(db):
    elsewhere = {"agent": "hotel", "started_at": "2026-12-09"}
    store(*shadowed("same", 3, False, False), copay_call("h", verdict(False, "own"), **elsewhere))
    assert run("compare", "new@1")["turns"] == 3
    store(verdict(False, "new@1", shadow=True, call="h", turn=2))
    with pytest.raises(CommandError, match=r"judge@1, own.*Name an agent"):
        run("compare", "new@1")
    assert run("compare", "new@1", "--agent", "hotel")["turns"] == 1
