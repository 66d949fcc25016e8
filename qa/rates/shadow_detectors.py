"""What a detector that is not live made of the reviewed turns."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from detection_logs.flags import catches, flags_of
from detection_logs.models import Detector, Verdict
from qa.models import FinalLabel
from qa.rates.evidence import Evidence
from qa.stats.rates import Says


class ShadowVerdict(NamedTuple):
    """One detector's view of a whole turn."""

    flagged: bool
    on_the_words: bool
    """It is flagged, and the final label marks no false words that the flags all miss."""
    severity: float | None


@dataclass(frozen=True)
class Shadow:
    evidence: Evidence
    """Of the queues in which it judged every sampled turn."""
    opinions: dict[int, ShadowVerdict]
    lacking: int
    """The sampled turns that it has not judged."""

    @classmethod
    def of(cls, detector: Detector, everything: Evidence) -> "Shadow":
        """It is measured on the turns that the live detector is, or with none such, on all."""
        whole = everything if everything.measured else everything.all_turns
        opinions = _opinions(whole, detector)
        lacking = [row for row in whole.sampled if row.turn_id not in opinions]
        unfinished = {row.queue_id for row in lacking}
        judged = replace(
            whole,
            covered=[row for row in whole.covered if row.queue_id not in unfinished],
            reviewed=[
                row._replace(weight=0) if row.queue_id in unfinished else row
                for row in whole.reviewed
                if row.turn_id in opinions
            ],
        )
        return cls(judged, opinions, len(lacking))

    @property
    def says(self) -> Says:
        return Says(
            self.evidence.mask(lambda row: self.opinions[row.turn_id].flagged),
            self.evidence.mask(lambda row: self.opinions[row.turn_id].on_the_words),
        )


def _opinions(evidence: Evidence, detector: Detector) -> dict[int, ShadowVerdict]:
    found = {
        row.turn_id: ShadowVerdict(row.flagged, row.caught, row.severity)
        for row in evidence.reviewed
        if row.detector_id == detector.pk
    }
    others = {row.turn_id for row in evidence.reviewed} - found.keys()
    verdicts = Verdict.objects.filter(detector=detector, turn__final_label__isnull=False)
    # Only where both name words is there anything to work out, and that is in few turns.
    both = FinalLabel.objects.filter(
        hallucination=True, turn__in=verdicts.filter(Verdict.FLAGGED).values("turn")
    )
    rows = both.values_list("pk", "turn__text", "places")
    false = {pk: (text, places) for pk, text, places in rows if places}
    whole = defaultdict(list)
    for verdict in verdicts.filter(turn__in=both.values("pk")):
        whole[verdict.turn_id].append(verdict)
    for pk, flagged, severity in verdicts.annotate(flags=Verdict.FLAGGED).values_list(
        "turn", "flags", "severity"
    ):
        if pk in others:
            so_far = found.get(pk, ShadowVerdict(False, False, None))
            scores = [score for score in (so_far.severity, severity) if score is not None]
            flagged = so_far.flagged or bool(flagged)
            found[pk] = ShadowVerdict(flagged, flagged, max(scores, default=None))
    for pk in others & false.keys():
        text, places = false[pk]
        found[pk] = found[pk]._replace(on_the_words=catches(flags_of(text, whole[pk]), places))
    return found
