from django.db import models
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.models import Call, Turn
from grounding.limits import MAX_ID_LENGTH


class LlmReply(models.Model):
    """A cached reply. It may quote its call, so it is erased with it."""

    key = models.CharField(max_length=64, primary_key=True, help_text="A hash of the request.")
    call = models.ForeignKey(Call, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["at"], name="llm_reply_expiry")]

    def __str__(self) -> str:
        return self.key


class LlmUsage(AgentData):
    """What one request cost. It holds no text of the call, and outlives it."""

    OWNER = "call"

    at = models.DateTimeField(default=timezone.now)
    call = models.ForeignKey(Call, models.SET_NULL, null=True, related_name="+")
    purpose = models.CharField(max_length=50, blank=True)
    model = models.CharField(max_length=MAX_ID_LENGTH)
    prompt_tokens = models.PositiveIntegerField()
    completion_tokens = models.PositiveIntegerField()
    latency_ms = models.PositiveIntegerField()
    error = models.TextField(blank=True)

    class Meta:
        verbose_name = "LLM request"

    def __str__(self) -> str:
        return f"{self.purpose} by {self.model}"


class FailedAttempt(AgentData):
    """A turn that a detector could not judge. After a few, the schedule stops paying for it."""

    OWNER = "turn"

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    detector = models.CharField(max_length=MAX_ID_LENGTH)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.detector} on {self.turn}"
