import json
from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from backoffice.jobs.runner import run_now
from benchmarks.planted_causes import TUNING, planted
from detection_logs.models import Turn
from detection_logs.privacy.erasure import remove_text
from grounding.models.embeddings import load_embedder
from instructions import decisions, patterns, trend
from instructions.groups import clusters
from instructions.groups.mistakes import Mistake
from instructions.groups.titles import title_of
from instructions.models import Pattern, Rewrite
from instructions.pattern_json import blamed_lines
from tests.cast import label, store, verdict
from tests.instructions.hotel import (
    CHECK_OUT,
    PROMPT,
    REFUND,
    SHUTTLE,
    clean,
    exchange,
    slips,
    suggest,
)

pytestmark = pytest.mark.django_db


def test_suggest_with_no_llm_lists_every_member_and_a_plain_draft(capsys):
    slips("s", 4, correction="We have no shuttle.")
    slips("u", 2)
    store(
        exchange("odd", "Who built it?", "A famous Danish architect did.", verdict(True)),
        exchange("cleared", "Is there a shuttle?", "The shuttle is $9.", verdict(True), label()),
        exchange("missed", "Is there a shuttle?", "The shuttle is $7.", verdict(), label(True)),
    )
    call_command("suggest", "--json")
    printed = json.loads(capsys.readouterr().out)
    [pattern] = printed["patterns"]
    members = {turn["call"] for turn in pattern["turns"]}
    assert members == {"s0", "s1", "s2", "s3", "u0", "u1", "missed"}
    assert (pattern["count"], pattern["confirmed"], pattern["unreviewed"]) == (7, 5, 2)
    assert "shuttle" in pattern["title"]
    assert pattern["rewrite"] == "We have no shuttle."
    assert (pattern["effect"], pattern["blame"]["kind"]) == ("not replayed", "silent")
    assert pattern["diff"].startswith("--- v7\n")
    assert "No LLM is configured" in printed["left_out"][0]


def test_an_unknown_agent_is_named():
    clean("c", 1)
    with pytest.raises(CommandError, match="Did you mean hotel"):
        call_command("suggest", "--agent", "hotle")


