"""Sends notices by email and to Slack-compatible webhooks."""

import html
import json
from http.client import HTTPException
from urllib.request import Request, urlopen

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from dashboards.models import Channel, Notice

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
        notice.error = send(notice.channel, subject, f"{body}\n{settings.PUBLIC_URL}{alert.path}")
        if notice.error:
            down.add(notice.channel_id)
        else:
            notice.sent_at = timezone.now()
        notice.save(update_fields=["error", "sent_at"])
    return waiting.count()


def send(channel: Channel, subject: str, body: str) -> str:
    """Returns what went wrong, if anything. That never holds the address, which is a secret."""
    subject = " ".join(subject.split())
    try:
        if channel.is_webhook:
            # Slack reads <...> as a link or a mention, and decodes just these three entities.
            text = html.escape(f"{subject}\n{body}", quote=False)
            payload = json.dumps({"text": text, "mrkdwn": False}).encode()
            request = Request(channel.address, payload, {"Content-Type": "application/json"})
            urlopen(request, timeout=TIMEOUT_SECONDS).close()
        else:
            send_mail(f"[Misspoke] {subject}", body, None, [channel.address])
    except (OSError, HTTPException, ValueError) as error:
        return f"{type(error).__name__}: {error}".replace(channel.address, "the address")
    return ""
