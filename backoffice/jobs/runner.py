"""Doing a job: take its lease, keep it alive, and record how it ended."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from backoffice.jobs.kinds import KINDS, JobError, Progress, no_progress
from backoffice.jobs.models import Job
from backoffice.jobs.queue import MAX_ATTEMPTS, new_job, release_abandoned
from backoffice.visibility import limited_to
from grounding.fields import storable

logger = logging.getLogger(__name__)

FIRST_RETRY = timedelta(seconds=30)
SECONDS_BETWEEN_REPORTS = 0.5


class Stopped(BaseException):
    """The job was cancelled or given to another worker. Work cannot catch this by accident."""


def run(job_id: int) -> None:
    """Do a queued job. A second message for the same job finds nothing to claim."""
    if not (job := _claim(job_id)):
        return
    try:
        _perform(job, no_progress)
    except Stopped:
        logger.info("%s was stopped.", job)
    except Exception as error:
        logger.exception("%s failed.", job)
        _record_failure(job, error, again=not isinstance(error, JobError))


def run_now(
    kind: str, /, *, by: object = "", progress: Progress = no_progress, **params: Any
) -> Any:
    """Do a job in this process and return its result. It needs no worker and no broker."""
    while not (job := _claim_new(new_job(kind, params, by))):
        progress(0, None, "Waiting for an equal job to end, or for its lease to run out")
        time.sleep(SECONDS_BETWEEN_REPORTS)
    try:
        return _perform(job, progress)
    except Stopped:
        raise JobError("The job was cancelled.") from None
    except BaseException as error:
        _record_failure(job, error, again=False)
        raise


@transaction.atomic
def _claim_new(queued: Job) -> Job | None:
    release_abandoned()
    queued.save()
    if not (job := _claim(queued.pk)):
        queued.delete()
    return job


def _claim(job_id: int) -> Job | None:
    try:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                attempts=F("attempts") + 1,
                started_at=timezone.now(),
                leased_until=_lease_end(),
            )
            return Job.objects.get(pk=job_id) if claimed else None
    except IntegrityError:
        return None  # An equal job is running. The sweep sends this one again later.


def _ours(job: Job) -> QuerySet[Job]:
    """The attempt number fences off a worker that lost its lease and woke up later."""
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


def _perform(job: Job, also: Progress) -> Any:
    if job.kind not in KINDS:
        raise JobError(f"This version has no kind of job named {job.kind!r}.")
    reported = -SECONDS_BETWEEN_REPORTS

    def progress(done: int, total: int | None = None, step: str = "") -> None:
        nonlocal reported
        also(done, total, step)
        if time.monotonic() - reported >= SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            if not _ours(job).update(done=done, total=total, step=storable(step)[:200]):
                raise Stopped

    with _heartbeat(job), limited_to(job.only_for):
        result = KINDS[job.kind].perform(progress, job.params, job.started_by)
    _ours(job).update(state=Job.State.DONE, result=result, error="", finished_at=timezone.now())
    return result


def _record_failure(job: Job, error: BaseException, *, again: bool) -> None:
    now = timezone.now()
    message = str(error) if isinstance(error, JobError) else f"{type(error).__name__}: {error}"
    if again and job.attempts < MAX_ATTEMPTS:
        outcome = {"state": Job.State.QUEUED, "due_at": now + FIRST_RETRY * 4 ** (job.attempts - 1)}
    else:
        outcome = {"state": Job.State.FAILED, "finished_at": now}
    _ours(job).update(error=storable(message)[:2000], **outcome)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(settings.JOB_LEASE_SECONDS / 4):
            with suppress(DatabaseError):  # The next beat tries again, on a new connection.
                _ours(job).update(leased_until=_lease_end())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
