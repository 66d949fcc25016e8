from detection_logs.importers import keeping
from jobs.kinds import Progress, job


@job(
    "expire_payloads",
    "Remove old kept payloads",
    needs="importers.delete_payload",
    long=True,
    cron="30 3 * * *",
)
def expire_payloads(progress: Progress) -> None:
    keeping.expire()
