"""Putting jobs in line: start, retry, cancel, and the sweep that makes up for lost messages."""

import json
import logging
from datetime import timedelta
from functools import partial
from hashlib import sha256
from typing import Any

from celery import current_app
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError
from pydantic import BaseModel

from backoffice import audit
from backoffice.jobs.kinds import JobError, JobKind, kind_named
from backoffice.jobs.models import Job
from backoffice.visibility import current_limit

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
RESEND_AFTER = timedelta(seconds=60)
KEEP_FINISHED = timedelta(days=30)


def new_job(name: str, params: dict[str, Any], by: object) -> Job:
    """Every job is made here, so here its arguments and a user's rights are checked."""
    kind = kind_named(name)
    arguments = kind.read(params)
    if isinstance(by, User):
        _check_rights(by, kind, arguments)
    params = kind.as_params(arguments)
    limit = None if kind.for_all else current_limit()
    fingerprint = sha256(json.dumps([name, params, limit], sort_keys=True).encode()).hexdigest()
    job = Job(kind=name, params=params, only_for=limit, fingerprint=fingerprint, started_by=str(by))
    job.due_at = timezone.now() + RESEND_AFTER
    return job


def _check_rights(user: User, kind: JobKind, arguments: BaseModel) -> None:
    if not user.has_perm(kind.permission):
        raise PermissionDenied
    for argument in kind.arguments:
        if not argument.suits_a_page(argument.value_in(arguments)):
            raise JobError(f"{kind.title}: {argument.name}: Only a command can give this value.")


def start(kind: str, /, *, by: object = "", **params: Any) -> Job:
    """Queue a job for a worker, once the transaction commits. An equal one that waits is reused."""
    job = new_job(kind, params, by)
    equal = Job._base_manager.filter(state=Job.State.QUEUED, fingerprint=job.fingerprint)
    if waiting := equal.first():
        return waiting
    job.save()
    transaction.on_commit(partial(_send, job))
    return job


def start_scheduled(kind: str, params: dict[str, Any]) -> None:
    """An entry that no longer fits its kind leaves a failed job, so that it is not missed."""
    try:
        kind_named(kind).read(params)
    except JobError as error:
        ending = {"state": Job.State.FAILED, "error": str(error), "finished_at": timezone.now()}
        Job.objects.create(kind=kind, started_by=audit.SCHEDULE, **ending)
    else:
        start(kind, by=audit.SCHEDULE, **params)


def cancel(job: Job) -> bool:
    """Running work stops when it next reports progress."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return bool(unfinished.update(state=Job.State.CANCELLED, finished_at=timezone.now()))


def release_abandoned() -> None:
    now = timezone.now()
    abandoned = Job.objects.filter(state=Job.State.RUNNING, leased_until__lt=now)
    error = "The worker stopped without finishing. It may have been killed, or run out of memory."
    abandoned.filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED, error=error, finished_at=now
    )
    abandoned.update(state=Job.State.QUEUED, error=error, due_at=now)


def sweep() -> None:
    release_abandoned()
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.QUEUED, due_at__lte=now):
        Job.objects.filter(pk=job.pk).update(due_at=now + RESEND_AFTER)
        _send(job)
    Job.objects.filter(state=Job.State.DONE, due_at__lt=now - KEEP_FINISHED).delete()


def _send(job: Job) -> None:
    try:
        current_app.send_task("jobs.run", [job.pk], queue=job.queue, retry=False)
    except OperationalError as error:
        logger.warning("The broker did not take %s, so the sweep will send it: %s", job, error)
