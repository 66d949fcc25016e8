"""The unflagged turns that the learned detector suspects most."""

from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef

from detection_logs.models import FLAGGED, Agent, Detector, Label, Verdict, VerdictCount
from grounding.trained.card import LOCAL

SHOWN = 50
DAYS = timedelta(days=30)
MAX_REPEATS = 3
"""Of one sentence. A single recurring mistake would otherwise fill the list."""


class Suspects(NamedTuple):
    detector: Detector | None
    verdicts: list[Verdict]
    """The worst of each turn, the likeliest first."""


def suspects_of(agent: Agent) -> Suspects:
    """From the newest `local` detector that has judged the agent's turns, in its last 30 days."""
    counts = VerdictCount.objects.filter(agent_id=agent.pk, count__gt=0)
    ours = Detector.objects.filter(
        name__startswith=f"{LOCAL}@", pk__in=counts.values("detector_id")
    )
    if not (detector := ours.order_by("pk").last()):
        return Suspects(None, [])
    latest = counts.filter(detector_id=detector.pk).aggregate(day=Max("day"))["day"]
    verdicts = (
        Verdict.objects.filter(detector=detector, severity__gt=0, call__erased_at=None)
        # A turn that waits in the queue must get its blind look first.
        .filter(turn__agent=agent, turn__day__gt=latest - DAYS, turn__task=None)
        .exclude(turn__state__in=FLAGGED)
        .exclude(Exists(Label.objects.filter(turn=OuterRef("turn"), withdrawn=False)))
        .select_related("turn")
        .order_by("-severity", "pk")
    )
    worst: dict[int | None, Verdict] = {}
    repeats: Counter[str] = Counter()
    for verdict in verdicts[: SHOWN * 20]:
        if verdict.turn_id not in worst and repeats[verdict.text] < MAX_REPEATS:
            worst[verdict.turn_id] = verdict
            repeats[verdict.text] += 1
    return Suspects(detector, list(worst.values())[:SHOWN])
