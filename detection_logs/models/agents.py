import json
from typing import Any

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from backoffice.visibility import AgentData
from grounding.limits import MAX_ID_LENGTH

SHARE = [MinValueValidator(0.0), MaxValueValidator(1.0)]


class Agent(AgentData):
    OWNER = "pk"

    id = models.AutoField(primary_key=True)
    name = models.CharField(max_length=MAX_ID_LENGTH, unique=True)
    guidelines = models.TextField(blank=True, help_text="Reviewers see this beside every turn.")
    daily_reviews = models.PositiveIntegerField(
        default=30,
        help_text="What this agent adds to the daily draw, which is shared out by traffic. "
        "With 0 it is left out.",
    )
    missed_target = models.FloatField(
        default=0.02,
        validators=SHARE,
        help_text="Alert when the detector surely misses more than this share of checked turns.",
    )
    alert_severity = models.FloatField(
        null=True,
        blank=True,
        validators=SHARE,
        help_text="Alert when a caller hears a flag of this severity uncorrected. Empty is never.",
    )
    judged_by = models.CharField(
        max_length=500,
        blank=True,
        help_text="Have Misspoke judge new calls: facts, local, llm or a trained model's folder.",
    )
    logs_only_hits = models.ForeignKey(
        "Detector",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="logs only its hits",
        help_text="A detector that sees every turn of this agent, and reports only what it flags. "
        "Its silence then means clean, in past calls too.",
    )
    llm_model = models.CharField(
        "agent's model",
        max_length=MAX_ID_LENGTH,
        blank=True,
        help_text="The model that plays this agent in replays. Empty is MISSPOKE_LLM_MODEL.",
    )
    retention_days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text="Remove the text of calls older than this. Rates stay. Empty keeps everything.",
    )
    users = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="agents", blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Detector(AgentData):
    id = models.AutoField(primary_key=True)
    name = models.CharField(max_length=MAX_ID_LENGTH, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible_to(cls, agent_ids: list[int]) -> Q:
        """Those that have had to do with these agents. A name may well hold a client's."""
        seen = Q(pk__in=Agent._base_manager.filter(pk__in=agent_ids).values("logs_only_hits"))
        for name in ("DailyCount", "VerdictCount", "DefaultDetector"):
            rows = cls._meta.apps.get_model("detection_logs", name)._base_manager
            seen |= Q(pk__in=rows.filter(agent_id__in=agent_ids).values("detector_id"))
        return seen


class DefaultDetector(AgentData):
    """From `since` on, this detector is the live one wherever several judged a turn."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="defaults")
    detector = models.ForeignKey(Detector, models.PROTECT, related_name="+")
    since = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["since", "pk"]

    def __str__(self) -> str:
        return f"{self.detector} for {self.agent}"


class Prompt(AgentData):
    id = models.AutoField(primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="prompts", db_index=False)
    version = models.CharField(max_length=MAX_ID_LENGTH)
    named = models.BooleanField(default=True, help_text="Otherwise the version is the text's hash.")
    text = models.TextField(blank=True)
    registered = models.BooleanField(
        default=False, help_text="Otherwise the text is a call's, and is erased with it."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "version"], name="prompt_key")]

    def __str__(self) -> str:
        return self.version


class Toolset(models.Model):
    """The tool definitions that calls came with, stored once. They go with the last such call."""

    id = models.AutoField(primary_key=True)
    digest = models.CharField(max_length=32, unique=True)
    text = models.TextField(help_text="JSON. A model reads keys in order, and jsonb sorts them.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest

    @property
    def definitions(self) -> list[dict[str, Any]]:
        return list(json.loads(self.text or "[]"))
