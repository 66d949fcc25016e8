"""What detectors and reviewers say about turns."""

from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.models.agents import Detector
from detection_logs.models.calls import Call, Turn, choices
from grounding.limits import MAX_ID_LENGTH
from grounding.schema import Claim, Harm, Outcome, Type, is_flag


class Opinion(AgentData):
    """An opinion may arrive before its turn. Until the turn comes, `turn` is empty."""

    OWNER = "call"

    turn_index = models.PositiveIntegerField(null=True)
    type = models.CharField(max_length=25, choices=choices(Type), blank=True)
    claim = models.CharField(max_length=10, choices=choices(Claim), blank=True)
    correction = models.TextField(blank=True)

    class Meta:
        abstract = True


class Verdict(Opinion):
    call = models.ForeignKey(Call, models.CASCADE, related_name="verdicts", db_index=False)
    turn = models.ForeignKey(Turn, models.DO_NOTHING, related_name="verdicts", null=True)
    # Detectors are never deleted, and checking the key would lock one row from every sender.
    detector = models.ForeignKey(
        Detector, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    place = models.BigIntegerField(help_text="A hash of the turn and the chunk, as they were sent.")
    by_text = models.BooleanField(default=False, help_text="The sender did not know the turn.")
    chunk = models.PositiveIntegerField(null=True)
    text = models.TextField(blank=True)
    span = models.TextField(blank=True)
    span_start = models.PositiveIntegerField(null=True, blank=True)
    said_at = models.DateTimeField(null=True)
    hallucination = models.BooleanField()
    severity = models.FloatField(null=True)
    threshold = models.FloatField(default=0)
    shadow = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    outcome = models.CharField(max_length=10, choices=choices(Outcome), blank=True)
    latency_ms = models.PositiveIntegerField(null=True)

    FLAGGED = Q(hallucination=True) & (Q(severity=None) | Q(severity__gte=models.F("threshold")))
    """`is_flag` for the database."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["call", "detector", "place"], name="verdict_key")
        ]
        indexes = [
            models.Index(
                fields=["type", "claim"],
                condition=Q(hallucination=True),
                name="verdict_kind_search",
            )
        ]

    def __str__(self) -> str:
        return f"{self.detector} on {self.call}"

    @property
    def flagged(self) -> bool:
        return is_flag(self.hallucination, self.severity, self.threshold)


class Source(models.TextChoices):
    QUEUE = "queue"
    SECOND = "second", "Second look"
    OVERLAP = "overlap"
    KNOWN = "known", "Known answer"
    COMPARISON = "comparison"
    RECHECK = "recheck", "Second look for a comparison"
    HAND_PICKED = "hand_picked", "Hand-picked"
    IMPORTED = "imported"
    RULING = "ruling", "Lead's ruling"


class Label(Opinion):
    """One revision of one reviewer's judgement. The latest that is not withdrawn stands."""

    call = models.ForeignKey(Call, models.CASCADE, related_name="labels")
    turn = models.ForeignKey(Turn, models.DO_NOTHING, related_name="labels", null=True)
    quote = models.TextField(blank=True)
    reviewer = models.CharField(max_length=MAX_ID_LENGTH)
    hallucination = models.BooleanField(null=True)
    spans = models.JSONField(default=list, help_text="Each has a `text`, and may have a `start`.")
    harm = models.CharField(max_length=10, choices=choices(Harm), blank=True)
    note = models.TextField(blank=True)
    source = models.CharField(max_length=12, choices=Source)
    labelled_at = models.DateTimeField(null=True, help_text="As the sender gave it.")
    received_at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(null=True, help_text="From being served to being labelled.")
    withdrawn = models.BooleanField(default=False, help_text="It was undone or voided.")

    class Meta:
        indexes = [models.Index(fields=["reviewer", "received_at"], name="label_reviewers_latest")]

    def __str__(self) -> str:
        return f"{self.reviewer} on {self.call}"

    @property
    def at(self) -> datetime:
        return self.labelled_at or self.received_at
