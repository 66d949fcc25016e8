from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.models import Agent, Call, Prompt, Turn
from grounding.limits import MAX_ID_LENGTH
from instructions.replays.changes import Change
from instructions.rewrites.edits import Edit


class Pattern(AgentData):
    """A group of hallucinations with one cause."""

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted", "Rewrite accepted"
        DISMISSED = "dismissed"
        MERGED = "merged"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    title = models.TextField()
    quoted_call = models.ForeignKey(Call, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    found_at = models.DateTimeField(default=timezone.now)
    reopened_at = models.DateTimeField(null=True)
    grouped_at = models.DateTimeField(null=True, help_text="Later labels may yet turn out its own.")

    confirmed = models.PositiveIntegerField(default=0)
    unreviewed = models.PositiveIntegerField(default=0)
    heard = models.PositiveIntegerField(
        default=0, help_text="Its turns that were not blocked, in the agent's last 30 days."
    )
    frequency = models.JSONField(null=True, help_text="Its true share of those days' turns.")

    prompt = models.ForeignKey(Prompt, models.PROTECT, null=True, related_name="+")
    blame = models.CharField(max_length=10, default="unknown")
    blamed_lines = models.JSONField(default=list, help_text="Offsets into the prompt's text.")
    blamed_tool = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    explanation = models.TextField(blank=True, help_text="An LLM's account of the cause.")
    explained_count = models.PositiveIntegerField(default=0, help_text="Its weight at that time.")

    class Meta:
        ordering = ["-heard", "-confirmed", "-unreviewed", "pk"]

    def __str__(self) -> str:
        return f"Pattern {self.pk}"

    @property
    def fault(self) -> str:
        """The title without its quotation, which may name a caller."""
        fault, colon, _ = self.title.partition(":")
        return fault if colon else "A recurring mistake"

    def get_absolute_url(self) -> str:
        return reverse("admin:instructions_pattern_change", args=[self.pk])

    @property
    def count(self) -> int:
        return self.confirmed + self.unreviewed

    @property
    def weight(self) -> int:
        """How much evidence it has. A review doubles a turn's."""
        return self.count + self.confirmed

    @property
    def rewrite(self) -> "Rewrite | None":
        """The one that the card shows: the undecided one, or else the latest decided."""
        standing = [each for each in self.rewrites.all() if each.state != Rewrite.State.SET_ASIDE]
        return max(standing, key=lambda each: each.state == Rewrite.State.PROPOSED, default=None)


class Member(AgentData):
    OWNER = "pattern"

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="membership")
    pattern = models.ForeignKey(Pattern, models.CASCADE, related_name="members")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Turn {self.turn_id} in pattern {self.pattern_id}"


class Rewrite(AgentData):
    """A proposed edit to one version of a prompt, with its evidence."""

    OWNER = "pattern"

    class State(models.TextChoices):
        PROPOSED = "proposed"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        SET_ASIDE = "set aside"  # A person's edit whose place another has taken.

    class Origin(models.TextChoices):
        PLAIN = "plain", "Drafted from the evidence"
        LLM = "llm", "Written by an LLM"
        PERSON = "person", "Edited"

    pattern = models.ForeignKey(Pattern, models.CASCADE, related_name="rewrites")
    base = models.ForeignKey(Prompt, models.PROTECT, null=True, related_name="+")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    words = models.TextField(blank=True)
    sources = models.ManyToManyField(Call, related_name="+", help_text="Its author saw these.")
    origin = models.CharField(max_length=10, choices=Origin)
    author = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    warnings = models.JSONField(default=list, help_text="The checks that it fails.")
    created_at = models.DateTimeField(default=timezone.now)

    outcomes = models.JSONField(null=True, help_text="The replay's counts. Empty is not replayed.")
    method = models.JSONField(default=dict, help_text="The replay's model, detector and search.")

    state = models.CharField(max_length=10, choices=State, default=State.PROPOSED)
    decided_by = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    decided_at = models.DateTimeField(null=True)
    result = models.ForeignKey(Prompt, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-pk"]
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["pattern"], condition=Q(state="proposed"), name="one_proposal_a_pattern"
            )
        ]

    def __str__(self) -> str:
        return f"Rewrite {self.pk}"

    @property
    def edit(self) -> Edit:
        return Edit(self.start, self.end, self.words)

    @property
    def old_text(self) -> str:
        return self.base.text if self.base else ""

    @property
    def new_text(self) -> str:
        return self.edit.apply(self.old_text)

    @property
    def diff(self) -> list[str]:
        return self.edit.diff(self.old_text, self.base.version if self.base else "no prompt")

    @property
    def changes(self) -> dict[str, Change]:
        """What its replay measured, by the measure's name."""
        return {name: Change(**counts) for name, counts in (self.outcomes or {}).items()}

    @property
    def effect(self) -> str:
        return self.method.get("effect", "not replayed")


class GateRun(AgentData):
    """One run of the release gate: a new prompt, replayed against a version in use."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    base = models.ForeignKey(Prompt, models.CASCADE, related_name="+")
    text = models.TextField(help_text="The new prompt.")
    model = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    detector = models.CharField(max_length=500, blank=True)
    started_by = models.CharField(max_length=MAX_ID_LENGTH)
    created_at = models.DateTimeField(default=timezone.now)
    verdict = models.CharField(max_length=10, blank=True, help_text="Empty until the run ends.")
    report = models.JSONField(default=dict, help_text="Counts and reasons. It quotes no call.")

    class Meta:
        ordering = ["-pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"Gate run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("instructions:gate_run", args=[self.pk])


class Replay(AgentData):
    """One turn's two answers, for a rewrite or for a run of the gate."""

    OWNER = "turn"

    rewrite = models.ForeignKey(Rewrite, models.CASCADE, null=True, related_name="replays")
    run = models.ForeignKey(GateRun, models.CASCADE, null=True, related_name="replays")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")
    failure = models.BooleanField(help_text="Otherwise the recorded turn was clean.")
    old = models.JSONField()
    new = models.JSONField()

    class Meta:
        ordering = ["-failure", "pk"]
        default_permissions = ()

    def __str__(self) -> str:
        return f"Replay of turn {self.turn_id}"
