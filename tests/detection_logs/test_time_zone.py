import json
import sqlite3
from datetime import date

import pytest
from celery.signals import task_prerun
from django.utils import timezone
from django_celery_beat.models import CrontabSchedule

from backoffice.jobs import tasks
from backoffice.jobs.runner import run_now
from backoffice.jobs.schedule import install_schedule
from detection_logs.models import DailyCount, Installation
from detection_logs.time_zone import settle_time_zone
from qa.queue.draw import draw
from tests.cast import call, said, store, verdict
from tests.ledger import assert_counts_equal_a_recount

WEST = "America/Los_Angeles"
EVENING = call("c1", said("Hi.", verdict()), started_at="2026-12-01T02:00:00Z")
ITS_DAY = date(2026, 11, 30)


@pytest.fixture(autouse=True)
def back_to_utc(settings):
    settings.TIME_ZONE = "UTC"  # The fixture undoes whatever is set from here on.


@pytest.mark.parametrize(
    ("started_at", "day"),
    [
        ("2026-11-01T06:59:59Z", date(2026, 10, 31)),
        ("2026-11-01T07:00:00Z", date(2026, 11, 1)),
        ("2026-11-02T07:59:59Z", date(2026, 11, 1)),  # The clocks went back: this day has 25 hours.
        ("2026-11-02T08:00:00Z", date(2026, 11, 2)),
        ("2026-11-01T23:30:00", date(2026, 11, 1)),
        ("2026-11-01", date(2026, 11, 1)),
    ],
)
def test_days_end_at_local_midnight_west_of_utc(api, started_at, day):
    settle_time_zone(WEST)
    store(call("c1", said("Hi.", verdict()), started_at=started_at))
    assert api.get("/rates", {"since": day, "until": day}).json()["turns"] == 1


def test_counts_are_rebuilt_when_the_zone_is_set_to_another(db):
    store(EVENING)
    draw(10)
    settle_time_zone(WEST)
    assert DailyCount.objects.get(count=1).day == ITS_DAY
    assert_counts_equal_a_recount()


def test_a_recount_that_was_cut_off_is_finished_by_the_next_command(db, monkeypatch):
    store(EVENING)
    with monkeypatch.context() as broken:
        broken.setattr("detection_logs.recount.rederive", lambda keys: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            settle_time_zone(WEST)
    settle_time_zone("")
    assert DailyCount.objects.get(count=1).day == ITS_DAY


def test_a_running_web_process_follows_a_change(api):
    Installation.objects.update_or_create(pk=1, defaults={"time_zone": WEST})
    api.post("/calls", EVENING)
    assert DailyCount.objects.get(count=1).day == ITS_DAY


def test_a_running_worker_follows_a_change_and_mends_what_was_under_way(transactional_db):
    store(EVENING)
    Installation.objects.update_or_create(pk=1, defaults={"time_zone": WEST})
    task_prerun.send(sender=tasks.run)
    assert timezone.get_default_timezone_name() == WEST
    run_now("tidy")
    assert DailyCount.objects.get(count=1).day == ITS_DAY


def test_the_schedule_moves_with_the_zone_except_where_another_was_chosen(db):
    install_schedule()
    chosen = CrontabSchedule.objects.create(timezone="Asia/Tokyo")
    settle_time_zone(WEST)
    assert {str(each.timezone) for each in CrontabSchedule.objects.exclude(pk=chosen.pk)} == {WEST}
    assert str(CrontabSchedule.objects.get(pk=chosen.pk).timezone) == "Asia/Tokyo"


def test_a_shell_without_the_variable_uses_the_stored_zone(service, tmp_path):
    service.env["MISSPOKE_TIME_ZONE"] = WEST
    service.run("migrate")
    del service.env["MISSPOKE_TIME_ZONE"]
    (calls := tmp_path / "calls.jsonl").write_text(json.dumps(EVENING))
    service.run("ingest", calls)
    rates = service.run("rates", "--since", ITS_DAY, "--until", ITS_DAY, "--json")
    assert json.loads(rates.stdout)["turns"] == 1
    database = sqlite3.connect(service.home / "misspoke.sqlite3")
    zones = database.execute("SELECT DISTINCT timezone FROM django_celery_beat_crontabschedule")
    assert zones.fetchall() == [(WEST,)]
