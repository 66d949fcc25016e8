from django.db import models
from django.utils import timezone

from backoffice.visibility import AgentData


class Failure(models.Model):
    """One failed login or bad key. It is a row so that every web process sees it."""

    who = models.CharField(max_length=64)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.who


class AuditEntry(AgentData):
    """Who did what to which thing. It holds names and ids, never a caller's words."""

    OWNER = None

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=210, db_index=True)
    action = models.CharField(max_length=50)
    subject = models.CharField(max_length=250, db_index=True)
    detail = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"
