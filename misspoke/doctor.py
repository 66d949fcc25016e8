"""Checks each part that the service depends on, and says what to do about one that fails."""

import secrets
import shutil
import smtplib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum

from celery import current_app
from django.conf import settings
from django.core.mail import get_connection
from django.db import Error, connection
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from backoffice import audit
from backoffice.jobs.kinds import LONG_QUEUE, SHORT_QUEUE
from backoffice.jobs.models import Job
from backoffice.jobs.schedule import entries
from backoffice.jobs.tasks import echo_path
from dashboards.models import Channel, Delivery
from detection_logs.importers.models import Connection
from grounding.llm import Client, LlmError, NotConfigured, Request, Server
from misspoke.database import is_behind

GIGABYTE = 10**9
SILENT_SCHEDULE = timedelta(minutes=11)
"""The most frequent job runs every five minutes."""
SERVE = "Run `misspoke serve`, which starts it."


class Health(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class Check:
    part: str
    health: Health
    found: str
    advice: str = ""


def checks(seconds: float) -> Iterator[Check]:
    """`seconds` is how long the workers get to answer."""
    yield (database := _database())
    yield (broker := _broker())
    if database.health == Health.OK:
        if broker.health == Health.OK:
            yield from _workers(seconds)
        yield _schedule()
        yield _mail()
        for each in Connection.objects.exclude(problem=""):
            yield Check(str(each), Health.FAIL, each.problem, "Open Connections.")
    yield _llm()
    yield _disk()


def _not_running(part: str, found: str, command: str) -> Check:
    """On one machine, commands work without `serve`, so that is no failure."""
    if settings.EMBEDDED_WORKER:
        return Check(part, Health.WARN, found, SERVE)
    return Check(part, Health.FAIL, found, f"Run `{command}`, with this MISSPOKE_HOME.")


def _database() -> Check:
    try:
        behind = is_behind(connection)
    except Error as error:
        where = "MISSPOKE_HOME" if settings.EMBEDDED_DATABASE else "DATABASE_URL and its server"
        return Check("database", Health.FAIL, _first_line(error), f"Check {where}.")
    if behind:
        health = Health.WARN if settings.EMBEDDED_DATABASE else Health.FAIL
        return Check("database", health, "It is not up to date.", "Run `misspoke migrate`.")
    return Check("database", Health.OK, f"{connection.display_name} answers, and is up to date.")


def _broker() -> Check:
    try:
        with current_app.connection_for_write(connect_timeout=5) as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:  # Each transport has errors of its own.
        advice = "Check CELERY_BROKER_URL and its server."
        return Check("broker", Health.FAIL, _first_line(error), advice)
    return Check(
        "broker", Health.OK, "It is embedded." if settings.EMBEDDED_WORKER else "It answers."
    )


def _workers(seconds: float) -> Iterator[Check]:
    """A worker answers by making a file, which also shows that it shares this home."""
    tokens = {queue: secrets.token_hex(8) for queue in (SHORT_QUEUE, LONG_QUEUE)}
    for queue, token in tokens.items():
        current_app.send_task("jobs.echo", [token], queue=queue, expires=seconds, retry=False)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not all(echo_path(t).exists() for t in tokens.values()):
        time.sleep(0.1)
    running = Job.objects.filter(state=Job.State.RUNNING, leased_until__gt=timezone.now())
    busy = {job.queue: job for job in running.exclude(started_by=audit.COMMAND_LINE)}
    for queue, token in tokens.items():
        part = "worker" if queue == SHORT_QUEUE else "long worker"
        if echo_path(token).exists():
            echo_path(token).unlink()
            yield Check(part, Health.OK, "It answers.")
        elif queue in busy:
            yield Check(part, Health.OK, f"It is busy with {busy[queue]}.")
        else:
            command = f"celery -A misspoke worker --queues {queue} --hostname {queue}@%h"
            yield _not_running(part, f"It did not answer in {seconds:g} s.", command)


def _schedule() -> Check:
    recent = timezone.now() - SILENT_SCHEDULE
    if not (
        PeriodicTask.objects.filter(last_run_at__gt=recent).exists()
        or Job.objects.filter(started_by=audit.SCHEDULE, created_at__gt=recent).exists()
    ):
        found = "Nothing has run on it in ten minutes, or it has only just started."
        return _not_running("schedule", found, "celery -A misspoke beat")
    if off := list(entries().filter(enabled=False).values_list("name", flat=True)):
        found = f"These are switched off: {', '.join(off)}."
        return Check("schedule", Health.WARN, found, "Open Schedule, unless that is meant.")
    return Check("schedule", Health.OK, "It runs.")


def _mail() -> Check:
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    in_use = Channel.objects.exclude(address__startswith="http").exists()
    if settings.EMAIL_HOST == "localhost" and not (in_use or Delivery.objects.exists()):
        return Check("mail", Health.OK, "No alert or report goes by mail yet.")
    try:
        with get_connection():
            return Check("mail", Health.OK, f"{server} answers. No mail was sent.")
    except (OSError, smtplib.SMTPException) as error:
        advice = "Check EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER and EMAIL_HOST_PASSWORD."
        return Check("mail", Health.FAIL, f"{server}: {_first_line(error)}", advice)


def _llm() -> Check:
    try:
        server = replace(Server.from_environment(), retries=0)
        question = Request([{"role": "user", "content": "Say OK."}], str, max_tokens=200)
        Client(server).ask(question)
    except NotConfigured as error:
        return Check("LLM", Health.WARN, "Judging by LLM, drafts and replays are off.", str(error))
    except LlmError as error:
        advice = "Check OPENAI_BASE_URL, OPENAI_API_KEY and MISSPOKE_LLM_MODEL."
        return Check("LLM", Health.FAIL, str(error), advice)
    return Check("LLM", Health.OK, f"{server.model} answers.")


def _disk() -> Check:
    free = shutil.disk_usage(settings.HOME).free / GIGABYTE
    found = f"{free:,.1f} GB is free in {settings.HOME}."
    if free >= 2:
        return Check("disk", Health.OK, found)
    advice = "Make room, or set a retention period on each agent's page."
    return Check("disk", Health.WARN if free >= 0.2 else Health.FAIL, found, advice)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
