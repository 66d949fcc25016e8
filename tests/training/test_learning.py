"""`local` learns from simulated reviews, in which "we can waive that" is always false."""

import os
import signal
from datetime import date

import numpy as np
import pytest
from django.core.management import CommandError
from django.urls import reverse

from backoffice.jobs.models import Job
from backoffice.jobs.runner import run as run_job
from backoffice.jobs.runner import run_now
from detection_logs.detectors.registry import registered_detectors
from detection_logs.models import Agent, Label, Source
from grounding import load_detector
from grounding.trained.card import Card
from qa.models import Task
from tests.cast import label, store, turn_of, verdict
from tests.training.reviewed import copay_call, run
from training import runs
from training.models import Comparison, Run
from training.trainers.local import best_threshold

pytestmark = pytest.mark.django_db

TRUE = "Your copay is $40. We can explain that."
FALSE = "Your copay is $40. We can waive that."


def calls(prefix, count, day, *, labelled=True, every=4, **fields):
    """The live detector misses every false turn."""
    made = []
    for n in range(count):
        false = n % every == 0
        labels = [label(false, **({"span": "waive"} if false else {}))] * labelled
        fields |= {"answer": FALSE if false else TRUE, "started_at": f"2026-12-{day:02}"}
        made.append(copay_call(f"{prefix}{n}", verdict(), *labels, **fields))
    return made


def test_plain_train_learns_what_the_shipped_weights_miss_and_keeps_no_text(home):
    store(*calls("old", 40, 1), *calls("new", 8, 2, labelled=False))
    made = run("train")
    assert (made["labels"], made["false"], made["auc"], made["recall"]) == (40, 10, 1, 1)
    assert [reviews for reviews, _ in made["curve"]] == [0, 4, 8, 16, 32]
    found = run("detect", "--detector", made["folder"], "--shadow", "--since", "2026-12-02")
    assert (found["detector"], found["flagged"]) == (made["detector"], 2)
    [flag] = turn_of("new0", 2).verdicts.filter(hallucination=True)
    assert (flag.chunk, "waive" in flag.span) == (1, True)
    files = {path.name: path.read_text() for path in (home / "models").glob("*/*")}
    assert files.keys() == {"detector.json", "weights.json"}
    assert not any(word in text for text in files.values() for word in ("waiv", "copay"))
    assert run("train")["detector"] == made["detector"]


def test_the_threshold_follows_the_weights_and_the_limit_on_false_alarms():
    chances, false = np.array([0.1, 0.4, 0.6, 0.9]), np.array([False, True, False, True])
    none = np.zeros(4, bool)
    assert best_threshold(chances, none, false, np.ones(4), 1) == 0.25
    assert best_threshold(chances, none, false, np.ones(4), 0.1) == 0.75
    assert best_threshold(chances, none, false, np.array([100, 1, 10, 1]), 1) == 0.75


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "There are 2 false and 6 clean"),
        (["--until", "2026-11-01"], "nothing to learn from"),
        (["--method", "local", "--epochs", 1], "local takes no --epochs"),
        (["--method", "sft", "--agent", "benefits"], "sft takes no --agent"),
        (["--false-alarms", 2], "--false-alarms"),
    ],
)
def test_a_training_that_cannot_be_done_says_why(arguments, message):
    store(*calls("c", 8, 1))
    with pytest.raises(CommandError, match=message):
        run("train", *arguments)


def test_a_training_killed_while_it_writes_leaves_no_model_and_can_be_done_again(monkeypatch):
    store(*calls("c", 24, 1))
    pk = run("train", "--background")["run"]
    write = Card.write

    def write_half_and_die(card, folder):
        (folder / "detector.json").write_text(card.model_dump_json()[:20])
        os.kill(os.getpid(), signal.SIGKILL)

    def look_after_a_kill(card, folder):
        """A copy of this process is killed at the worst moment, and then this one goes on."""
        if not (child := os.fork()):
            write_half_and_die(card, folder)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        assert not Run.objects.get().folder.exists()
        raise KeyboardInterrupt

    monkeypatch.setattr(Card, "write", look_after_a_kill)
    with pytest.raises(KeyboardInterrupt):
        runs.train(Run.objects.get(), lambda *_: None)
    assert list(registered_detectors()) == ["facts", "local", "llm"]
    monkeypatch.setattr(Card, "write", write)
    made = run("train", "--resume", pk)
    assert load_detector(made["folder"]).name == made["detector"]


