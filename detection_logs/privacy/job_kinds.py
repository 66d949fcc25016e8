from backoffice.jobs.kinds import Progress, job
from detection_logs.privacy.retention import expire_calls


@job(
    "retention",
    "Remove the text of expired calls",
    needs="privacy.erase",
    long=True,
    cron="20 3 * * *",
)
def retention(progress: Progress) -> dict[str, int]:
    return expire_calls(progress)
