import csv
import io
import json
import logging
import re
from pathlib import Path
from random import Random

import pytest
from django.apps import apps
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection, models

from detection_logs.call_json import calls_as_json
from detection_logs.detectors.models import LlmReply
from detection_logs.importers.models import Payload
from detection_logs.models import Call, MaskPattern, Prompt, Refusal, Turn, Verdict
from detection_logs.write_path import write_raw
from grounding import schema
from guard.masks import Masks
from tests.cast import asked, call, label, said, store, turn_of, verdict
from tests.importers import payloads
from tests.ledger import assert_counts_equal_a_recount
from tests.privacy.search import places_with
from tests.privacy.speech import CLOSING, card_call, has_a_run
from training.models import Dataset

SHARED = Path(__file__).resolve().parents[3] / "shared/cases/masking.jsonl"
ASK = said("What's the card number?")


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=out)
    return out.getvalue()


def refused_by(*arguments):
    out = io.StringIO()
    with pytest.raises(CommandError):
        call_command("ingest", *map(str, arguments), stdout=out, stderr=out)
    return out.getvalue()


def texts_of(key):
    return list(Turn.objects.filter(call__key=key).order_by("index").values_list("text", flat=True))


@pytest.mark.skipif(not SHARED.exists(), reason="The shared cases are not here.")
def test_the_shared_cases(db):
    for case in map(json.loads, SHARED.read_text().splitlines()):
        store(case["call"])
        stored = "\n".join(texts_of(case["call"]["id"]))
        assert [text for text in case["hidden"] if text in stored] == []
        assert [text for text in case["kept"] if text not in stored] == []


def pieces_of(key, turns, stretches):
    """One turn at a time, with verdicts and labels that copy the words in every field."""
    heard, items = f"The caller said {' '.join(stretches[:2])}.", []
    for index, turn in enumerate(turns):
        text, where = turn["text"], {"call": key, "turn": index}
        sent = turn | {"index": index}
        if text.startswith("I have"):
            span = text.removeprefix("I have ").rstrip(".")
            sent["heard"] = text[:-1]
            items.append(verdict(True, text=text, span=span, reason=heard, **where))
            items.append(label(True, spans=[span], note=heard, correction=text, **where))
            items.append(verdict(True, "by-text@1", call=key, text=f"{text} Is that right?"))
        elif text == CLOSING:
            items.append(verdict(False, reason=heard, **where))
            items.append(label(False, note=heard, **where))
        items.append(call(key, sent))
    return items


