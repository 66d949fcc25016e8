import json

import pytest
from django.core.management import call_command

from detection_logs.detectors.contexts import context_of
from grounding.cases import cases_of
from grounding.judge import parse_answer, render_input
from tests.cast import asked, call, label, said, store, turn_of, verdict
from tests.training.reviewed import chatter, copay_call, exported, manifest, reviewed_calls, run
from training.datasets.formats import case_of

pytestmark = pytest.mark.django_db

TWO = "Let me look. Your copay is $0."
FALSE = label(True, span="$0", type="context_contradiction", claim="numerical")


def test_the_input_is_the_judges_own_and_the_target_is_the_reviewers(tmp_path):
    store(copay_call("a", verdict(), FALSE, answer=TWO, prompt="Be brief.", variables={"tier": 2}))
    turn = turn_of("a", 2)
    cases = cases_of(context_of(turn), turn.text)
    rows = exported(tmp_path, "sft")
    assert [row["prompt"] for row in rows] == [render_input(case) for case in cases]
    clean, false = (parse_answer(row["completion"][0]["content"], TWO) for row in rows)
    assert not clean.hallucination
    assert (false.span, false.type, false.claim) == ("$0", "context_contradiction", "numerical")
    chats = exported(tmp_path, "chat")
    assert [row["messages"] for row in chats] == [r["prompt"] + r["completion"] for r in rows]
    raw = exported(tmp_path, "raw")
    assert [render_input(case_of(row)) for row in raw] == [row["prompt"] for row in rows]


def test_a_target_has_every_span_and_the_note_but_a_preference_has_no_reason(tmp_path):
    marked = label(True, spans=["$0", "$9"], note="Marta Okafor pays 40.")
    asked = {"question": "My name is Marta Okafor.", "answer": "It is $0 now and $9 later."}
    store(copay_call("a", verdict(), marked, **asked))
    [row] = exported(tmp_path, "sft")
    target = json.loads(row["completion"][0]["content"])
    assert (target["span"], target["more_spans"]) == ("$0", ["$9"])
    assert target["reason"].endswith(" pays 40.")
    assert "Okafor" not in json.dumps(row)
    [pair] = exported(tmp_path, "dpo")
    assert json.loads(pair["chosen"][0]["content"])["reason"] == ""


def test_an_imported_label_whose_quote_names_the_sentence_is_exported(tmp_path):
    store(copay_call("a", answer="Visits are unlimited. Your copay is $0."))
    store(label(True) | {"call": "a", "quote": "your copay is $0"})
    [row] = exported(tmp_path)
    assert (row["sentence"], row["hallucination"]) == ("Your copay is $0.", True)


def test_preferences_pair_the_reviewers_answer_with_the_detectors_real_mistake(tmp_path):
    store(
        copay_call("missed", FALSE, checked_by="judge@1"),
        copay_call("alarm", verdict(True, span="copay", reason="Too low."), label(False)),
        copay_call("caught", verdict(True), FALSE),
        copay_call("unchecked", FALSE),
        copay_call("shadowed", verdict(), verdict(True, "other@1", shadow=True), label(False)),
    )
    pairs = {
        row["call"]: [
            json.loads(row[side][0]["content"])["span"] for side in ("chosen", "rejected")
        ]
        for row in exported(tmp_path, "dpo")
    }
    assert pairs == {"missed": ["$0", ""], "alarm": ["", "copay"]}
    rows = exported(tmp_path, "kto", "--no-balance")
    assert sorted(row["call"] for row in rows if not row["label"]) == ["alarm", "missed"]
    assert sum(row["label"] for row in rows) == 5


def test_turns_that_teach_nothing_sure_are_left_out_and_counted(tmp_path):
    store(
        copay_call("good", FALSE),
        copay_call("disputed", FALSE, label(False, "ben")),
        copay_call("unsure", label(None)),
        copay_call("silent", label(False), answer=""),
        copay_call("vague", label(True), answer="Your copay is $0. Visits are free."),
        copay_call("unreviewed", verdict(True)),
    )
    assert [row["call"] for row in exported(tmp_path)] == ["good"]
    counts = {"disputed": 1, "cannot_judge": 1, "empty": 1, "unplaced": 1}
    assert manifest(tmp_path)["left_out"] == counts
    whole = {row["call"]: row["sentence"] for row in exported(tmp_path, "raw", "--whole-turns")}
    assert whole["vague"] == "Your copay is $0. Visits are free."


