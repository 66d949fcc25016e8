"""Ten times the input may take about ten times the work. Work is counted in calls and bytes."""

import cProfile
import json
import pstats
import random
import tracemalloc
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from detection_logs.detectors import contexts
from detection_logs.detectors.detect import detect, judgeable_turns
from detection_logs.detectors.histories import MAX_EARLIER_TURNS
from detection_logs.models import Label, Turn, Verdict
from grounding.facts.checker import FactChecker
from tests.cast import asked, call, label, said, store, verdict

pytestmark = pytest.mark.django_db

START = datetime(2026, 12, 1, 10, tzinfo=UTC)
EMPTY = "[" + ",".join(["{}"] * 255_000) + "]"
UNKNOWN = {f"{n:x}": 0 for n in range(30_000)}


def work(function):
    profile = cProfile.Profile()
    profile.runcall(function)
    return pstats.Stats(profile).total_calls


def with_empties(item):
    return json.dumps(item).replace('"EMPTY"', EMPTY)


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/calls", with_empties(call("c", said(verdicts="EMPTY"))), 422),
        ("/calls", with_empties(call("c", said(labels="EMPTY"))), 422),
        ("/calls", with_empties(call("c") | {"turns": "EMPTY"}), 422),
        ("/calls", json.dumps(call("c", said(**UNKNOWN))), 422),
        ("/labels", with_empties(label(call="c", turn=0, spans="EMPTY")), 422),
        ("/verdicts", json.dumps(UNKNOWN), 422),
        ("/verdicts", EMPTY, 413),
        ("/webhooks/retell", with_empties({"call_id": "c", "transcript_object": "EMPTY"}), 200),
        ("/traces", with_empties({"resourceSpans": "EMPTY", "more": "EMPTY"}), 413),
    ],
    ids=range(9),
)
def test_a_body_of_a_great_many_faults_costs_no_more_than_reading_it(api, path, body, status):
    api.post(path, {})  # What is loaded on first use is not the body's cost.
    tracemalloc.start()
    try:
        reply = api.post(path, body)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (reply.status_code, Turn.objects.count()) == (status, 0)
    assert len(reply.content) < 500
    assert peak < 40 * len(body)


def sentences(count, seed=0):
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlu", k=6)) for _ in range(300)]
    return [" ".join(chance.choices(words, k=10)) for _ in range(count)]


def misheard(text):
    return f"{text[:20]}x{text[21:]}"


def spoken(key, at, text):
    return verdict(call=key, text=text, said_at=str(START + timedelta(seconds=5 * at)))


@pytest.mark.parametrize(
    ("texts", "opinion", "timed"),
    [
        (sentences, spoken, False),
        (sentences, lambda key, at, text: spoken(key, at, misheard(text)), False),
        (lambda count: ["One moment."] * count, spoken, True),
        (
            lambda count: ["One moment, please, sir."] * count,
            lambda k, at, t: spoken(k, at, misheard(t)),
            True,
        ),
        (sentences, lambda key, at, text: label(call=key, quote=misheard(text)), False),
    ],
    ids=["exact", "misheard", "repeated", "repeated and misheard", "quoted"],
)
def test_placing_by_words_grows_with_the_call(texts, opinion, timed):
    def placed(count):
        key, spoken = f"c{count}", list(enumerate(texts(count)))
        store(call(key, *(said(t, offset_ms=5000 * at if timed else None) for at, t in spoken)))
        opinions = [opinion(key, at, text) for at, text in spoken]
        done = work(lambda: store(*opinions))
        rows = (Label if "quote" in opinions[0] else Verdict).objects.filter(call__key=key)
        assert [row.turn_index for row in rows.order_by("pk")] == list(range(count))
        return done

    small = placed(40)
    assert placed(400) < 13 * small


def test_a_quote_that_fits_two_turns_of_a_long_call_is_still_refused(api):
    store(call("c", *map(said, ["Just one moment.", *sentences(100), "Sure, one moment."])))
    assert api.post("/labels", label(call="c", quote="one moment")).status_code == 422


def test_a_turns_revisions_are_limited(api):
    reply = api.post("/labels", [label(call="c", turn=0, note=str(n)) for n in range(201)]).json()
    assert (reply["stored"], "at most 200" in reply["errors"][0]["message"]) == (200, True)


def orders(key, count):
    turns = []
    for n in range(count // 3):
        found = {"role": "tool", "name": "order", "text": json.dumps({"price": n % 50 + 1})}
        turns += [asked("And the next?"), found, said(f"The price is ${n % 50 + 1}.")]
    return call(key, *turns, prompt="You sell things.")


def test_detect_reads_a_long_call_once_and_gives_each_turn_a_bounded_part():
    store(orders("c", 900))
    checker = FactChecker()
    with (
        patch.object(checker, "judge", wraps=checker.judge) as judge,
        patch.object(contexts, "_as_sent", wraps=contexts._as_sent) as read,
    ):
        result = detect(checker, judgeable_turns(), shadow=False)
    assert (result.judged, result.flagged, read.call_count) == (300, 0, 900)
    given = [len(case.context.turns) for each in judge.call_args_list for case in each.args[0]]
    assert max(given) <= 200


@pytest.mark.parametrize("words", ["$73.50", "seventy-three dollars and fifty cents"])
def test_a_turn_of_a_long_call_is_given_the_distant_evidence_for_it(words):
    long = orders("c", 900)
    long["turns"][100] = {"role": "tool", "name": "fees", "text": '{"late_fee": 73.5}'}
    long["turns"].append(said(f"The late fee is {words}."))
    store(long)
    given = [turn.index for turn in contexts.context_of(Turn.objects.get(index=900)).turns]
    assert {0, 100, 899} <= {*given}
    assert len(given) <= MAX_EARLIER_TURNS
