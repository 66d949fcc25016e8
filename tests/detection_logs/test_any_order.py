import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from random import Random
from threading import Barrier, BrokenBarrierError

import pytest
from django.core.management import call_command
from django.db import transaction

from detection_logs.call_json import calls_as_json
from detection_logs.models import Agent, Call, Detector, Turn, Verdict
from detection_logs.recount import set_default_detector
from detection_logs.write_path import group_commit, write_raw
from detection_logs.write_path.group_commit import GroupCommit
from qa.queue.draw import draw
from tests.cast import asked, call, label, said, store, turn_of, verdict
from tests.ledger import assert_counts_equal_a_recount, at_once
from tests.service import wait_for


def pieces(seed, calls=6):
    """Calls cut into single turns, verdicts and labels."""
    random, items = Random(seed), []
    for number in range(calls):
        key, agent = f"c{number}", f"agent{number % 2}"
        items.append(call(key, agent=agent, prompt=f"P{number % 3}", metadata={"n": number}))
        if number % 3 == 0:
            items.append(call(key, agent=agent, checked_by="b@1"))
        for index in range(3):
            items.append(call(key, said(f"Turn {index}.", index=index), agent=agent))
            where = {"call": key, "turn": index}
            for detector in random.sample(["a@1", "b@1", "c@1"], random.randrange(3)):
                for chunk in range(2):
                    items.append(verdict(random.random() < 0.3, detector, chunk=chunk, **where))
            if random.random() < 0.4:
                items.append(label(random.random() < 0.5, **where))
    return items


def everything():
    states = Turn.objects.values_list("call__key", "index", "detector__name", "state")
    return calls_as_json(list(Call.objects.order_by("key"))), set(states)


def if_stored(items):
    with transaction.atomic():
        store(*items)
        result = everything()
        transaction.set_rollback(True)
    return result


@pytest.mark.parametrize("seed", range(5))
def test_any_order_and_any_repetition_store_the_same(db, seed):
    items = pieces(seed)
    expected = if_stored(items)
    random = Random(seed)
    shuffled = random.sample(items * 2, 2 * len(items))
    while shuffled:
        size = random.choice([1, 1, 5, 20])
        store(*shuffled[:size])
        del shuffled[:size]
    assert everything() == expected
    assert_counts_equal_a_recount()


def test_concurrent_senders_with_overlapping_batches_store_each_item_once(transactional_db):
    items = pieces(1, calls=10)
    expected = if_stored(items)

    def send(seed):
        mine = Random(seed).sample(items, len(items))
        for start in range(0, len(mine), 12):
            store(*mine[start : start + 12])

    at_once(*(partial(send, seed) for seed in range(4)), lambda: [draw(20) for _ in range(8)])
    assert everything() == expected
    assert_counts_equal_a_recount()


def test_live_verdicts_that_share_a_commit_each_get_their_own_answer(transactional_db):
    store(call("c1", asked(), said("Hi.", verdict(chunk=0))))

    def send(sender):
        for chunk in range(10 * sender + 1, 10 * sender + 11):
            new, known = (verdict(call="c1", turn=1, chunk=n) for n in (chunk, 0))
            items = [*[known] * sender, verdict(call="c1", turn=0), new]
            report = write_raw(items, sender="test")
            assert (report.stored, report.unchanged) == (1, sender)
            assert [error.item for error in report.errors] == [sender]
            assert Verdict.objects.filter(chunk=chunk).exists()

    at_once(*(partial(send, sender) for sender in range(6)))
    assert Verdict.objects.count() == 61
    assert_counts_equal_a_recount()


def test_a_failed_commit_fails_all_who_shared_it_and_no_others():
    def refuse_zero(numbers):
        time.sleep(0.01)
        if 0 in numbers:
            spoiled.extend(numbers)
            raise OSError
        return numbers

    def send(number):
        try:
            assert commit.submit([number]) == [number]
        except OSError:
            failed.append(number)

    commit, spoiled, failed = GroupCommit(refuse_zero), [], []
    at_once(*(partial(send, number) for number in range(8, -8, -1)))
    assert sorted(failed) == sorted(spoiled) != []
    assert commit.submit([1]) == [1]


def test_writers_wait_for_company_only_after_a_crowd_and_until_there_are_enough(monkeypatch):
    def note(numbers):
        groups.append(len(numbers))
        if len(groups) == 2:  # Another writer comes meanwhile.
            pool.submit(commit.submit, [1])
            wait_for(lambda: commit._waiting)
        return numbers

    monkeypatch.setattr(group_commit, "PACE_SECONDS", 60)
    commit, groups = GroupCommit(note), []
    with ThreadPoolExecutor(group_commit.ENOUGH) as pool:
        commit.submit([1])
        commit.submit([1])
        for _ in range(group_commit.ENOUGH - 1):
            time.sleep(0.05)
            pool.submit(commit.submit, [1])
    assert groups == [1, 1, group_commit.ENOUGH]


@pytest.mark.parametrize("is_live", [False, True])
def test_large_writes_take_turns_only_while_small_ones_arrive(monkeypatch, is_live):
    monkeypatch.setattr(group_commit, "LATELY_SECONDS", 10**6)
    commit, both, met = GroupCommit(list), Barrier(2), []
    if is_live:
        commit.submit([1])

    def large():
        with commit.giving_way(), suppress(BrokenBarrierError):
            met.append(both.wait(0.3 if is_live else 30))

    at_once(large, large)
    assert len(met) == (0 if is_live else 2)


def test_what_dump_writes_ingest_reads_back_to_the_same_calls(db, tmp_path):
    def dump():
        call_command("dump", stdout=(out := io.StringIO()))
        return sorted(out.getvalue().splitlines())

    with transaction.atomic():
        store(*pieces(2), *(label(answer, "cy", call="c0", turn=0) for answer in (True, None)))
        dumped = dump()
        assert store(*map(json.loads, dumped)).stored == 0
        transaction.set_rollback(True)
    (path := tmp_path / "calls.jsonl").write_text("\n".join(dumped))
    call_command("ingest", str(path), stdout=io.StringIO())
    assert dump() == dumped


def test_the_default_detector_of_the_calls_time_is_live(db):
    both = asked(), said("Hi.", verdict(False, "a@1"), verdict(True, "b@1"))
    store(call("old", *both), call("new", *both, started_at="2026-12-09T10:00Z"))
    since = datetime(2026, 12, 5, tzinfo=UTC)
    set_default_detector(Agent.objects.get(), Detector.objects.get(name="b@1"), since)
    assert [turn_of(key).detector.name for key in ("old", "new")] == ["a@1", "b@1"]
    assert_counts_equal_a_recount()
