from datetime import datetime, timedelta

from django.core.management import call_command
from django.utils import timezone

from backoffice.jobs.kinds import UPKEEP, Progress, job
from detection_logs import recount
from detection_logs.models import Refusal

KEEP_REFUSALS = timedelta(days=30)


@job(
    "follow_defaults",
    "Apply a change of default detector",
    needs="detection_logs.change_agent",
    long=True,
    listed=False,
)
def follow_defaults(progress: Progress, agent_id: int, since: datetime) -> None:
    recount.follow_defaults(agent_id, since, progress)


@job("tidy", "Tidy up", needs=UPKEEP, long=True, cron="40 3 * * *")
def tidy(progress: Progress) -> None:
    recount.recount_days(progress)  # Work under way when the zone changed kept the former one.
    Refusal.objects.filter(at__lt=timezone.now() - KEEP_REFUSALS).delete()
    call_command("clearsessions")
