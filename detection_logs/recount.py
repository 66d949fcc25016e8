"""Brings days and live detectors up to date after something that they depend on has changed."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import TruncDate

from backoffice.jobs.kinds import Progress, no_progress
from detection_logs.models import Agent, Call, DefaultDetector, Detector, Verdict
from detection_logs.write_path import rederive

CALLS_PER_BATCH = 200


def recount_days(progress: Progress = no_progress) -> None:
    """Move the calls that were counted in another zone to their day in the installation's."""
    arrived = Call.objects.exclude(started_at=None).annotate(true_day=TruncDate("started_at"))
    _rederive_all(arrived.exclude(day=F("true_day")), progress)


def set_default_detector(agent: Agent, detector: Detector, since: datetime) -> None:
    DefaultDetector.objects.create(agent=agent, detector=detector, since=since)
    follow_defaults(agent.pk, since)


def follow_defaults(agent_id: int, since: datetime, progress: Progress = no_progress) -> None:
    calls = Call.objects.filter(agent_id=agent_id, started_at__gte=since, checked_by=None)
    _rederive_all(calls, progress)


def follow_live_rule(progress: Progress = no_progress) -> None:
    """Work out the live detector again wherever there was a choice, or a shadow's verdict."""
    verdicts = Verdict.objects.filter(turn__isnull=False)
    live = Q(detector=F("turn__detector"))
    unusual = verdicts.filter((live & Q(shadow=True)) | (~live & Q(shadow=False)))
    _rederive_all(Call.objects.filter(Exists(unusual.filter(call=OuterRef("pk")))), progress)


def _rederive_all(calls: QuerySet[Call], progress: Progress) -> None:
    total, done = calls.count(), 0
    for batch in in_batches(calls.only("key"), CALLS_PER_BATCH):
        rederive([call.key for call in batch])
        progress(done := done + len(batch), total, "calls recounted")


def in_batches(calls: QuerySet[Call], size: int) -> Iterable[list[Call]]:
    """Walk by id, so that no cursor stays open while the caller writes."""
    last = 0
    while batch := list(calls.filter(pk__gt=last).order_by("pk")[:size]):
        yield batch
        last = batch[-1].pk
