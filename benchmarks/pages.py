"""How long the draw and each page take on Postgres, with many simulated turns.

It needs an empty, migrated database in DATABASE_URL, and a superuser. One day of calls goes
through the write path and SQL copies it to the other days. Run again, it only times the pages.
"""

import argparse
import os
import resource
import time
from datetime import date, timedelta
from functools import partial
from importlib import import_module
from random import Random
from statistics import median
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "misspoke.settings")
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402
from django.urls import reverse  # noqa: E402
from django.utils import timezone  # noqa: E402

from benchmarks.traffic import AGENT_TURNS_A_CALL, simulated_call  # noqa: E402
from detection_logs.keys import make_key  # noqa: E402
from detection_logs.models import Call, DailyCount, Source, Turn, Verdict, VerdictCount  # noqa: E402
from detection_logs.write_path import write, write_raw  # noqa: E402
from grounding.schema import LoneLabel  # noqa: E402
from misspoke.navigation import SECTIONS  # noqa: E402
from qa.models import Serving, Task  # noqa: E402
from qa.queue.draw import draw, draw_closed_days  # noqa: E402
from qa.rates.evidence import Evidence  # noqa: E402
from qa.rates.slices import Slice  # noqa: E402

DAYS, NEW_TURNS, REVIEWS = 60, 1_000_000, 2000
SEARCHES = [
    "words=costs",
    "words=bal",
    "words=bal+costs&flag=flagged",
    "words=%22$55%22",
    "words=unheard",
    "flag=unchecked",
    "flag=unflagged&label=hallucination",
    "metadata=language%3Dfr",
    "type=fabrication",
    "severity=1",
    "severity=0.95",
    "position=latest",
    "words=costs&label=none",
    "words=unheard&label=none",
]
ROUTES = [
    *("rates", "agents", "calls", "calls?agent=hotel", "labels", "turns"),
    *("turns?flagged=true", "turns?reviewed=true", "turns?hallucination=true"),
]
PAGES = [
    *(reverse(entry.page) for entries in SECTIONS.values() for entry in entries),
    "/admin/dashboard/overview/?agent=hotel",
    "/admin/dashboard/detector/?split=language",
    "/admin/detection_logs/call/?agent__id__exact=2",
    "/admin/calls/1/",
    *(f"/admin/dashboard/search/?{search}" for search in SEARCHES),
    *(f"/api/v1/{route}" for route in ROUTES),
]


def fill(turns: int) -> None:
    random, yesterday = Random(0), timezone.localdate() - timedelta(days=1)
    for start in range(0, turns // DAYS // AGENT_TURNS_A_CALL, 100):
        calls = [simulated_call(random, f"c{n}", yesterday) for n in range(start, start + 100)]
        write_raw(calls, sender="benchmark")
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")  # No checks of foreign keys.
        models = (Call, Turn, Verdict, DailyCount, VerdictCount)
        last = {model: model.objects.latest("pk").pk for model in models}
        for model in models:
            copy_days(cursor, model, last)
        cursor.execute("RESET session_replication_role")
        cursor.execute("VACUUM ANALYZE")


def copy_days(cursor: Any, model: Any, last: dict[Any, int]) -> None:
    shifted = {
        "id": f"id + n * {last[model]}",
        "call_id": f"call_id + n * {last[Call]}",
        "turn_id": f"turn_id + n * {last[Turn]}",
        "key": "key || '-' || n",
        "day": "day - n",
        "started_at": "started_at - n * interval '1 day'",
    }
    table, columns = model._meta.db_table, [field.column for field in model._meta.fields]
    values = ", ".join(shifted.get(column, f'"{column}"') for column in columns)
    names = ", ".join(f'"{column}"' for column in columns)
    for days_back in range(1, DAYS):
        cursor.execute(
            f"INSERT INTO {table} ({names}) SELECT {values} "
            f"FROM {table}, (SELECT {days_back} AS n) shift WHERE id <= {last[model]}"
        )
    cursor.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")


def review(turns: int) -> None:
    """The older days are drawn and reviewed first, so that the latest million turns are new."""
    first_new_day = timezone.localdate() - timedelta(days=round(DAYS * NEW_TURNS / turns))
    for drawing in (partial(draw_closed_days, first_new_day), partial(draw, REVIEWS)):
        started = time.perf_counter()
        drawn, seconds = drawing(), time.perf_counter() - started
        print(f"Draw over {drawn.turns:,} turns: {seconds:.1f} s, {peak_memory()}", flush=True)
        label_the_queue()
    draw(200)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def label_the_queue() -> None:
    random = Random(0)
    labels = [
        LoneLabel(
            call=task.turn.call.key,
            turn=task.turn.index,
            reviewer="simulated",
            hallucination=random.random() < (0.94 if task.turn.flagged else 0.01),
        )
        for task in Task.objects.select_related("turn__call")
    ]
    write(labels, source=Source.QUEUE)


def time_pages() -> None:
    import_module("misspoke.wsgi")  # As a web process begins.
    _, secret = make_key("benchmark", ["read"], by="benchmark")
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    client.force_login(
        User.objects.get_or_create(username="b", is_staff=True, is_superuser=True)[0]
    )
    for page in [*PAGES, "label and next turn"]:
        times = []
        for _ in range(6):
            served = Serving.objects.filter(reviewer="b").order_by("-at").first()
            label = {"serving": served and f"{served.pk} {served.look}", "answer": "clean"}
            started = time.perf_counter()
            reply = client.get(page) if "/" in page else client.post("/admin/review/", label)
            times.append(1000 * (time.perf_counter() - started))
            assert reply.status_code == 200, page
        print(f"{median(times[1:]):6.0f} ms  {page}", flush=True)


def peak_memory() -> str:
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_200_000)
    turns = parser.parse_args().turns
    if not Call.objects.exists():
        fill(turns)
    if not Task.objects.exists():
        review(turns)
    checked = Evidence.counts_of(Slice(until=date.max)).checked
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        print(f"{checked:,} checked turns, {cursor.fetchone()[0] / checked:.0f} bytes each")
    time_pages()
    print(f"This process, {peak_memory()}")


if __name__ == "__main__":
    main()
