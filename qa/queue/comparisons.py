"""Looks that a comparison of two detectors asks for. They change no live rate."""

from collections.abc import Collection

from detection_logs.flags import flags_of
from detection_logs.models import Detector, Source, Turn
from qa.final_labels.update import marks
from qa.models import Task


def request_looks(turn_ids: Collection[int], challenger: Detector) -> None:
    """A blind look where there is no label. A "clean" then gets a second look at what the
    challenger alone flagged, as the live detector's flags do unasked.
    """
    # An overlap can do without its turn, and in a team of one it would hold the place for good.
    Task.objects.filter(turn__in=turn_ids, source=Source.OVERLAP).delete()
    turns = Turn.objects.filter(pk__in=turn_ids, task=None, call__erased_at=None)
    tasks = []
    for turn in turns.select_related("final_label"):
        flags = flags_of(turn.text, list(turn.verdicts.filter(detector=challenger)))
        marked = marks(turn, [words for flag in flags for words in flag.words])
        source = Source.RECHECK if hasattr(turn, "final_label") else Source.COMPARISON
        marked = marked if flags and not turn.flagged else []
        tasks.append(Task(turn=turn, agent_id=turn.agent_id, source=source, marked=marked))
    Task.objects.bulk_create(tasks, ignore_conflicts=True)
