"""The schedule: an entry for each kind of job that has a `cron`. Once made, it is the admin's."""

import json
from collections.abc import Mapping
from typing import Any

from celery.schedules import ParseException, crontab
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django_celery_beat.models import CrontabSchedule, PeriodicTask
from pydantic import BaseModel

from backoffice import audit
from backoffice.jobs.kinds import KINDS, JobError, JobKind, kind_named

TASK = "jobs.start"
CRON_FIELDS = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")


def entries() -> QuerySet[PeriodicTask]:
    return PeriodicTask.objects.filter(task=TASK, args__in=map(_args, KINDS.values()))


def install_schedule() -> None:
    installed = set(entries().values_list("args", flat=True))
    for kind in KINDS.values():
        if kind.cron and _args(kind) not in installed:
            when = _crontab(read_cron(kind.cron), settings.TIME_ZONE)
            first = {"task": TASK, "args": _args(kind), "crontab": when}
            PeriodicTask.objects.get_or_create(name=kind.title, defaults=first)


@transaction.atomic
def change_entry(
    entry: PeriodicTask, enabled: bool, when: dict[str, str], params: Mapping[str, Any], by: object
) -> None:
    entry.enabled, entry.kwargs = enabled, json.dumps(params)
    entry.crontab = _crontab(when, entry.crontab.timezone)  # Other entries may share the old row.
    entry.save()
    audit.record(by, "changed schedule", entry.name, cron_of(entry) if enabled else "off")


def move_schedule(former: str, zone: str) -> None:
    """Times that were in the `former` zone keep their place on the clock in the new one."""
    for row in CrontabSchedule.objects.filter(timezone=former):
        row.timezone = zone
        row.save()  # Its signal tells a running beat, which an update would not.


def kind_of(entry: PeriodicTask) -> JobKind:
    return kind_named(json.loads(entry.args)[0])


def arguments_of(entry: PeriodicTask) -> BaseModel:
    return kind_of(entry).read(json.loads(entry.kwargs))


def cron_of(entry: PeriodicTask) -> str:
    return " ".join(getattr(entry.crontab, name).replace(" ", "") for name in CRON_FIELDS)


def read_cron(text: str) -> dict[str, str]:
    """Beat would skip an entry that it cannot read, and crash on one that never comes."""
    if len(parts := text.split()) != len(CRON_FIELDS):
        raise JobError(f"Give five fields, such as 30 6 * * *, not {len(parts)}.")
    when = dict(zip(CRON_FIELDS, parts, strict=True))
    try:
        CrontabSchedule(**when).clean_fields(exclude=["timezone"])
        crontab(**when).remaining_estimate(timezone.now())
    except ValidationError as error:
        raise JobError(f"This is not a time: {error.messages[0]}") from error
    except (ParseException, ValueError) as error:
        raise JobError(f"This is not a time: {error}") from error
    except RuntimeError:
        raise JobError("That day never comes.") from None
    return when


def _crontab(when: dict[str, str], zone: Any) -> CrontabSchedule:
    same = CrontabSchedule.objects.filter(**when, timezone=zone).first()
    return same or CrontabSchedule.objects.create(**when, timezone=zone)


def _args(kind: JobKind) -> str:
    return json.dumps([kind.name])
