"""Makes a detector's shadow verdicts live, so that a live run need not pay for them again."""

from django.db import transaction
from django.db.models import QuerySet

from detection_logs.judging.detect import batches, has_verdict
from detection_logs.models import Detector, Turn
from detection_logs.writing.deriving import Tally, derive
from detection_logs.writing.draft import lock_drafts
from detection_logs.writing.names import Names
from detection_logs.writing.saving import save
from jobs.kinds import Progress


def go_live(detector: str, turns: QuerySet[Turn], progress: Progress) -> int:
    """Returns the number of turns."""
    count = 0
    for batch in batches(turns.filter(has_verdict(detector, shadow=True))):
        _unshadow(Detector.objects.get(name=detector), batch)
        count += len(batch)
        progress(count, None, "Making shadow verdicts live")
    return count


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