def words_in_the_database():
    for model in apps.get_models():
        for field in model._meta.fields:
            if isinstance(field, models.TextField | models.JSONField):
                yield from model._base_manager.values_list(field.name, flat=True)


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_no_run_of_a_cards_digits_is_kept_anywhere(transactional_db, api, tmp_path, caplog, seed):
    """Whole or in pieces, in any order, sent again, in conflict, refused and unreadable."""
    caplog.set_level(logging.DEBUG)
    random, spoken, broken = Random(seed), [], []
    for number in range(25):
        key, (turns, stretches) = f"c{number}", card_call(100 * seed + number)
        items = pieces_of(key, turns, stretches)
        if number % 5 == 0:
            items.insert(0, call(key, *turns))
        elif number % 5 > 1:
            random.shuffle(items)
        for item in items:
            store(item)
        assert store(*items, call(key, *turns)).stored == 0
        stored = calls_as_json([Call.objects.get(key=key)])[0]
        assert store(stored).stored == 0
        assert CLOSING in texts_of(key)
        for turn in stored["turns"]:
            assert not has_a_run(json.dumps(_words(turn), ensure_ascii=False)), turns

        spoken += stretches
        piece = " ".join(stretches[-2:])
        broken.append(call(key, asked(piece, index=40), started_at="last week"))
        assert write_raw([call(key, asked(f"No, {piece}", index=1))], sender="test").errors
        payload = payloads.retell(f"r{number}", said=piece)
        del payload["call"]["start_timestamp"]
        api.post("/webhooks/retell", payload)

    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, broken)))
    with (tmp_path / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [
            (c["id"], "benefits", "last week", 40, "caller", c["turns"][0]["text"]) for c in broken
        ]
        csv.writer(file).writerows([("call", "agent", "started_at", "turn", "role", "text"), *rows])
    printed = refused_by(tmp_path / "calls.jsonl", tmp_path / "rows.csv")
    run("export", "--format=sft", f"--out={tmp_path / 'out'}")
    refused, exported = sorted(tmp_path.glob("*.refused.*")), sorted(tmp_path.glob("out/*.jsonl"))
    assert [path.stat().st_mode & 0o777 for path in refused] == [0o600, 0o600]
    assert Payload.objects.count() == Refusal.objects.filter(sender="test").count() == 25
    assert any("K7Q2LP" in path.read_text() for path in exported)

    kept = [printed, caplog.text, run("dump"), *(path.read_text() for path in refused + exported)]
    kept += [json.dumps(value, ensure_ascii=False) for value in words_in_the_database()]
    everything = "\n".join(kept)
    for stretch in (each for each in spoken if len(each) > 3 and has_a_run(each)):
        assert not re.search(rf"(?<![\w.:-]){re.escape(stretch)}(?![\w:-]|\.\d)", everything)
    if connection.vendor == "sqlite":
        pages = b"".join(path.read_bytes() for path in settings.HOME.glob("*.sqlite3*"))
        assert b"K7Q2LP" in pages
        assert [each for each in spoken if len(each) > 14 and each.encode() in pages] == []
    assert_counts_equal_a_recount()


def _words(turn):
    opinions = [*turn.get("verdicts", ()), *turn.get("labels", ())]
    names = ("text", "heard", "span", "reason", "note", "correction")
    spans = [span["text"] for opinion in opinions for span in opinion.get("spans", ())]
    return [each.get(name, "") for each in (turn, *opinions) for name in names] + spans


def test_a_piece_that_is_masked_later_takes_its_copies_with_it(transactional_db):
    early = call("c1", asked("4012 8888", index=1), said("I have 4012 8888.", verdict(), index=2))
    store(early, label(True, call="c1", quote="I have 4012 8888", span="4012"))
    LlmReply.objects.create(key="k", call=Call.objects.get(), text="It says 4012 8888.")
    run("export", "--format=raw")
    assert len(places_with("4012 8888")) >= 4

    store(call("c1", ASK))
    assert places_with("4012 8888") == set()
    assert Dataset.objects.get().withdrawn_at
    assert store(early, label(True, call="c1", quote="I have 4012 8888", span="4012")).stored == 0
    assert write_raw([call("c1", asked("4012 88889", index=1))], sender="test").errors


def test_a_label_finds_a_masked_turn_by_the_words_as_they_were_said(db):
    store(call("c1", ASK, asked("4012 8888"), said("I have 4012 8888, and it costs $40.")))
    store(label(True, call="c1", quote="I have 4012 8888"))
    assert turn_of("c1", 2).labels.get().quote == "I have *********"


def test_a_reviewer_keeps_the_figures_that_are_no_secret(db):
    words = {"span": "1310", "correction": "It is 1290, or $1,250 on flight 2231."}
    fare = {"role": "tool", "text": '{"fare": 1290}'}
    store(
        call("c1", ASK, asked("4012 8888"), fare, said("The fare is 1310.", verdict(True, **words)))
    )
    assert Verdict.objects.values("span", "correction").get() == words


def test_arguments_and_variables_are_masked_where_they_repeat_the_caller(db):
    tool = {"role": "tool", "name": "verify", "arguments": {"m": 219099999, "n": 2}, "text": "OK"}
    sent = call("c1", said("Your SSN?"), asked("219099999"), tool, variables={"id": "219099999"})
    store(sent)
    assert places_with("219099999") == set()
    assert turn_of("c1", 2).arguments == {"m": "*" * 9, "n": 2}
    assert store(sent).unchanged == 1


def test_stars_that_are_sent_cannot_overwrite_what_is_stored(db):
    store(call("c1", said("Your copay is $40.")))
    store(call("c1", said("Your copay is $**."), asked()))
    assert texts_of("c1")[0] == "Your copay is $40."


def test_a_refused_row_keeps_the_answer_to_a_harmless_question(db, tmp_path):
    (tmp_path / "a.refused.csv").touch(mode=0o644)
    rows = ["agent,Your zip code?", "caller,94107", "agent,Card number?", "caller,4012 8888"]
    rows += ["agent,Mm-hm.", "caller,8888,1881"]
    (tmp_path / "a.csv").write_text(
        "started_at,call,role,text\n" + "".join(f"soon,1042,{row}\n" for row in rows)
    )
    refused_by(tmp_path / "a.csv", "--agent=a")
    path = tmp_path / "a.refused.csv"
    assert path.stat().st_mode & 0o777 == 0o600
    assert re.findall(r'"(\d{4,})"', path.read_text()) == [*["1042"] * 2, "94107", *["1042"] * 4]


def test_the_guard_masks_a_number_across_turns_before_the_disk():
    masks, turns = Masks(), [ASK, asked("4012 8888"), said("Mm-hm."), asked("8888 1881")]
    pieces = [call("c1", turn | {"index": index}) for index, turn in enumerate(turns)]
    bodies = [masks.body_of(schema.Call.model_validate(piece)) for piece in pieces]
    assert [json.loads(body)["turns"][0]["text"] for body in bodies[1::2]] == ["*" * 9] * 2


def test_stored_calls_are_masked_again_on_command(transactional_db, api):
    flag = verdict(True, text="Member M-17.", span="M-17")
    sent = call("c1", ASK, asked("4012 8888"), said("Member M-17.", flag), prompt="Greet M-17.")
    store(sent | {"variables": {"m": "M-17"}}, call("c2", said()))
    api.post("/webhooks/vapi", '{"note": "M-17"')
    Turn.objects.filter(index=1).update(text="4012 8888")  # As an earlier release stored it.
    MaskPattern.objects.create(name="members", pattern=r"M-\d+")
    counts = {"calls": 2, "changed": 1, "others_changed": 2}

    assert json.loads(run("mask", "--dry-run", "--json")) == counts
    assert texts_of("c1")[1] == "4012 8888"
    assert json.loads(run("mask", "--json")) == counts
    assert places_with("M-17") == places_with("4012 8888") == set()
    assert "Masked more of 0 of 2 calls, and of 0" in run("mask")
    assert store(sent).unchanged == 1
    assert Prompt.objects.filter(call__key="c1").get().text == "Greet ****."
    assert_counts_equal_a_recount()
