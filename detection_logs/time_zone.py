"""The installation's time zone. It is stored, and every process takes it from the database."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import Error, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import Progress, no_progress
from backoffice.jobs.schedule import move_schedule
from detection_logs import sql
from detection_logs.models import Installation
from detection_logs.recount import recount_days

Handler = Callable[[HttpRequest], HttpResponse]


def settle_time_zone(wanted: str, progress: Progress = no_progress) -> None:
    """Store `wanted` if it is another zone, use the stored one, and finish any recount."""
    if wanted and wanted != Installation.get().time_zone:
        _store(wanted)
    installation = Installation.get()
    use_stored_zone()
    if installation.recount_due:
        recount_days(progress)
        Installation.objects.filter(time_zone=installation.time_zone).update(recount_due=False)


@transaction.atomic
def _store(zone: str) -> None:
    """Before the recount, so that calls which arrive meanwhile are counted in the new zone."""
    former = Installation.objects.select_for_update().get().time_zone
    Installation.objects.update(time_zone=zone, recount_due=True)
    move_schedule(former, zone)
    audit.record(audit.COMMAND_LINE, "changed time zone", zone, f"It was {former}.")


def use_stored_zone(**_: Any) -> None:
    """Make it Django's default zone, which holds in every thread as an activated one would not."""
    for installation in sql.select(Installation):
        if installation.time_zone != settings.TIME_ZONE:
            settings.TIME_ZONE = installation.time_zone
            timezone.get_default_timezone.cache_clear()  # type: ignore[attr-defined]


def stored_zone_middleware(get_response: Handler) -> Handler:
    """A command may change the zone while the web processes run."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with suppress(Error):  # The view meets the outage too, and knows how to answer.
            use_stored_zone()
        return get_response(request)

    return middleware
