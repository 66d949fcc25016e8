import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from detection_logs.models import Installation
from qa.models import Task
from qa.queue.draw import draw
from qa.rates.report import measure
from qa.rates.slices import Slice
from tests.cast import asked, call, label, said, store, traffic, verdict

pytestmark = pytest.mark.django_db

MTRAG = {
    "prevalence": 74 / 477,
    "missed": 27 / 477,
    "false_negative_rate": 27 / 74,
    "false_positive_rate": 23 / 403,
    "precision": 47 / 70,
}


def run(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_mtrag_ingested_twice_gives_its_known_truth(shared_data):
    for _ in range(2):
        run("ingest", str(shared_data / "mtrag/calls.jsonl"))
    rates = json.loads(run("rates", "--json"))
    assert (rates["turns"], rates["unchecked"], rates["basis"]) == (477, 1743, "census")
    assert rates["as_reviewed"] == {"tp": 47, "fn": 27, "fp": 23, "tn": 380}
    for name, truth in MTRAG.items():
        assert rates[name] == pytest.approx({"estimate": truth, "low": truth, "high": truth})
    assert "False-negative rate      36.5%" in run("rates")


@pytest.mark.once
def test_150_of_mtrags_labels_through_the_queue_cover_its_truth(shared_data):
    calls = [json.loads(line) for line in (shared_data / "mtrag/calls.jsonl").open()]
    held_back = {
        (sent["id"], turn["index"]): labels[0]["hallucination"]
        for sent in calls
        for turn in sent["turns"]
        if (labels := turn.pop("labels", None))
    }
    for sent in calls:
        sent["turns"] = [turn for turn in sent["turns"] if "verdicts" in turn]
    store(*calls)
    repeats, covered = 40, dict.fromkeys(MTRAG, 0)
    for seed in range(repeats):
        with transaction.atomic():
            Installation.objects.update_or_create(pk=1, defaults={"seed": seed})
            assert draw(150).reviews == 150
            asked_for = Task.objects.values_list("turn__call__key", "turn__index")
            store(*(label(held_back[key, at], call=key, turn=at) for key, at in asked_for))
            rates = measure(Slice()).rates
            transaction.set_rollback(True)
        for name, truth in MTRAG.items():
            covered[name] += getattr(rates, name).low <= truth <= getattr(rates, name).high
    assert min(covered.values()) >= 0.95 * repeats


@pytest.mark.parametrize(
    ("calls", "advice"),
    [
        ([], "misspoke ingest"),
        ([call("c1", said())], "misspoke detect"),
        (traffic(3), "misspoke draw"),
    ],
)
def test_with_nothing_to_go_on_it_says_what_to_do(api, calls, advice):
    store(*calls)
    rates = api.get("/rates").json()
    assert (rates["basis"], rates["prevalence"]["estimate"]) == ("none", None)
    assert advice in " ".join(run("rates").split())


def test_only_flags_that_passed_count_as_heard(api):
    for outcome in ("blocked", "corrected", "passed", None):
        store(call(str(outcome), said("No.", verdict(True, outcome=outcome), label(True))))
    store(call("missed", said("No.", verdict(False), label(True))))
    assert api.get("/rates").json()["heard_uncorrected"]["estimate"] == pytest.approx(3 / 5)


@pytest.mark.parametrize(
    ("query", "turns"),
    [
        ({"agent": "hotel"}, 2),
        ({"detector": "judge@2"}, 4),
        ({"prompt": "v2"}, 2),
        ({"since": "2026-12-02"}, 4),
        ({"until": "2026-12-01"}, 3),
        ({"agent": "", "detector": "", "since": "", "until": ""}, 7),
    ],
)
def test_rates_can_be_sliced(api, query, turns):
    store(*traffic(1), *traffic(2, prefix="h", agent="hotel", prompt_version="v2"))
    store(*traffic(4, prefix="d", checked_by="judge@2", started_at="2026-12-02"))
    assert api.get("/rates", query).json()["turns"] == turns


def test_an_unknown_name_is_an_error_and_not_an_empty_answer(api):
    store(*traffic(1))
    assert api.get("/rates", {"agent": "nobody"}).status_code == 422
    assert api.get("/rates", {"since": "yesterday"}).status_code == 422
    with pytest.raises(CommandError, match="Did you mean benefits"):
        run("rates", "--agent", "benefit")


def test_a_shadow_is_measured_once_it_has_judged_every_sampled_turn(api):
    store(*traffic(400, flagged=40))
    draw(100)
    keys = list(Task.objects.values_list("turn__call__key", flat=True))
    false = {f"c{n}" for n in range(80)}
    store(*(label(key in false, call=key, turn=1) for key in keys))
    perfect = [verdict(key in false, "new@1", shadow=True, call=key, turn=1) for key in keys]
    store(*perfect[1:])
    assert api.get("/rates", {"detector": "new@1"}).json()["basis"] == "none"
    store(perfect[0])
    shadow, live = api.get("/rates", {"detector": "new@1"}).json(), api.get("/rates").json()
    assert shadow["false_negative_rate"]["estimate"] == shadow["false_positive_rate"]["low"] == 0
    assert 0 < shadow["false_negative_rate"]["high"] < live["false_negative_rate"]["estimate"]
    assert live["false_negative_rate"]["low"] < 0.5 < live["false_negative_rate"]["high"]
    assert shadow["prevalence"] == live["prevalence"]


def test_a_shadow_with_no_live_detector_is_measured_by_a_census(api):
    for key, flags in (("a", True), ("b", False)):
        store(call(key, asked(), said("No.", verdict(flags, shadow=True), label(True))))
    rates = api.get("/rates", {"detector": "judge@1"}).json()
    assert (rates["basis"], rates["flagged"], rates["recall"]["estimate"]) == ("census", 1, 0.5)


def test_a_displaced_detector_is_no_shadow_and_its_known_flags_are_counted(api, login):
    opinions = verdict(False, "another"), verdict(True, "theirs"), label(True)
    store(call("a", said("No.", *opinions)), call("b", said("Yes.", opinions[0])))
    rates = api.get("/rates", {"detector": "theirs"}).json()
    assert (rates["basis"], rates["flagged"], rates["as_reviewed"]["tp"]) == ("none", 1, 1)
    assert "shadow" not in str(rates["notes"])
    blocks = login("olu").get("/admin/dashboard/detector/").context["blocks"]
    [table] = [block for block in blocks if block.title == "Detectors side by side"]
    assert [row[1].text for row in table.rows] == ["Live", "Not live"]
