from django.db import models
from django.db.models import Q
from django.utils import timezone

from backoffice.visibility import AgentData, MadeUnderLimit
from detection_logs.models import Agent, Cell, CellCount, Label, Source, Turn
from detection_logs.models.calls import choices
from grounding.limits import MAX_ID_LENGTH
from grounding.schema import Outcome

ANSWERS = {True: "Hallucination", False: "Clean", None: "Cannot judge"}


class Queue(AgentData):
    """The turns of one agent from one draw, in their random order. The sample is a prefix of it."""

    id = models.AutoField(primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="queues")
    created_at = models.DateTimeField(default=timezone.now)
    declared = models.BooleanField(
        default=False, help_text="Whoever imported its labels said that they were drawn at random."
    )
    closed = models.BooleanField(
        default=False, help_text="Its sample cannot grow: it was declared, or its text is gone."
    )
    has_erased = models.BooleanField(default=False, help_text="Some turns have lost their text.")
    turns = models.PositiveIntegerField()
    sizes = models.JSONField(help_text="The size of a turn in each band, fixed at the draw.")
    reach = models.PositiveIntegerField(default=0, help_text="How far reviews have been asked for.")
    frontier = models.PositiveIntegerField(default=0, help_text="The first position with no label.")
    sampled = models.PositiveIntegerField(default=0, help_text="The labels before the frontier.")
    weights = models.JSONField(default=list, help_text="What a sampled turn weighs in each band.")
    started = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Queue {self.pk}"


class QueuedTurn(AgentData):
    """A draw writes a million of these at once, so their keys are not checked row by row."""

    OWNER = "queue"

    turn = models.OneToOneField(
        Turn, models.DO_NOTHING, primary_key=True, related_name="queued", db_constraint=False
    )
    queue = models.ForeignKey(
        Queue, models.DO_NOTHING, related_name="members", db_constraint=False, db_index=False
    )
    position = models.PositiveIntegerField()
    key = models.FloatField()
    band = models.PositiveSmallIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["queue", "position"], name="member_order")]

    def __str__(self) -> str:
        return f"Position {self.position} of queue {self.queue_id}"


QUEUE_COUNT_KEY = ("queue_id", "band", *Cell._fields)


class QueueCount(CellCount):
    """A queue's turns, by where they are counted now."""

    KEY = QUEUE_COUNT_KEY

    queue_id = models.IntegerField()
    band = models.PositiveSmallIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=QUEUE_COUNT_KEY, name="queue_count_key")]

    def __str__(self) -> str:
        return f"{self.count} turns of queue {self.queue_id}"


class Task(AgentData):
    """A look that is wanted. It is deleted when its label comes."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    source = models.CharField(max_length=12, choices=Source)
    marked = models.JSONField(default=list, help_text="The places that a second look is shown.")
    overlap = models.BooleanField(
        default=False, help_text="A colleague looks blind before the second look, for agreement."
    )
    queue = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="tasks")
    position = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    leased_to = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    leased_until = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        permissions = [("review", "Can review turns"), ("rule", "Can rule on disputes and draw")]

    def __str__(self) -> str:
        return f"Review of turn {self.turn_id}"


class Serving(AgentData):
    """The last time that a reviewer was served a turn. Their next label on it answers this."""

    OWNER = "turn"

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="servings", db_index=False)
    reviewer = models.CharField(max_length=MAX_ID_LENGTH)
    source = models.CharField(max_length=12, choices=Source)
    marked = models.JSONField(default=list, help_text="Empty for a blind look.")
    shown_index = models.PositiveIntegerField(
        help_text="The index of a turn that is in no transcript would give its verdict away."
    )
    at = models.DateTimeField(db_index=True)
    skipped = models.BooleanField(default=False)
    answered = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["turn", "reviewer"], name="serving_key")]
        indexes = [models.Index(fields=["reviewer", "at"], name="serving_reviewers_latest")]

    def __str__(self) -> str:
        return f"Turn {self.turn_id} for {self.reviewer}"

    @property
    def look(self) -> str:
        """What the reviewer is told. They cannot tell a known answer or an overlap from it."""
        return "second" if self.marked else "first"

    @property
    def marked_words(self) -> list[str]:
        return [self.turn.text[start:end] for start, end in self.marked]


class Sighting(AgentData):
    """A page showed someone the labels of a turn, so they are no longer blind to it."""

    OWNER = "turn"

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="sightings", db_index=False)
    reviewer = models.CharField(max_length=MAX_ID_LENGTH)
    at = models.DateTimeField(default=timezone.now)
    of_colleague = models.BooleanField(help_text="Not all of the labels were their own.")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["turn", "reviewer"], name="sighting_key")]

    def __str__(self) -> str:
        return f"Turn {self.turn_id} seen by {self.reviewer}"


class FinalLabel(AgentData):
    """What a turn's labels come to, and how that stands to the live detector's flags.

    It holds places and no words, so that the rates outlive the text.
    """

    OWNER = "turn"

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="final_label")
    hallucination = models.BooleanField(null=True, help_text="Empty if nobody could judge.")
    label = models.ForeignKey(
        Label, models.CASCADE, related_name="+", help_text="The label whose details stand."
    )
    places = models.JSONField(default=list, help_text="The start and end of each false stretch.")
    caught = models.BooleanField(default=False, help_text="A flag is on the false words.")
    outcome = models.CharField(
        max_length=10,
        choices=choices(Outcome),
        blank=True,
        help_text="The worst that the caller heard of the false words.",
    )
    flags_placed = models.BooleanField(
        default=False, help_text="It is known which words were flagged, or which were heard."
    )
    first_look = models.BooleanField(null=True, help_text="What the blind first look said.")
    second_look_waits = models.BooleanField(default=False)
    disputed = models.BooleanField(help_text="Reviewers disagree, and a lead must rule.")
    known_answer = models.BooleanField(default=False, help_text="Reviewers are tested on it.")
    updated_at = models.DateTimeField(default=timezone.now)

    UNSETTLED = Q(disputed=True) | Q(second_look_waits=True)

    class Meta:
        verbose_name = "reviewed turn"
        indexes = [
            models.Index(fields=["turn"], condition=Q(disputed=True), name="disputes_list"),
            models.Index(fields=["turn"], condition=Q(known_answer=True), name="known_answers"),
        ]

    def __str__(self) -> str:
        return f"Final label of turn {self.turn_id}"

    @classmethod
    def disputes(cls) -> models.QuerySet["FinalLabel"]:
        """Those that can still be ruled on, in the order in which a lead meets them."""
        return cls.objects.filter(disputed=True, turn__call__erased_at=None).order_by("pk")

    @property
    def in_a_list(self) -> str:
        """A list keeps the answer back while its reader could still be served the turn."""
        if self.disputed:
            return "Disputed"
        if hasattr(self.turn, "task"):
            return "Another look is waiting"
        return ANSWERS[self.hallucination]


class Dispute(FinalLabel):
    """Gives the disputed turns their own list in the admin."""

    class Meta:
        proxy = True


class Void(MadeUnderLimit):
    """A lead set aside a reviewer's labels of some days. They are kept, so it can be undone."""

    reviewer = models.CharField(max_length=MAX_ID_LENGTH)
    since = models.DateField()
    until = models.DateField()
    labels = models.ManyToManyField(Label, related_name="+")
    by = models.CharField(max_length=MAX_ID_LENGTH)
    at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.reviewer}, {self.since} to {self.until}"
