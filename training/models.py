from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from backoffice.visibility import AgentData
from detection_logs.models import Agent, Call, Detector, Label

DATASETS_LOCK = "datasets"
"""An export takes it alone to place calls and to freeze. Erasures share it."""


class Placement(AgentData):
    """The split that a call has in every dataset."""

    OWNER = None

    call = models.OneToOneField(Call, models.DO_NOTHING, primary_key=True, db_constraint=False)
    split = models.CharField(max_length=10)
    fingerprint = models.BinaryField(help_text="Finds its near-duplicates. Empty once erased.")
    placed_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Call {self.call_id} in {self.split}"


class Dataset(AgentData):
    OWNER = None

    id = models.AutoField(primary_key=True)
    format = models.CharField(max_length=10)
    manifest = models.JSONField()
    digest = models.CharField(max_length=64, help_text="The SHA-256 of the manifest's file.")
    location = models.CharField(max_length=100, help_text="Its folder in the storage.")
    created_at = models.DateTimeField(default=timezone.now)
    current_at = models.DateTimeField(help_text="When an export last gave these very files.")
    withdrawn_at = models.DateTimeField(null=True, help_text="A call that it held was erased.")

    class Meta:
        default_permissions = ("add", "view")
        permissions = [("download_dataset", "Can download datasets")]

    def __str__(self) -> str:
        return f"Dataset {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("training:dataset", args=[self.pk])

    @classmethod
    def available(cls) -> models.QuerySet["Dataset"]:
        return cls.objects.filter(withdrawn_at=None)

    @property
    def examples(self) -> int:
        return sum(counts["examples"] for counts in self.manifest["splits"].values())


class Holding(AgentData):
    """A dataset has text from this call."""

    OWNER = None

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="holdings")
    call = models.ForeignKey(Call, models.DO_NOTHING, related_name="+", db_constraint=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Call {self.call_id} in dataset {self.dataset_id}"


class Run(AgentData):
    """One training, on a dataset or straight from the reviews. Once finished it has a detector."""

    OWNER = None

    id = models.AutoField(primary_key=True)
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, related_name="runs")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    last_day = models.DateField(null=True, help_text="Of the reviewed calls that it learned from.")
    report = models.JSONField(default=dict, help_text="How it did on reviews that it left out.")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    plan = models.JSONField()
    curve = models.JSONField(default=list)
    detector = models.ForeignKey(Detector, models.PROTECT, null=True, related_name="runs")
    latency_ms = models.FloatField(null=True, help_text="For one sentence, where it was trained.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def labels(self) -> models.QuerySet[Label]:
        """All that a run with no dataset may have learned from."""
        labels = Label.objects.filter(
            received_at__lte=self.created_at, call__day__lte=self.last_day
        )
        return labels.filter(call__agent=self.agent_id) if self.agent_id else labels

    @property
    def workplace(self) -> Path:
        return settings.HOME / "runs" / str(self.pk)

    @property
    def folder(self) -> Path:
        """What `misspoke detect` takes."""
        return settings.HOME / "models" / str(self.pk)


class Comparison(AgentData):
    """Two detectors on one period. Its turns and their random order are fixed when it begins."""

    OWNER = None

    id = models.AutoField(primary_key=True)
    challenger = models.ForeignKey(Detector, models.PROTECT, related_name="+")
    incumbent = models.ForeignKey(Detector, models.PROTECT, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    since = models.DateField()
    until = models.DateField()
    turns = models.PositiveIntegerField(help_text="Both judged them, and neither trained on them.")
    added = models.PositiveIntegerField(help_text="Turns that only the challenger flags.")
    dropped = models.PositiveIntegerField(help_text="Turns that only the incumbent flags.")
    sample = models.JSONField(help_text="Of those, in order: the id, and whether it was added.")
    only_reviewed = models.BooleanField(help_text="One of the two judged only labelled turns.")
    latency = models.JSONField()
    missed_limit = models.FloatField(help_text="The most that misses may rise, over turns.")
    false_alarm_limit = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.challenger} against {self.incumbent}"

    def get_absolute_url(self) -> str:
        return reverse("training:comparison", args=[self.pk])


class Promotion(AgentData):
    OWNER = None

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="promotions")
    comparison = models.ForeignKey(Comparison, models.PROTECT, related_name="promotions")
    judged_by_before = models.CharField(max_length=500, blank=True)
    by = models.CharField(max_length=210)
    at = models.DateTimeField(default=timezone.now)
    rolled_back_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        permissions = [("promote", "Can promote detectors and roll them back")]

    def __str__(self) -> str:
        return f"{self.comparison.challenger} for {self.agent}"
