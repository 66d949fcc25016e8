"""Checks that the kept counts equal a count of the rows."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from detection_logs.models import Cell, DailyCount, Turn, Verdict, VerdictCount
from qa.models import QueueCount, QueuedTurn


def assert_counts_equal_a_recount():
    def kept(model, *key):
        rows = model.objects.exclude(count=0).values_list(*key, *Cell._fields, "count")
        return {row[:-1]: row[-1] for row in rows}

    assert kept(DailyCount) == Counter(turn.cell for turn in Turn.objects.exclude(day=None))
    members = QueuedTurn.objects.select_related("turn")
    recounted = Counter((member.queue_id, member.band, *member.turn.cell) for member in members)
    assert kept(QueueCount, "queue_id", "band") == recounted
    verdicts = sum(VerdictCount.objects.values_list("count", flat=True))
    assert verdicts == Verdict.objects.exclude(turn=None).count()


def at_once(*works):
    """Run each in its own thread, on its own connection."""

    def run(work):
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(run, works))
