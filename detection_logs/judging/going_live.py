"""Makes a detector's shadow verdicts live, and finds the detectors whose place it takes."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Min, QuerySet

from detection_logs.judging.detect import batches, has_verdict
from detection_logs.models import Detector, Turn, Verdict
from detection_logs.writing.deriving import Tally, derive
from detection_logs.writing.draft import lock_drafts
from detection_logs.writing.names import Names
from detection_logs.writing.saving import save
from jobs.kinds import Progress


def go_live(detector: str, turns: QuerySet[Turn], progress: Progress) -> int:
    """A live run need not pay for these verdicts again. Returns the number of turns."""
    count = 0
    for batch in batches(turns.filter(has_verdict(detector, shadow=True))):
        _unshadow(Detector.objects.get(name=detector), batch)
        count += len(batch)
        progress(count, None, "Making shadow verdicts live")
    return count


def displaced_by(detector: str, turns: QuerySet[Turn]) -> list[dict[str, Any]]:
    """By agent, the others that judged a turn live on which this detector now counts."""
    taken = turns.filter(detector__name=detector, call__checked_by=None)
    others = Verdict.objects.filter(turn__in=taken, shadow=False).exclude(detector__name=detector)
    names = "turn__agent__name", "detector__name"
    rows = others.values_list(*names).annotate(Count("turn", distinct=True), Min("turn__day"))
    return [
        {"agent": agent, "detector": other, "turns": count, "since": str(since)}
        for agent, other, count, since in rows.order_by(*names)
    ]


@transaction.atomic
def _unshadow(detector: Detector, turns: list[Turn]) -> None:
    drafts = list(lock_drafts({turn.call.key for turn in turns}, None).values())
    before, names, wanted = Tally.of(drafts), Names([]), {turn.pk for turn in turns}
    for draft in drafts:
        for verdict in draft.verdicts.values():
            if verdict.detector_id == detector.pk and verdict.turn_id in wanted:
                draft.set(verdict, shadow=False)
        derive(draft, names)
    save(drafts, before)
