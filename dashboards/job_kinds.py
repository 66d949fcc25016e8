from datetime import timedelta
from typing import Any

from django.utils import timezone

from backoffice.jobs.kinds import UPKEEP, JobError, Progress, job
from dashboards.alerts import rules
from dashboards.alerts.monitor import watch
from dashboards.alerts.notices import send_notices
from dashboards.exports.deliveries import deliver_due
from dashboards.exports.table import store_table
from dashboards.models import Alert, TableFormat
from detection_logs.job_arguments import AgentName, Since, Until
from detection_logs.models import Agent
from qa.rates.report import measure
from qa.rates.slices import Slice
from qa.stats.alerts import MISSED_DAYS


@job("rates", "Measure the rates and check the daily alerts", needs=UPKEEP, cron="30 6 * * *")
def rates(progress: Progress) -> dict[str, Any]:
    """The result keeps each agent's last two weeks as they stood that morning."""
    watch(rules.DAILY, timezone.now())
    send_notices()
    until = timezone.localdate() - timedelta(days=1)
    since = until - timedelta(days=MISSED_DAYS - 1)
    return {
        agent.name: measure(Slice(agent, since=since, until=until)).as_json()
        for agent in Agent.objects.all()
    }


@job("alerts", "Check the hourly alerts", needs=UPKEEP, cron="20 * * * *")
def alerts(progress: Progress) -> dict[str, int]:
    watch(rules.HOURLY, timezone.now())
    return {"unsent": send_notices(), "open": Alert.objects.filter(cleared_at=None).count()}


@job("export_turns", "Make the table of turns", needs="dashboards.export_turns", long=True)
def export_turns(
    progress: Progress,
    by: str,
    format: TableFormat = TableFormat.CSV,
    agent: AgentName = "",
    since: Since = None,
    until: Until = None,
) -> dict[str, Any]:
    table = store_table(Slice.named(agent, since=since, until=until), format, progress, by=by)
    return {"rows": table.rows, "location": table.location}


@job("deliveries", "Deliver reports and tables", needs=UPKEEP, long=True, cron="0 7 * * *")
def deliveries(progress: Progress) -> None:
    if failures := list(deliver_due(timezone.localdate(), progress)):
        raise JobError(" ".join(failures))
