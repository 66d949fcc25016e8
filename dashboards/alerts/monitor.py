"""Opens and clears alerts, and writes down who must be told."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dashboards.alerts.rules import Calm, Rules, Trouble
from dashboards.models import Alert, Channel, Notice, Rule
from detection_logs.models import Agent


def watch(rules: Rules, now: datetime) -> None:
    for agent in Agent.objects.all():
        for rule, read in rules.items():
            reading = read(agent, now)
            if isinstance(reading, Trouble):
                _open(agent, rule, reading, now)
            elif reading == Calm.WELL:
                _clear(agent, rule, now)


@transaction.atomic
def _open(agent: Agent, rule: Rule, trouble: Trouble, now: datetime) -> None:
    latest = {"message": trouble.message, "path": trouble.path}
    silences = agent.alerts.filter(rule=rule, silenced_until__gt=timezone.now())
    silence = dict(silences.values("silenced_until", "silenced_by").last() or ())
    alert, is_new = Alert.objects.update_or_create(
        agent=agent,
        rule=rule,
        cleared_at=None,
        defaults=latest,
        create_defaults={**latest, **silence, "opened_at": now},
    )
    outlasted_silence = alert.silenced_until and not alert.is_silenced
    if outlasted_silence:
        Alert.objects.filter(pk=alert.pk).update(silenced_until=None)
    if is_new or outlasted_silence:
        _announce(alert, cleared=False)


@transaction.atomic
def _clear(agent: Agent, rule: Rule, now: datetime) -> None:
    for alert in agent.alerts.select_for_update().filter(rule=rule, cleared_at=None):
        alert.cleared_at = now
        alert.save()
        _announce(alert, cleared=True)


def _announce(alert: Alert, *, cleared: bool) -> None:
    if alert.is_silenced:
        return
    channels = Channel.objects.filter(Q(agent=None) | Q(agent=alert.agent_id))
    Notice.objects.bulk_create(Notice(alert=alert, channel=c, cleared=cleared) for c in channels)
