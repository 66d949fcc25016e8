from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData, MadeUnderLimit
from detection_logs.models import Agent, Call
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


class Connection(AgentData):
    """One account on a platform, and how far its history has been pulled."""

    OWNER = None

    class Vendor(models.TextChoices):
        VAPI = "vapi"
        RETELL = "retell"
        ELEVENLABS = "elevenlabs", "ElevenLabs"
        LANGFUSE = "langfuse"

    vendor = models.CharField("platform", max_length=20, choices=Vendor)
    base_url = models.CharField(
        "API address",
        max_length=500,
        blank=True,
        help_text="Only for another region, or a server of your own.",
    )
    account = models.CharField(max_length=64, unique=True, help_text="A hash of the key.")
    sealed_key = models.TextField(blank=True, help_text="Empty if only the command has the key.")
    since = models.DateField(
        "first day", null=True, blank=True, help_text="Empty pulls all that the platform keeps."
    )
    keeps_up = models.BooleanField(default=True, help_text="Pull new calls every five minutes.")
    bookmark = models.JSONField(default=dict)
    pulled_at = models.DateTimeField("up to date at", null=True)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.get_vendor_display()


class PlatformAgent(AgentData):
    """Our agent for a platform's id, so that webhooks and pulls agree."""

    platform_id = models.CharField(max_length=MAX_ID_LENGTH, unique=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    connection = models.ForeignKey(Connection, models.SET_NULL, null=True, related_name="agents")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.platform_id


class Answer(AgentData):
    """The turn that a span produced. Evaluations name the span or the response, not the turn."""

    OWNER = "call"

    span = models.CharField(max_length=64, unique=True)
    response = models.CharField(max_length=MAX_ID_LENGTH, blank=True, db_index=True)
    call = models.ForeignKey(Call, models.CASCADE, related_name="+", db_index=False)
    turn_index = models.PositiveIntegerField(null=True, help_text="Empty if it said nothing.")
    said = models.CharField(
        max_length=64, blank=True, help_text="A hash of the speech so far, if the call has no name."
    )

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["said"], name="answer_to_go_on_from"),
            models.Index(fields=["call"], condition=~Q(said=""), name="answer_last_of_call"),
        ]

    def __str__(self) -> str:
        return self.span


class HeldRecord(MadeUnderLimit):
    """A span or event that waits for another. It is sealed, as a part of a call can't be masked."""

    at = models.DateTimeField(default=timezone.now)
    digest = models.CharField(max_length=64, unique=True, help_text="Makes a retry add no row.")
    awaits = models.CharField(max_length=80, db_index=True)
    sealed = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"record that awaits {self.awaits}"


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
