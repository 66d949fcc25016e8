"""Turns whose answer a lead vouches for. They are slipped into the queue to test reviewers."""

from random import Random
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from backoffice import audit
from detection_logs.flags import flags_of
from detection_logs.models import Installation, Label, Turn
from grounding.text.spans import WORD, Place
from qa.final_labels.update import marks
from qa.models import FinalLabel, Serving, Sighting
from qa.queue.sightings import note_sightings

KNOWN_SHARE = 0.05
AS_SECOND_LOOK = 1 / 3
"""A reviewer who agrees with every mark shows only on a second look at a clean turn."""
DECOY_WORDS = 3


class KnownAnswer(NamedTuple):
    turn: Turn
    marked: list[list[int]]


def set_known(finals: QuerySet[FinalLabel], known: bool, *, by: str) -> int:
    """Returns how many changed. Only a settled yes or no with its text can be a known answer."""
    chosen = list((usable(finals) if known else finals).values_list("pk", "turn__call__key"))
    turn_ids = [pk for pk, _ in chosen]
    FinalLabel.objects.filter(pk__in=turn_ids).update(known_answer=known)
    note_sightings(by, turn_ids)
    for _, key in chosen:
        audit.record(by, "marked a known answer" if known else "unmarked a known answer", key)
    return len(chosen)


def usable(finals: QuerySet[FinalLabel]) -> QuerySet[FinalLabel]:
    settled = finals.exclude(FinalLabel.UNSETTLED).exclude(hallucination=None)
    return settled.filter(turn__call__erased_at=None)


def known_answer_for(reviewer: str, *, ahead_of: Turn) -> KnownAnswer | None:
    """Now and then, one that the reviewer has never met, of the agent they are about to review."""
    random = Random(f"{Installation.get().seed} {reviewer} {ahead_of.call.key} {ahead_of.index}")
    if random.random() >= KNOWN_SHARE:
        return None
    finals = usable(FinalLabel.objects.filter(known_answer=True, turn__agent=ahead_of.agent_id))
    for model in (Label, Serving, Sighting):
        finals = finals.exclude(
            Exists(model.objects.filter(turn=OuterRef("pk"), reviewer=reviewer))
        )
    if not (unmet := list(finals.order_by("pk").values_list("pk", flat=True))):
        return None
    final = FinalLabel.objects.select_related("turn").get(pk=random.choice(unmet))
    if random.random() >= AS_SECOND_LOOK:
        return KnownAnswer(final.turn, [])
    places = [tuple(place) for place in final.places]
    return KnownAnswer(
        final.turn, marks(final.turn, places if final.hallucination else _decoy(final.turn, random))
    )


def _decoy(turn: Turn, random: Random) -> list[Place]:
    """True words that look accused: a false alarm's, else a number, else a few in a row."""
    flags = flags_of(turn.text, list(turn.verdicts.filter(detector=turn.detector_id, shadow=False)))
    if flagged := [words for flag in flags for words in flag.words]:
        return flagged
    words = list(WORD.finditer(turn.text))
    numbers = [at for at, word in enumerate(words) if word[0].isdigit()]
    if not words:
        return []
    at = random.choice(numbers or range(len(words)))
    return [(words[max(0, at - 1)].start(), words[: at + DECOY_WORDS - 1][-1].end())]
