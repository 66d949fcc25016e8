from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.models import Agent, Call, Turn
from detection_logs.models.calls import choices
from grounding.limits import MAX_ID_LENGTH
from knowledge.audit.findings import MAX_QUESTION_LENGTH, FindingKind, Level


class Finding(AgentData):
    """One defect that the audit found. With no agent, it lies wholly in shared documents."""

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"
        FIXED = "fixed"

    agent = models.ForeignKey(Agent, models.CASCADE, null=True)
    fingerprint = models.CharField(max_length=64)
    kind = models.CharField(max_length=20, choices=choices(FindingKind))
    level = models.PositiveSmallIntegerField(choices=[(x.rank, x.capitalize()) for x in Level])
    explanation = models.TextField(help_text="Never a caller's words: those are in its questions.")
    quotes = models.JSONField(default=list)
    turns = models.ManyToManyField(
        Turn, related_name="+", help_text="The hallucinations that touch it."
    )
    hallucinations = models.PositiveIntegerField(default=0)
    asked = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided_by = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    found_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-hallucinations", "-level", "-asked", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["agent", "fingerprint"], name="finding_key"),
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(agent=None), name="shared_finding_key"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("admin:knowledge_finding_change", args=[self.pk])

    def as_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "level": list(Level)[self.level],
            "explanation": self.explanation,
            "quotes": self.quotes,
            "questions": [question.text for question in self.questions.all()],
            "hallucinations": self.hallucinations,
        }


LIVE = (Finding.State.OPEN, Finding.State.CONFIRMED)


class GapQuestion(AgentData):
    """One asking of a gap's question. With no call, it is an expected question."""

    OWNER = "finding"

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="questions")
    call = models.ForeignKey(Call, models.CASCADE, null=True, related_name="+")
    text = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class ExpectedQuestion(AgentData):
    """Something that callers will ask, to be checked before any of them has."""

    agent = models.ForeignKey(Agent, models.CASCADE)
    text = models.CharField(max_length=MAX_QUESTION_LENGTH)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "text"], name="expected_question_key")
        ]

    def __str__(self) -> str:
        return self.text
