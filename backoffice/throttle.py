"""Slows down whoever keeps guessing a password or a key."""

from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone

from backoffice.models import Failure


@dataclass(frozen=True)
class Throttle:
    name: str
    failures: int
    minutes: int

    def is_blocked(self, who: str) -> bool:
        recent = Failure.objects.filter(who=self._digest(who), expires_at__gt=timezone.now())
        return recent.count() >= self.failures

    def note_failure(self, who: str) -> None:
        now = timezone.now()
        Failure.objects.filter(expires_at__lte=now).delete()
        expires_at = now + timedelta(minutes=self.minutes)
        Failure.objects.create(who=self._digest(who), expires_at=expires_at)

    def _digest(self, who: str) -> str:
        # People do type their password into the name box.
        return sha256(f"{self.name} {who}".encode(errors="replace")).hexdigest()


LOGINS = Throttle("login", failures=10, minutes=15)
LOGINS_TO_A_NAME = Throttle("name", failures=50, minutes=LOGINS.minutes)
KEYS = Throttle("key", failures=60, minutes=1)
