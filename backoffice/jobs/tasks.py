"""The Celery tasks. They carry ids and names only."""

from typing import Any

from celery import shared_task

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
