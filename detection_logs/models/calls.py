from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.urls import reverse

from backoffice.visibility import AgentData, current_limit
from detection_logs.models.agents import Agent, Detector, Prompt, Toolset
from grounding.limits import MAX_ID_LENGTH
from grounding.schema import Role

INFERRED_INDEX = 1_000_000_000
"""Turns from this index up are in no transcript: each stands for a verdict that matched none."""


def choices(names: type[StrEnum]) -> list[tuple[str, str]]:
    return [(name.value, name.value.replace("_", " ").capitalize()) for name in names]


def copied_key(model: type[models.Model]) -> Any:
    """A foreign key copied from a row that already guards it, so it needs no check or index."""
    return models.ForeignKey(
        model, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )


class State(models.IntegerChoices):
    """What the live detector made of an agent turn. The last three are flagged, worst last."""

    UNCHECKED = 0
    UNFLAGGED = 1
    BLOCKED = 2
    CORRECTED = 3
    PASSED = 4


FLAGGED = (State.BLOCKED, State.CORRECTED, State.PASSED)


class Cell(NamedTuple):
    """Where an agent turn is counted. No prompt or no detector is 0."""

    agent_id: int
    day: date
    prompt_id: int
    detector_id: int
    state: int


class Call(AgentData):
    """One conversation. Until it arrives, a row with only a key holds what came early."""

    key = models.CharField("id", max_length=MAX_ID_LENGTH)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, db_index=False)
    started_at = models.DateTimeField(null=True)
    day = models.DateField(null=True)
    prompt = models.ForeignKey(Prompt, models.PROTECT, null=True)
    prompt_sent = models.BooleanField(db_default=False, default=False)
    own_prompt = models.TextField(
        db_default="", default="", help_text="The prompt, where it differs from its version's."
    )
    checked_by = models.ForeignKey(
        Detector, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    recording_url = models.TextField(db_default="", default="")
    metadata = models.JSONField(db_default={}, default=dict)
    variables = models.JSONField(db_default={}, default=dict)
    toolset = models.ForeignKey(
        Toolset, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    sent_as = models.CharField(  # noqa: DJ001 (an index holds only the few that are set)
        max_length=MAX_ID_LENGTH, null=True, help_text="Its id, where a limited sender's is apart."
    )
    only_for = models.JSONField(null=True, help_text="The agents that it was set apart for.")
    erased_at = models.DateTimeField(null=True, help_text="Its text is gone. Its counts stay.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key"], name="call_key")]
        indexes = [
            models.Index(fields=["agent", "started_at"], name="call_latest_of_agent"),
            models.Index(
                fields=["toolset"], condition=Q(toolset__isnull=False), name="call_toolset_in_use"
            ),
            models.Index(fields=["sent_as"], condition=Q(sent_as__isnull=False), name="call_apart"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def shown_id(self) -> str:
        """A limited reader gets the id that was sent, or would learn that another call has it."""
        return self.sent_as if self.sent_as and current_limit() is not None else self.key

    def get_absolute_url(self) -> str:
        return reverse("qa:call", args=[self.pk])

    @property
    def prompt_text(self) -> str:
        """A version's text may be filled in for the caller whose call brought it."""
        if self.own_prompt or not self.prompt:
            return self.own_prompt
        return self.prompt.text if self.prompt_sent or self.prompt.registered else ""

    @property
    def playable_url(self) -> str:
        """The recording's address if it is safe to put in a page."""
        try:
            is_web = urlsplit(self.recording_url).scheme in ("http", "https")
        except ValueError:
            return ""
        return self.recording_url if is_web else ""


class Turn(AgentData):
    OWNER = "call"

    call = models.ForeignKey(Call, models.CASCADE, related_name="turns", db_index=False)
    index = models.PositiveIntegerField()
    role = models.CharField(max_length=6, choices=choices(Role))
    text = models.TextField(blank=True)
    heard = models.TextField(null=True)  # noqa: DJ001 (empty text means that nothing was heard)
    name = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    arguments = models.JSONField(null=True)
    offset_ms = models.PositiveIntegerField(null=True)

    # Agent turns only. The write path derives these from the call and the verdicts.
    agent = copied_key(Agent)
    day = models.DateField(null=True)
    prompt = copied_key(Prompt)
    detector = copied_key(Detector)
    state = models.PositiveSmallIntegerField(choices=State, null=True)
    severity = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "index"], name="turn_key")]
        indexes = [
            models.Index(
                fields=["day", "agent", "state"],
                condition=Q(day__isnull=False),
                name="turn_draw_and_search",
            ),
            models.Index(
                fields=["severity"], condition=Q(severity__gte=0.5), name="turn_severity_search"
            ),
            models.Index(
                fields=["index"],
                condition=Q(index__gte=10, day__isnull=False),
                name="turn_late_position_search",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.call} turn {self.index}"

    def get_absolute_url(self) -> str:
        return f"{reverse('qa:call', args=[self.call_id])}#turn-{self.index}"

    @property
    def flagged(self) -> bool:
        return self.state in FLAGGED

    @property
    def inferred(self) -> bool:
        return self.index >= INFERRED_INDEX

    @property
    def cell(self) -> Cell | None:
        if self.agent_id is None or self.day is None or self.state is None:
            return None
        return Cell(self.agent_id, self.day, self.prompt_id or 0, self.detector_id or 0, self.state)

    def earlier(self) -> models.QuerySet["Turn"]:
        """The conversation before this turn, in order."""
        before = Turn.objects.filter(
            call_id=self.call_id, index__lt=min(self.index, INFERRED_INDEX)
        )
        if self.inferred and self.offset_ms is not None:
            later = before.filter(offset_ms__gte=self.offset_ms).order_by("index").first()
            before = before.filter(index__lt=later.index) if later else before
        return before.order_by("index")
