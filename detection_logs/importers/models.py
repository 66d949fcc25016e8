from django.db import models
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData, MadeUnderLimit
from detection_logs.models import Call
from grounding.limits import MAX_ID_LENGTH


class Payload(MadeUnderLimit):
    """What a platform sent and we could not store, masked, until it is replayed."""

    at = models.DateTimeField("received", default=timezone.now)
    platform = models.CharField(max_length=20)
    agent = models.CharField(
        max_length=MAX_ID_LENGTH, blank=True, help_text="Empty is the agent that the payload names."
    )
    call_key = models.CharField("call", max_length=MAX_ID_LENGTH, blank=True, db_index=True)
    digest = models.CharField(max_length=64, unique=True, help_text="Makes a retry add no row.")
    body = models.TextField()
    problem = models.TextField()

    class Meta:
        verbose_name = "kept payload"
        permissions = [("upload", "Can upload files of calls and labels")]

    def __str__(self) -> str:
        return f"{self.platform} payload {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("admin:importers_payload_change", args=[self.pk])


class Answer(AgentData):
    """The turn that a span produced. Evaluations name the span or the response, not the turn."""

    OWNER = "call"

    span = models.CharField(max_length=64, unique=True)
    response = models.CharField(max_length=MAX_ID_LENGTH, blank=True, db_index=True)
    call = models.ForeignKey(Call, models.CASCADE, related_name="+", db_index=False)
    turn_index = models.PositiveIntegerField(null=True, help_text="Empty if it said nothing.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.span


class Evaluation(MadeUnderLimit):
    """A verdict that waits for the span that it judges."""

    at = models.DateTimeField(default=timezone.now)
    span = models.CharField(max_length=64, blank=True, db_index=True)
    response = models.CharField(max_length=MAX_ID_LENGTH, blank=True, db_index=True)
    call_key = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    verdict = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"evaluation of {self.span or self.response}"
