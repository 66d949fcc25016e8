"""The Celery tasks. They carry ids and names only."""

from pathlib import Path
from typing import Any

from celery import shared_task
from django.conf import settings

from backoffice.jobs import queue, runner


@shared_task(name="jobs.run")
def run(job_id: int) -> None:
    runner.run(job_id)


@shared_task(name="jobs.start")
def start(kind: str, /, **params: Any) -> None:
    queue.start_scheduled(kind, params)


@shared_task(name="jobs.sweep")
def sweep() -> None:
    queue.sweep()


@shared_task(name="jobs.echo")
def echo(token: str) -> None:
    echo_path(token).touch()


def echo_path(token: str) -> Path:
    return settings.HOME / f"echo-{int(token, 16):x}"
