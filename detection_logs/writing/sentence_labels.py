"""Makes one label of those that a reviewer gave to different sentences of a turn."""

from collections import defaultdict
from operator import attrgetter

from detection_logs.models import Label
from detection_logs.writing.draft import Draft
from detection_logs.writing.placing import plain
from grounding.schema import Harm

GRAVITY = {False: 0, None: 1, True: 2}


def keep_the_gravest(draft: Draft) -> None:
    """Each quote has its own revisions. The gravest stands, and the others are withdrawn."""
    by_turn: dict[tuple[str, int], list[Label]] = defaultdict(list)
    for label in draft.labels:
        if label.quote and label.turn_index is not None:
            by_turn[label.reviewer, label.turn_index].append(label)
    for labels in by_turn.values():
        latest = {plain(label.quote): label for label in sorted(labels, key=attrgetter("at"))}
        if len(latest) > 1:
            gravest = max(sorted(latest), key=lambda quote: _gravity(latest[quote]))
            for label in labels:
                draft.set(label, withdrawn=plain(label.quote) != gravest)


def _gravity(label: Label) -> tuple[int, bool, bool]:
    return GRAVITY[label.hallucination], label.harm == Harm.SERIOUS, bool(label.span)
