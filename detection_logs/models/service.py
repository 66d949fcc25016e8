"""Rows about the service itself."""

import re
import secrets

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from backoffice.visibility import AgentData, MadeUnderLimit
from grounding.limits import MAX_ID_LENGTH


class Installation(models.Model):
    """The one row of facts that must travel with the data."""

    seed = models.CharField(max_length=64, help_text="Orders every queue.")
    time_zone = models.CharField(max_length=64, help_text="The zone in which days were counted.")
    served_at = models.CharField(
        max_length=300, default="http://127.0.0.1:8000", help_text="Where `serve` last listened."
    )
    upgrade_due = models.BooleanField(
        default=False, help_text="What is derived from the calls still follows an older release."
    )
    recount_due = models.BooleanField(default=False, help_text="Some are still in a former zone.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "This installation"

    @property
    def url(self) -> str:
        """For links that leave the site, in messages and files."""
        return settings.PUBLIC_URL or self.served_at

    @classmethod
    def get(cls) -> "Installation":
        first = {"seed": secrets.token_hex(16), "time_zone": settings.TIME_ZONE}
        return cls.objects.get_or_create(pk=1, defaults=first)[0]


class Scope(models.TextChoices):
    INGEST = "ingest"
    REVIEW = "review"
    READ = "read"


class ApiKey(AgentData):
    OWNER = None

    name = models.CharField(max_length=MAX_ID_LENGTH)
    prefix = models.CharField(max_length=12, help_text="How the key starts.")
    digest = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    only_for = models.JSONField(null=True, help_text="The ids of its agents. Empty is every agent.")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"key {self.name}"


class Identity(models.Model):
    """Who a user is at the single sign-on provider. Unlike a name, it never changes."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_key")]

    def __str__(self) -> str:
        return self.subject


def validate_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValidationError(f"This is not a regular expression: {error}.") from error


class MaskPattern(models.Model):
    name = models.CharField(max_length=100)
    pattern = models.CharField(
        max_length=500,
        validators=[validate_pattern],
        help_text=r"A regular expression, such as M-\d{6}. From now on, what it matches is "
        "replaced by * before it is stored.",
    )

    class Meta:
        verbose_name = "masked pattern"

    def __str__(self) -> str:
        return self.name


class Refusal(MadeUnderLimit):
    """An item or a request that was not stored, or several of them, for the ingest page."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    sender = models.CharField(max_length=210)
    call_key = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    field = models.CharField(max_length=200, blank=True)
    message = models.TextField()
    count = models.PositiveIntegerField(default=1)
    whole = models.BooleanField(default=False, help_text="It counts requests, and not items.")

    def __str__(self) -> str:
        return self.message
