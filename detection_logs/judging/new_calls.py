"""Judges the new calls of the agents that ask for it."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from detection_logs.judging.detect import Result, detect, judgeable_turns
from detection_logs.judging.models import FailedAttempt
from detection_logs.models import Agent, Turn
from grounding.detector import Detector
from jobs.kinds import Progress

NEW_FOR = timedelta(days=3)
STILL_ARRIVING = timedelta(hours=1)
MAX_ATTEMPTS = 3


def judge_new_turns(agent: Agent, detector: Detector, progress: Progress) -> Iterator[Result]:
    """Live, unless that would displace the team's own detector without their having said so."""
    turns = _new_turns(agent, detector.name)
    default = agent.defaults.filter(since__lte=timezone.now()).last()
    if not (default and default.detector.name == detector.name):
        yield detect(detector, turns.exclude(detector=None), shadow=True, progress=progress)
        turns = turns.filter(detector=None)
    yield detect(detector, turns, shadow=False, progress=progress)


def _new_turns(agent: Agent, detector: str) -> QuerySet[Turn]:
    now = timezone.now()
    failures = FailedAttempt.objects.filter(turn=OuterRef("pk"), detector=detector)
    earlier = Turn.objects.filter(call=OuterRef("call"), index__lt=OuterRef("index"))
    # A call may arrive in pieces, and a true answer reads as invented until its tool result is in.
    whole = Q(index=_count(earlier, "call")) | Q(call__started_at__lt=now - STILL_ARRIVING)
    return (
        judgeable_turns()
        .filter(whole, agent=agent, day__gte=timezone.localdate(now - NEW_FOR))
        .alias(failures=_count(failures, "turn"))
        .filter(failures__lt=MAX_ATTEMPTS)
    )


def _count(rows: QuerySet, shared_field: str) -> Coalesce:
    return Coalesce(Subquery(rows.values(shared_field).annotate(n=Count("pk")).values("n")), 0)
