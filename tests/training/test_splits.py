import json
from collections import Counter, defaultdict

import pytest

from tests.cast import label, store
from tests.training.reviewed import chatter, copay_call, exported, manifest, reviewed_calls
from training.datasets.likeness import BRIDGE, assign, fingerprint


def splits_of(texts, given=()):
    prints = b"".join(fingerprint([("agent", text)]) for text in texts)
    blanks = [""] * (len(texts) - len(given))
    return assign([f"c{n}" for n in range(len(texts))], prints, [*given, *blanks])


def by_call(folder):
    return {row["call"]: row["split"] for row in exported(folder, "raw", "--no-balance")}


def test_near_duplicates_share_a_split_and_other_calls_fall_by_lot():
    texts = [chatter(n, 60) for n in range(500)]
    twins = [
        f"Well, {text.upper().replace(text.upper().split()[30], 'other', 1)}!" for text in texts
    ]
    splits = splits_of(texts + twins)
    assert splits[:500] == splits[500:]
    counts = Counter(splits[:500])
    assert 370 < counts["train"] < 430
    assert min(counts["validation"], counts["test"]) > 30


def test_a_new_call_between_two_splits_is_a_bridge_and_moves_neither():
    middle = chatter(0, 200)
    left, right = f"{chatter(1, 35)} {middle}", f"{middle} {chatter(2, 35)}"
    assert splits_of([left, right, middle], ["train", "test"]) == ["train", "test", BRIDGE]


@pytest.mark.django_db
def test_a_call_keeps_its_split_and_a_later_twin_joins_it(tmp_path):
    store(*reviewed_calls(60))
    first = by_call(tmp_path)
    store(*(copay_call(f"a{key}", label(), question=chatter(key)) for key in first))
    later = by_call(tmp_path)
    assert len(set(first.values())) == 3
    assert {key: later[key] for key in first} == first
    assert {key: later[f"a{key}"] for key in first if int(key[1:]) % 4 == 0} == {
        key: first[key] for key in first if int(key[1:]) % 4 == 0
    }


@pytest.mark.django_db
def test_a_bridge_is_left_out_and_counted(tmp_path):
    store(*(copay_call(f"c{n}", label(), metadata={"conversation": f"t{n}"}) for n in range(30)))
    one = {split: key for key, split in by_call(tmp_path).items()}
    talk = {"conversation": f"t{one['test'][1:]}"}
    store(copay_call("new", label(), question=chatter(one["train"]), metadata=talk))
    assert "new" not in by_call(tmp_path)
    assert manifest(tmp_path)["left_out"] == {"bridge": 1}


@pytest.mark.django_db
def test_no_conversation_of_mtrag_is_in_two_splits(tmp_path, shared_data):
    with (shared_data / "mtrag/calls.jsonl").open() as lines:
        calls = [json.loads(line) for line in lines][::4]
    store(*calls)
    found, splits = defaultdict(set), by_call(tmp_path)
    for call in calls:
        if call["id"] in splits:
            found[call["metadata"]["conversation"]].add(splits[call["id"]])
    assert len(found) > 10
    assert {len(each) for each in found.values()} == {1}