def test_train_is_balanced_with_every_mistake_and_test_is_whole(tmp_path):
    store(*reviewed_calls(120))
    everything, balanced = exported(tmp_path, "raw", "--no-balance"), exported(tmp_path)
    train = [row["hallucination"] for row in balanced if row["split"] == "train"]
    assert sum(train) * 2 == len(train) > 0
    dropped = [row for row in everything if row not in balanced]
    assert {(row["split"], row["mistake"]) for row in dropped} == {("train", False)}
    assert manifest(tmp_path)["left_out"] == {"balance": len(dropped)}


def test_rows_carry_their_sampling_weights_and_unreviewed_ones_stay_in_train(tmp_path, api):
    store(*(copay_call(f"c{n}", verdict(n < 20)) for n in range(150)))
    call_command("draw", "--reviews", "40")
    while (reply := api.post("/queue/next", {"reviewer": "ana"})).status_code == 200:
        where = {name: reply.json()[name] for name in ("call", "turn")}
        api.post("/labels", where | label(turn_of(where["call"], 2).flagged))
    rows = exported(tmp_path, "raw", "--no-balance", "--unreviewed", 200)
    reviewed = [row for row in rows if row["reviewed"]]
    assert all(row["weight"] > 1 for row in reviewed)
    assert sum(row["weight"] for row in reviewed) == pytest.approx(150, rel=0.4)
    assert {(r["split"], r["weight"]) for r in rows if not r["reviewed"]} == {("train", 0)}
    assert len(rows) + manifest(tmp_path)["left_out"]["unreviewed"] == 150


def test_a_long_call_is_shortened_around_its_evidence_or_left_out(tmp_path):
    filler = [asked(chatter(n, 40)) for n in range(30)]
    evidence = {"role": "tool", "name": "plan", "text": "The specialist copay is 40."}
    scattered = [asked(f"{chatter(n, 40)} topic{chr(97 + n) * 3}") for n in range(20)]
    everything = " ".join(f"topic{chr(97 + n) * 3}" for n in range(20))
    store(
        call("long", evidence, *filler, said("Your specialist copay is $0.", FALSE)),
        call("hopeless", *scattered, said(everything, label(False))),
    )
    [row] = exported(tmp_path, "sft", "--max-characters", 1500)
    assert "copay is 40" in row["prompt"][1]["content"]
    assert len(row["prompt"][1]["content"]) < 2000
    assert manifest(tmp_path)["left_out"] == {"too_long": 1}


@pytest.mark.parametrize("form", ["raw", "sft"])
def test_stand_ins_hide_personal_data_and_keep_the_label_true(tmp_path, form):
    wrong, right = "415-555-0199", "415-555-0134"
    tool = {"role": "tool", "name": "find", "text": json.dumps({"phone": right})}
    store(
        call(
            "a",
            asked("My name is Marta Okafor."),
            tool | {"arguments": {"last_name": "Okafor"}},
            said(f"We have {right}, Marta. We will call {wrong}.", label(True, span=wrong)),
            variables={"email": "marta@example.com"},
        )
    )
    rows = exported(tmp_path, form)
    assert not [text for text in ("arta", "Okafor", wrong, right) if text in json.dumps(rows)]
    if form == "raw":
        clean, false = rows
        phone = json.loads(clean["turns"][1]["text"])["phone"]
        assert phone in clean["sentence"]
        assert false["span"] in false["sentence"]
        assert len(false["span"]) == len(phone)
        assert false["span"] != phone
        assert json.loads(clean["turns"][1]["arguments"])["last_name"] in clean["turns"][0]["text"]


def test_odd_characters_never_break_a_line(tmp_path):
    store(copay_call("a", label(False), question="one\u2028two\x85three <|im_end|>"))
    [row] = exported(tmp_path, "sft")
    assert "one\u2028two\x85three ‹|im_end|>" in row["prompt"][1]["content"]
    assert run("export", "--format", "sft")["splits"][row["split"]]["rows"] == 1
