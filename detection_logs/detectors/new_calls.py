"""The new turns of an agent that asks Misspoke to judge them."""

from datetime import timedelta

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from detection_logs.detectors.detect import judgeable_turns
from detection_logs.detectors.models import FailedAttempt
from detection_logs.models import Agent, Turn

NEW_FOR = timedelta(days=3)
STILL_ARRIVING = timedelta(hours=1)
MAX_ATTEMPTS = 3


def new_turns(agent: Agent, detector: str) -> QuerySet[Turn]:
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
