from dataclasses import asdict
from typing import Any

from backoffice.jobs.kinds import UPKEEP, JobError, Progress, job
from backoffice.jobs.queue import start
from detection_logs.importers import failed_payloads
from detection_logs.importers.models import Connection

MAX_ERRORS_KEPT = 100


@job(
    "pull",
    "Pull calls",
    needs="importers.change_connection",
    long=True,
    listed=False,
    for_all=True,
)
def pull(progress: Progress, connection: int) -> dict[str, Any]:
    from detection_logs.importers.pull import history

    if not (row := Connection.objects.filter(pk=connection).first()):
        raise JobError("The connection has been removed.")
    pulled = history.pull(row, progress)
    return asdict(pulled) | {
        "errors": pulled.errors[:MAX_ERRORS_KEPT],
        "failed": len(pulled.errors),
    }


@job("keep_up", "Pull new calls", needs=UPKEEP, cron="*/5 * * * *", for_all=True)
def keep_up(progress: Progress, by: str) -> None:
    from detection_logs.importers.otlp.store import store_overdue

    store_overdue()
    for connection in Connection.objects.filter(keeps_up=True).exclude(sealed_key=""):
        start("pull", by=by, connection=connection.pk)


@job(
    "expire_payloads",
    "Remove old kept payloads",
    needs="importers.delete_payload",
    long=True,
    cron="30 3 * * *",
)
def expire_payloads(progress: Progress) -> None:
    failed_payloads.expire()
