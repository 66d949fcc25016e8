from datetime import timedelta
from typing import Any

from django.utils import timezone

from backoffice.jobs.kinds import UPKEEP, Progress, job
from dashboards.alerts import rules
from dashboards.alerts.monitor import watch
from dashboards.alerts.notices import send_notices
from dashboards.models import Alert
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
