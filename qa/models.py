from django.db import models
from django.utils import timezone

from detection_logs.models import Agent, Cell, CellCount, Label, Source, Turn
from grounding.limits import MAX_ID_LENGTH


class Queue(models.Model):
    """The turns of one agent from one draw, in their random order. The sample is a prefix of it."""

    id = models.AutoField(primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="queues")
    created_at = models.DateTimeField(default=timezone.now)
    declared = models.BooleanField(
        default=False, help_text="Whoever imported its labels said that they were drawn at random."
    )
    turns = models.PositiveIntegerField()
    sizes = models.JSONField(help_text="The size of a turn in each band, fixed at the draw.")
    reach = models.PositiveIntegerField(default=0, help_text="How far reviews have been asked for.")
    frontier = models.PositiveIntegerField(default=0, help_text="The first position with no label.")
    sampled = models.PositiveIntegerField(default=0, help_text="The labels before the frontier.")
    weights = models.JSONField(default=list, help_text="What a sampled turn weighs in each band.")
    started = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Queue {self.pk}"


class Member(models.Model):
    """A draw writes a million of these at once, so their keys are not checked row by row."""

    turn = models.OneToOneField(Turn, models.DO_NOTHING, primary_key=True, db_constraint=False)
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
    """A queue's members, by where they are counted now."""

    KEY = QUEUE_COUNT_KEY

    queue_id = models.IntegerField()
    band = models.PositiveSmallIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=QUEUE_COUNT_KEY, name="queue_count_key")]

    def __str__(self) -> str:
        return f"{self.count} turns of queue {self.queue_id}"


class Task(models.Model):
    """A blind review that is wanted. It is deleted when its label comes."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    source = models.CharField(max_length=12, choices=Source)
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


class Serving(models.Model):
    """A task was shown to a reviewer. Until it is done, they cannot see the rest of its call."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="servings", db_index=False)
    reviewer = models.CharField(max_length=MAX_ID_LENGTH)
    at = models.DateTimeField()
    skipped = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["task", "reviewer"], name="serving_key")]

    def __str__(self) -> str:
        return f"{self.task} by {self.reviewer}"


class Judgement(models.Model):
    """What a turn's labels come to. Every labelled turn has one."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True)
    hallucination = models.BooleanField(null=True, help_text="Empty if nobody could judge.")
    label = models.ForeignKey(
        Label, models.CASCADE, related_name="+", help_text="The label whose details stand."
    )
    disputed = models.BooleanField(help_text="Reviewers disagree, and nothing has settled it.")
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "reviewed turn"
        indexes = [
            models.Index(fields=["turn"], condition=models.Q(disputed=True), name="disputes_list")
        ]

    def __str__(self) -> str:
        return f"Judgement of turn {self.turn_id}"


class Dispute(Judgement):
    """Gives the disputed judgements their own list in the admin."""

    class Meta:
        proxy = True
