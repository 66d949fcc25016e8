"""Gives each call its split, once and for good."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from backoffice.jobs.kinds import Progress
from detection_logs import sql
from detection_logs.models import Call, Turn
from training.datasets.likeness import assign, fingerprint
from training.models import DATASETS_LOCK, Placement

CALLS_PER_BATCH = 500


def place(calls: Mapping[int, str], progress: Progress) -> dict[int, str]:
    """The split of each of these calls, which are given as keys by id."""
    known = dict(Placement.objects.values_list("call", "split"))
    new = sorted(calls.keys() - known.keys(), key=calls.__getitem__)
    prints: dict[int, bytes] = {}
    for start in range(0, len(new), CALLS_PER_BATCH):
        progress(start, len(new), "Finding near-duplicates")
        prints |= _fingerprints(new[start : start + CALLS_PER_BATCH])
    return _store(calls, prints) if prints else known


def _fingerprints(call_ids: list[int]) -> dict[int, bytes]:
    turns = defaultdict(list)
    rows = Turn.objects.filter(call__in=call_ids).order_by("call", "index")
    for call_id, role, text in rows.values_list("call", "role", "text"):
        turns[call_id].append((role, text))
    calls = Call.objects.filter(pk__in=call_ids)
    conversations = dict(calls.values_list("pk", "metadata__conversation"))
    return {pk: fingerprint(turns[pk], str(conversations[pk] or "")) for pk in call_ids}


@transaction.atomic
def _store(keys: Mapping[int, str], prints: dict[int, bytes]) -> dict[int, str]:
    sql.lock(DATASETS_LOCK, [0])  # Another export may be placing these calls, or their likes.
    known = dict(Placement.objects.values_list("call", "split"))
    old = Placement.objects.exclude(fingerprint=b"").order_by("call")
    old_prints = {pk: bytes(each) for pk, each in old.values_list("call", "fingerprint")}
    new = [pk for pk in prints if pk not in known]
    splits = assign(
        [""] * len(old_prints) + [keys[pk] for pk in new],
        b"".join([*old_prints.values(), *(prints[pk] for pk in new)]),
        [known[pk] for pk in old_prints] + [""] * len(new),
    )
    placed = {pk: str(split) for pk, split in zip(new, splits[len(old_prints) :], strict=True)}
    now = timezone.now()
    rows = (
        Placement(call_id=pk, split=split, fingerprint=prints[pk], placed_at=now)
        for pk, split in placed.items()
    )
    Placement.objects.bulk_create(rows, CALLS_PER_BATCH)
    return known | placed
