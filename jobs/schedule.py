"""Gives each scheduled kind of job its first entry. After that the entry is the admin's."""

import json

from django.conf import settings
from django_celery_beat.models import CrontabSchedule, PeriodicTask

from jobs.kinds import KINDS

CRON_FIELDS = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")


def install_schedule() -> None:
    installed = set(PeriodicTask.objects.filter(task="jobs.start").values_list("args", flat=True))
    for kind in KINDS.values():
        args = json.dumps([kind.name])
        if kind.cron and args not in installed:
            when = dict(zip(CRON_FIELDS, kind.cron.split(), strict=True))
            crontab = CrontabSchedule.objects.create(**when, timezone=settings.TIME_ZONE)
            PeriodicTask.objects.get_or_create(
                name=kind.title, defaults={"task": "jobs.start", "args": args, "crontab": crontab}
            )


def move_schedule(former: str, zone: str) -> None:
    """Times that were in the `former` zone keep their place on the clock in the new one."""
    for crontab in CrontabSchedule.objects.filter(timezone=former):
        crontab.timezone = zone
        crontab.save()  # Its signal tells a running beat, which an update would not.
