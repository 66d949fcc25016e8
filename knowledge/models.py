from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.documents.models import Document
from detection_logs.models import Agent, Call, Turn
from detection_logs.models.calls import choices
from grounding.limits import MAX_ID_LENGTH
from knowledge.audit import findings
from knowledge.audit.findings import MAX_QUESTION_LENGTH, FindingKind, Level, Question, Quote


class Finding(AgentData):
    """One defect that the audit found. With no agent, it lies wholly in shared documents."""

    class State(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"
        FIXED = "fixed"
        WITHDRAWN = "withdrawn", "No longer reported"

    agent = models.ForeignKey(Agent, models.CASCADE, null=True)
    fingerprint = models.CharField(max_length=64)
    kind = models.CharField(max_length=20, choices=choices(FindingKind))
    level = models.PositiveSmallIntegerField(choices=[(x.rank, x.capitalize()) for x in Level])
    explanation = models.TextField(help_text="Never a caller's words: those are in its questions.")
    quotes = models.JSONField(default=list)
    nearest = models.ForeignKey(
        Document, models.SET_NULL, null=True, related_name="+", help_text="To a gap's questions."
    )
    by_llm = models.BooleanField(default=False)
    turns = models.ManyToManyField(
        Turn, related_name="+", help_text="Those that said it, or made up a gap's answer."
    )
    told = models.PositiveIntegerField("calls told", default=0)
    hallucinations = models.PositiveIntegerField(default=0)
    asked = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided_by = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    found_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-told", "-level", "kind", "-hallucinations", "-asked", "pk"]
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

    @property
    def found(self) -> findings.Finding:
        """As the audit reported it, less its turns."""
        quotes = [{n: x for n, x in each.items() if n != "document_id"} for each in self.quotes]
        asked = [] if quotes else [Question(q.text, q.call_id) for q in self.questions.all()]
        return findings.Finding(
            FindingKind(self.kind),
            list(Level)[self.level],
            f"No document answers “{asked[0].text}”" if asked else self.explanation,
            tuple(Quote(**quote) for quote in quotes),
            tuple(asked),
            nearest=self.nearest.key if self.nearest else "",
            by_llm=self.by_llm,
        )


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
