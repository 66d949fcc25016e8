import re
from datetime import datetime
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.core.validators import EmailValidator, URLValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.models import Agent, CellCount


class Rule(models.TextChoices):
    FLAG_RATE = "flag_rate", "The flag rate has shifted"
    MISSED = "missed", "The detector misses too much"
    SILENT = "silent", "The detector has gone silent"
    JUMP = "jump", "Flags have jumped"
    SEVERE = "severe", "A caller heard a severe flag"
    BACKLOG = "backlog", "Reviews are piling up"


class Alert(AgentData):
    rule = models.CharField(max_length=10, choices=Rule)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="alerts")
    message = models.TextField()
    path = models.TextField(help_text="The page that shows the turns behind it.")
    opened_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True, blank=True)
    acknowledged_at = models.DateTimeField(null=True, blank=True)
    acknowledged_by = models.CharField(max_length=200, blank=True)
    silenced_until = models.DateTimeField(null=True, blank=True)
    silenced_by = models.CharField(max_length=200, blank=True)

    class Meta:
        permissions = [
            ("view_dashboards", "Can view the dashboards"),
            ("handle_alert", "Can acknowledge and silence alerts"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["rule", "agent"], condition=Q(cleared_at=None), name="alert_is_open_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.agent}: {self.get_rule_display()}"

    def get_absolute_url(self) -> str:
        return reverse("admin:dashboards_alert_change", args=[self.pk])

    @property
    def is_silenced(self) -> bool:
        return bool(self.silenced_until and self.silenced_until > timezone.now())

    @property
    def status(self) -> str:
        def when(moment: datetime | None) -> str:
            return f"{timezone.localtime(moment):%-d %b, %H:%M}"

        parts = [f"Cleared on {when(self.cleared_at)}." if self.cleared_at else "Still open."]
        if self.acknowledged_at:
            parts.append(f"{self.acknowledged_by} took it on, {when(self.acknowledged_at)}.")
        if self.is_silenced:
            parts.append(f"{self.silenced_by} silenced it until {when(self.silenced_until)}.")
        return " ".join(parts)


class Channel(AgentData):
    """Where alerts go. No group may edit these, so only admins set outgoing addresses."""

    OWNER = None

    name = models.CharField(max_length=100)
    address = models.CharField(
        max_length=1000, help_text="An email address, or the URL of a Slack-compatible webhook."
    )
    agent = models.ForeignKey(
        Agent, models.CASCADE, null=True, blank=True, help_text="Empty is every agent."
    )
    last_sent_at = models.DateTimeField("last sent", null=True, blank=True)
    failed_at = models.DateTimeField(null=True, blank=True)
    failure = models.TextField(blank=True)

    class Meta:
        verbose_name = "alert channel"

    def __str__(self) -> str:
        return self.name

    @property
    def is_webhook(self) -> bool:
        return "://" in self.address

    def clean(self) -> None:
        (URLValidator(["http", "https"]) if self.is_webhook else EmailValidator())(self.address)


class Notice(AgentData):
    """One message to one channel, kept until it has been sent."""

    OWNER = "alert"

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="notices")
    channel = models.ForeignKey(Channel, models.CASCADE)
    cleared = models.BooleanField()
    attempts = models.PositiveSmallIntegerField(default=0)
    sent_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ("view",)

    def __str__(self) -> str:
        return f"{self.alert} to {self.channel}"


class TableFormat(models.TextChoices):
    CSV = "csv", "CSV"
    PARQUET = "parquet"


class StoredTable(AgentData):
    """A file with every turn of its agents and days."""

    location = models.CharField(max_length=200)
    agents = models.ManyToManyField(Agent, related_name="+")
    since = models.DateField()
    until = models.DateField()
    rows = models.PositiveBigIntegerField()
    by = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        permissions = [("export_turns", "Can export the table of turns")]

    def __str__(self) -> str:
        return f"turns-{self.since}-to-{self.until}{PurePosixPath(self.location).suffix}"

    @classmethod
    def visible_to(cls, agent_ids: list[int]) -> Q:
        others = cls.agents.through.objects.exclude(agent__in=agent_ids)
        return ~Q(pk__in=others.values("storedtable"))


class Delivery(AgentData):
    """A report by email, or a table into storage, for each week or month."""

    OWNER = None

    class Every(models.TextChoices):
        WEEK = "week", "Week, on Wednesday"
        MONTH = "month", "Month, on the 5th"

    name = models.CharField(max_length=100, help_text="It stands in the email's subject.")
    agents = models.ManyToManyField(Agent, blank=True, help_text="None is every agent.")
    every = models.CharField(max_length=5, choices=Every, default=Every.MONTH)
    recipients = models.TextField(blank=True, help_text="Email addresses that get the report.")
    with_quotes = models.BooleanField("quote callers", default=False)
    table = models.CharField(
        "store the table of turns", max_length=7, choices=TableFormat, blank=True
    )
    done_until = models.DateField("delivered up to", null=True, editable=False)
    failure = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.name

    @property
    def addresses(self) -> list[str]:
        return re.findall(r"[^\s,;]+", self.recipients)

    def clean(self) -> None:
        if not (self.addresses or self.table):
            raise ValidationError("Choose a format for the table, since no report is emailed.")
        for address in self.addresses:
            EmailValidator(f"{address!r} is not an email address.".replace("%", "%%"))(address)


class SimulatedTruth(CellCount):
    """How many simulated turns really hallucinate. Only the demo can know, so only it writes."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.count} on {self.day}"
