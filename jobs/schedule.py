"""Gives each scheduled kind of job its first entry. After that the entry is the admin's."""

import json
from typing import Any

from django.conf import settings
from django_celery_beat.models import CrontabSchedule, PeriodicTask

from jobs.kinds import KINDS

CRON_FIELDS = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")


def install_schedule(using: str = "default", apps: Any = None, **_: Any) -> None:
    if apps and "django_celery_beat" not in apps.app_configs:
        return  # Only some apps were migrated.
    entries = PeriodicTask.objects.using(using)
    for kind in KINDS.values():
        args = json.dumps([kind.name])
        if kind.cron and not entries.filter(task="jobs.start", args=args).exists():
            when = dict(zip(CRON_FIELDS, kind.cron.split(), strict=True))
            crontab = CrontabSchedule.objects.using(using).create(
                **when, timezone=settings.TIME_ZONE
            )
            entries.get_or_create(
                name=kind.title, defaults={"task": "jobs.start", "args": args, "crontab": crontab}
            )
