"""What a person does about an alert."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from backoffice import audit
from dashboards.models import Alert


def acknowledge(alert: Alert, *, by: object) -> None:
    """Tells colleagues that someone is on it. The first to say so stays named."""
    unclaimed = Alert.objects.filter(pk=alert.pk, acknowledged_at=None)
    if unclaimed.update(acknowledged_at=timezone.now(), acknowledged_by=str(by)):
        audit.record(by, "acknowledged alert", alert.agent, alert.get_rule_display())


@transaction.atomic
def silence(alert: Alert, until: datetime, *, by: object) -> None:
    """Until then, no channel hears of this rule for this agent, even if it clears and reopens."""
    same = Alert.objects.filter(agent=alert.agent_id, rule=alert.rule)
    same.filter(silenced_until__gt=timezone.now()).update(silenced_until=until, silenced_by=str(by))
    same.filter(pk=alert.pk).update(silenced_until=until, silenced_by=str(by))
    if until > timezone.now():
        alert.notices.filter(sent_at=None).delete()
    detail = f"{alert.get_rule_display()}, until {timezone.localtime(until):%Y-%m-%d %H:%M}"
    audit.record(by, "silenced alert", alert.agent, detail)