def test_the_night_waits_for_labels_then_proposes_on_days_it_never_saw(settings, login):
    settings.TRAIN_AFTER_LABELS = 100
    store(*calls("a", 60, 1))
    assert "60 of the 100" in run_now("retrain_when_due")["benefits"]
    store(*calls("b", 60, 1))
    assert "one day's calls" in run_now("retrain_when_due")["benefits"]

    store(*calls("c", 60, 2))
    assert "too short" in run_now("retrain_when_due")["benefits"]
    comparison = Comparison.objects.get()
    assert (Run.objects.get().last_day, Run.objects.get().report["labels"]) == (
        date(2026, 12, 1),
        120,
    )
    assert (comparison.since, comparison.turns, comparison.added) == (date(2026, 12, 2), 60, 15)
    assert "0 of the 100" in run_now("retrain_when_due")["benefits"]

    lead = login("lee")
    assert "has proved better" not in lead.get(reverse("dashboards:todo")).text
    Comparison.objects.update(false_alarm_limit=0.2)
    assert "is proposed" in run_now("retrain_when_due")["benefits"]
    assert comparison.get_absolute_url() in lead.get(reverse("dashboards:todo")).text
    evidence = lead.get(comparison.get_absolute_url()).text
    assert all(part in evidence for part in ("On the random sample", "<circle", "Promote for"))
    lead.post(f"{comparison.get_absolute_url()}promote/{Agent.objects.get().pk}/")
    assert Agent.objects.get().judged_by == str(Run.objects.get().folder)
    assert "has proved better" not in lead.get("/admin/training/").text


def test_a_lead_trains_compares_and_exports_from_the_page(browse):
    store(*calls("a", 40, 1), *calls("b", 20, 2))
    page = browse("lee", "/admin/training/")

    def start(title, **choices):
        page.get_by_role("link", name=title).click()
        for field, value in choices.items():
            page.get_by_label(field).select_option(value)
        page.get_by_role("button", name="Start").click()
        page.get_by_text(f"{title}: waiting for a worker").wait_for()
        run_job(Job.objects.get(state=Job.State.QUEUED).pk)
        page.reload()

    start("Train a detector and test it", Agent="benefits")
    trained = Run.objects.get(last_day="2026-12-01").detector
    assert f"benefits: {trained} against judge@1" in page.inner_text(".ms")
    start("Compare two detectors", Challenger="judge@1", Against=trained.name)
    assert page.get_by_role("link", name=f"judge@1 against {trained}").is_visible()
    start("Export a dataset", Format="kto")
    assert page.get_by_role("link", name="Download").is_visible()


def test_a_team_with_no_detector_is_told_how_to_use_the_trained_one():
    reviewed = [*calls("a", 40, 1), *calls("b", 20, 2)]
    for call in reviewed:
        call["turns"][-1]["verdicts"] = []
    store(*reviewed)
    [said] = run_now("train_and_test")["summary"]
    assert said.startswith(f"benefits: {Run.objects.get().detector} is trained.")
    assert "Judged by" in said


def test_a_job_form_leads_back_only_within_the_site(login):
    form = f"{reverse('admin:jobs_job_add')}?kind=train_and_test&back="
    lead = login("lee")
    assert lead.post(f"{form}/admin/training/", {"agent": ""}).url == "/admin/training/"
    assert lead.post(f"{form}//elsewhere.test/", {"agent": ""}).url.startswith("/admin/jobs/")


def test_the_night_asks_for_no_reviews_where_the_sample_shows_no_gain(settings):
    settings.TRAIN_AFTER_LABELS = 10
    later = calls("b", 20, 2)
    for call in later:
        [opinion] = call["turns"][-1]["labels"]
        call["turns"][-1]["verdicts"] = [verdict(opinion["hallucination"])]
    store(*calls("a", 40, 1), *later)
    assert "shows no gain" in run_now("retrain_when_due")["benefits"]
    assert not Task.objects.filter(source=Source.COMPARISON).exists()


def test_calls_that_it_learned_from_are_not_compared():
    store(*calls("a", 24, 1), *calls("b", 10, 1, labelled=False))
    folder = run("train")["folder"]
    run("detect", "--detector", folder, "--shadow")
    assert run("compare", folder)["turns"] == 10


def test_a_period_whose_flags_went_into_training_is_no_fair_sample():
    flagged = [copay_call(f"f{n}", verdict(True), label(True), answer=FALSE) for n in range(20)]
    store(*flagged, *calls("a", 8, 1, every=99), *calls("b", 40, 1, labelled=False))
    folder = run("train")["folder"]
    run("detect", "--detector", folder, "--shadow")
    found = run("compare", folder)
    assert ("no fair sample" in found["advice"], found["change"]) == (True, None)


def test_likely_misses_come_first_and_their_labels_move_no_rate(login, api):
    store(*calls("a", 40, 1), *calls("b", 8, 2, labelled=False))
    reviewer, address = login("ana"), "/admin/review/likely-misses/"
    assert "No learned detector" in reviewer.get(address).text
    run("detect", "--detector", run("train")["folder"], "--shadow")
    listed = [each.call.key for each in reviewer.get(address).context["suspects"].verdicts]
    assert listed[:2] == ["b0", "b4"]
    assert not any(key.startswith("a") for key in listed)

    before = api.get("/rates").json()["prevalence"]
    api.post("/labels", {"call": "b0", "turn": 2} | label(True))
    assert Label.objects.last().source != Source.QUEUE
    assert api.get("/rates").json()["prevalence"] == before
    assert reviewer.get(address).context["suspects"].verdicts[0].call.key == "b4"
