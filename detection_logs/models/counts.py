"""Counts that change in the same transaction as the rows, so that no page scans the turns."""

from django.db import models

from backoffice.visibility import AgentData
from detection_logs.models.calls import Cell, State


class CellCount(AgentData):
    """The ids are plain numbers, with 0 for none, since NULLs would escape the unique key."""

    OWNER = "agent_id"

    agent_id = models.IntegerField()
    day = models.DateField()
    prompt_id = models.IntegerField()
    detector_id = models.IntegerField()
    state = models.PositiveSmallIntegerField(choices=State)
    count = models.BigIntegerField()

    class Meta:
        abstract = True


class DailyCount(CellCount):
    """Agent turns."""

    KEY = Cell._fields

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=Cell._fields, name="daily_count_key")]

    def __str__(self) -> str:
        return f"{self.count} turns on {self.day}"


VERDICT_KEY = ("agent_id", "day", "prompt_id", "detector_id", "shadow", "flagged", "latency_ms")


class VerdictCount(AgentData):
    """Verdicts that have found their turn."""

    OWNER = "agent_id"

    KEY = VERDICT_KEY

    agent_id = models.IntegerField()
    day = models.DateField()
    prompt_id = models.IntegerField()
    detector_id = models.IntegerField()
    shadow = models.BooleanField()
    flagged = models.BooleanField()
    latency_ms = models.BigIntegerField(help_text="The top of the latency's bucket; -1 for none.")
    count = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=VERDICT_KEY, name="verdict_count_key")]

    def __str__(self) -> str:
        return f"{self.count} verdicts on {self.day}"
