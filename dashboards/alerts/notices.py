"""Sends notices by email and to Slack-compatible webhooks."""

import html

import httpx
from django.core.mail import send_mail
from django.utils import timezone

from dashboards.models import Alert, Channel, Notice
from detection_logs.models import Installation

TIMEOUT_SECONDS = 10
MAX_ATTEMPTS = 24


def send_notices() -> int:
    """Send what is waiting, in order, and return how many could not be sent."""
    waiting = Notice.objects.filter(sent_at=None, attempts__lt=MAX_ATTEMPTS).order_by("pk")
    down: set[int] = set()
    for notice in waiting.select_related("alert__agent", "channel"):
        claim = Notice.objects.filter(pk=notice.pk, attempts=notice.attempts, sent_at=None)
        if notice.channel_id in down or not claim.update(attempts=notice.attempts + 1):
            continue
        alert = notice.alert
        subject = f"Cleared. {alert}" if notice.cleared else str(alert)
        body = f"It had said: {alert.message}" if notice.cleared else alert.message
        notice.error = send(notice.channel, subject, f"{body}\n{_links(alert)}")
        if notice.error:
            down.add(notice.channel_id)
        else:
            notice.sent_at = timezone.now()
        notice.save(update_fields=["error", "sent_at"])
    return waiting.count()


def _links(alert: Alert) -> str:
    site = Installation.get().url
    return f"{site}{alert.path}\nAcknowledge or silence it: {site}{alert.get_absolute_url()}"


def send(channel: Channel, subject: str, body: str) -> str:
    """Returns what went wrong, if anything. That never holds the address, which is a secret."""
    try:
        failure = _deliver(channel, " ".join(subject.split()), body)
    except (OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
        failure = f"{type(error).__name__}: {error}".replace(channel.address, "the address")
    now = timezone.now()
    outcome = {"failed_at": now, "failure": failure} if failure else {"last_sent_at": now}
    Channel.objects.filter(pk=channel.pk).update(**outcome)
    return failure


def _deliver(channel: Channel, subject: str, body: str) -> str:
    if not channel.is_webhook:
        send_mail(f"[Misspoke] {subject}", body, None, [channel.address])
        return ""
    # Slack reads <...> as a link or a mention, and decodes just these three entities.
    message = {"text": html.escape(f"{subject}\n{body}", quote=False), "mrkdwn": False}
    reply = httpx.post(channel.address, json=message, timeout=TIMEOUT_SECONDS)
    # A redirect is a failure too: Slack answers so for a webhook that does not exist.
    return "" if reply.is_success else f"It answered {reply.status_code} {reply.reason_phrase}."