def test_with_no_embedding_model_shared_words_still_group(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("MISSPOKE_EMBEDDING_MODEL", str(tmp_path))
    slips("s", 4)
    call_command("suggest")
    printed = capsys.readouterr()
    assert "4 unreviewed" in printed.out
    assert "Only shared words were compared" in printed.err


def test_what_callers_heard_ranks_first_and_a_broken_line_is_blamed():
    slips("s", 8, outcome="blocked")
    slips("r", 4, REFUND)
    refund, shuttle = suggest()
    assert (refund.heard, shuttle.heard, shuttle.count) == (4, 0, 8)
    [(start, end)] = refund.blamed_lines
    assert refund.prompt.text[start:end] == "Never offer a refund."


def test_a_pattern_keeps_its_identity_and_loses_cleared_turns():
    slips("s", 4)
    [first] = suggest()
    slips("t", 6)
    store({"call": "s0", "turn": 1, **label(False)})
    [second] = suggest()
    assert (second.pk, second.title, second.count) == (first.pk, first.title, 9)
    store(*({"call": f"{x}{n}", "turn": 1, **label(False)} for x in "st" for n in range(4)))
    assert suggest() == []


def test_a_merge_and_a_dismissal_outlast_new_calls():
    slips("s", 5)
    slips("r", 3, REFUND)
    merged = patterns.merge(suggest(), "lee")
    patterns.dismiss([merged], "lee")
    slips("q", 10, REFUND)
    [pattern] = suggest()
    assert (pattern.pk, pattern.state, pattern.count) == (merged.pk, "dismissed", 18)


def test_in_a_census_the_frequency_is_the_true_one():
    slips("s", 4, correction="")
    clean("c", 12)
    store(*({"call": f"c{n}", "turn": 1, **label(False)} for n in range(12)))
    assert suggest()[0].frequency == {"estimate": 0.25, "low": 0.25, "high": 0.25}


def test_the_frequency_is_never_below_the_cases_that_were_confirmed(api):
    clean("c", 200)
    slips("s", 200)
    run_now("draw", reviews=40)
    while (served := api.post("/queue/next", {"reviewer": "ben"})).status_code == 200:
        api.post("/labels", {"call": served.json()["call"], "turn": 1, **label(False, "ben")})
    unseen = Turn.objects.filter(call__key__startswith="s", index=1, final_label=None)[:100]
    store(*({"call": turn.call.key, "turn": 1, **label(True)} for turn in unseen))
    frequency = suggest()[0].frequency
    assert 0.25 <= frequency["low"] <= frequency["estimate"] <= frequency["high"]


def test_a_team_with_no_detector_gets_a_frequency():
    question, answer, span = SHUTTLE[0]
    store(*(exchange(f"s{n}", question, answer, label(True, span=span)) for n in range(3)))
    store(*(exchange(f"c{n}", *CHECK_OUT, label(False)) for n in range(9)))
    [pattern] = suggest()
    assert pattern.frequency["estimate"] == 0.25


def test_erasing_a_call_removes_the_title_and_draft_made_from_it():
    slips("s", 5, correction="We have no shuttle.")
    [pattern] = suggest()
    remove_text([pattern.quoted_call.key], expired=False)
    assert "shuttle" not in Pattern.objects.get().title
    assert not Rewrite.objects.exists()
    [again] = suggest()
    assert (again.pk, again.count) == (pattern.pk, 4)
    assert "shuttle" in again.title
    assert again.rewrite


def test_a_draft_keeps_out_what_is_one_callers_own():
    for number, name in enumerate(["Ramirez", "Okafor", "Lindqvist"]):
        slips(
            name, 1, correction=f"Your ride is ${20 + number}, Ms {name}. Call 415-555-013{number}."
        )
    words = suggest()[0].rewrite.words
    assert not any(map(str.isdigit, words))
    assert "Ms" not in words


def test_blocks_find_the_same_causes_as_one_pass(shared_data, monkeypatch):
    monkeypatch.setattr("instructions.groups.vectors.MAX_EMBEDDED_CHARACTERS", 0)
    monkeypatch.setattr(clusters, "BLOCK", 150)
    rows = planted(TUNING, 400, shared_data)
    sizes, recovered = Counter(cause for cause, _ in rows), set()
    for group in clusters.group([mistake for _, mistake in rows], load_embedder()):
        cause, count = Counter(rows[m.turn_id][0] for m in group).most_common(1)[0]
        if cause >= 0 and count >= max(0.9 * len(group), sizes[cause] / 2):
            recovered.add(cause)
    assert len(recovered) >= 10


@pytest.mark.parametrize(("text", "groups"), [("The pool is heated.", [500]), ("", [])])
def test_a_flood_of_equal_turns_is_one_group_and_empty_ones_are_none(text, groups, monkeypatch):
    monkeypatch.setattr(clusters, "BLOCK", 100)
    found = clusters.group([Mistake(n, n, "", text) for n in range(500)], None)
    assert list(map(len, found)) == groups


@pytest.mark.parametrize(
    ("sentence", "title"),
    [
        ("Call 800-366-4484 about the scam.", "Invents: “Call … about the scam”"),
        ("800-366-4484.", "Invents: scam"),
    ],
)
def test_a_title_never_quotes_only_what_was_elided(sentence, title):
    fields = {"span": "800-366-4484", "type": "fabrication"}
    mistakes = [Mistake(n, n, "Is it a scam?", sentence, **fields) for n in range(3)]
    assert title_of(mistakes).text == title


@pytest.mark.parametrize(
    ("later", "blamed"),
    [(f"{PROMPT}\nSound upbeat at all times.", ["Sound upbeat at all times."]), (PROMPT[:-22], [])],
    ids=["a line added", "a line removed"],
)
def test_a_pattern_that_surged_with_a_version_says_so(login, later, blamed):
    clean("c", 99)
    slips("old", 1)
    slips("new", 10, version="v8", prompt=later, day=2)
    clean("d", 10, version="v8", prompt=later, day=2)
    [pattern] = suggest()
    assert pattern.blame == ("unknown" if blamed else "silent")
    assert [line["text"] for line in blamed_lines(pattern)] == blamed
    page = login("admin").get(pattern.get_absolute_url()).text
    assert "from 1.0% of checked turns under v7 to 50.0% under v8" in page
    heard = login("admin").get(pattern.get_absolute_url(), {"turns": "heard"})
    assert heard.context["turns"].paginator.count == pattern.heard == 11


def test_a_line_that_waits_to_be_shipped_is_not_suspected_of_a_surge():
    later = f"{PROMPT}\nSound upbeat at all times."
    clean("c", 99)
    slips("new", 10, version="v8", prompt=later, day=2)
    slips("r", 3, REFUND, version="v8", prompt=later, day=2)
    shuttle, refund = suggest()
    decisions.accept(
        decisions.edit(refund, refund.prompt, f"{later}\nBe brief today.", "lee"), "lee"
    )
    suggest()
    shuttle.refresh_from_db()
    assert [line["text"] for line in blamed_lines(shuttle)] == ["Sound upbeat at all times."]


def test_a_later_version_is_not_taken_for_the_one_before():
    slips("old", 10)
    clean("c", 99, version="v8", day=2)
    [pattern] = suggest()
    assert trend.surge(pattern, pattern.agent.prompts.get(version="v7")) is None
