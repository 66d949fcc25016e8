from backoffice.jobs.kinds import Progress, job
from detection_logs.importers import failed_payloads


@job(
    "expire_payloads",
    "Remove old kept payloads",
    needs="importers.delete_payload",
    long=True,
    cron="30 3 * * *",
)
def expire_payloads(progress: Progress) -> None:
    failed_payloads.expire()
