"""How the labels of one turn come to its final label, and which further look is wanted.

Misses are rare, so a reviewer's own slips would swamp them. A first look is blind. If it disagrees
with the live detector, a second look is shown the marked words and decides. A lead overrides both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from detection_logs.models import Label, Source

BLIND = (Source.QUEUE, Source.COMPARISON, Source.OVERLAP)
UNASKED = (Source.HAND_PICKED, Source.IMPORTED)
ASIDE = (Source.KNOWN, Source.RECHECK)
"""These test a reviewer or serve a comparison, and never decide a turn."""


@dataclass
class Look:
    """One reviewer's part in judging the turn. A revision changes its answer, not its part."""

    original: Label
    label: Label

    @property
    def source(self) -> str:
        return self.original.source

    @property
    def answer(self) -> bool | None:
        return self.label.hallucination


@dataclass
class Decision:
    hallucination: bool | None
    labels: list[Label]
    """The deciding label, then those that agree with it."""
    first_look: bool | None = None
    disputed: bool = False
    wants_second_look: bool = False
    wants_overlap: bool = False
    accusers: list[Label] = field(default_factory=list)
    """The labels whose marks a second look is shown."""


def decide(
    labels: Sequence[Label], fits_detector: Callable[[Label], bool], *, overlap: bool
) -> Decision | None:
    """`labels` are the revisions, oldest first. `overlap` says that the turn was picked, at
    random, to measure agreement.
    """
    if not (looks := looks_of(labels)):
        return None
    blind = [look for look in looks if look.source in BLIND]
    decided = [look for look in looks if look.answer is not None]
    first = next((look for look in blind if look.answer is not None), None)
    seconds = [look for look in looks if look.source == Source.SECOND]

    def standing(look: Look) -> Decision:
        agreeing = [each.label for each in looks if each is not look and each.answer == look.answer]
        said = first.original.hallucination if first else None
        return Decision(look.answer, [look.label, *agreeing], said)

    if rulings := [look for look in looks if look.source == Source.RULING]:
        return standing(max(rulings, key=lambda look: look.label.at))
    if not decided:
        decision = standing(looks[0])
        decision.wants_overlap = len(blind) == len(looks) == 1
        return decision
    if seconds and seconds[-1].answer is not None:
        decision = standing(seconds[-1])
        later = [look for look in decided if look.label.at > seconds[-1].original.at]
        decision.disputed = _objects(later, decision.hallucination)
        return decision

    votes = [look for look in decided if look.source == Source.IMPORTED]
    if not first and votes:
        yes = [look for look in votes if look.answer]
        no = [look for look in votes if not look.answer]
        if len(yes) == len(no):
            return Decision(None, [votes[0].label], disputed=True)
        decision = standing(max(yes, no, key=len)[0])
        others = [look for look in decided if look.source != Source.IMPORTED]
        decision.disputed = _objects(others, decision.hallucination)
        return decision

    decision = standing(first or decided[0])
    # A second look that could not judge has not settled anything, and nor would a third.
    decision.disputed = bool(seconds) or _objects(decided, decision.hallucination)
    if not decision.disputed:
        contested = any(look.answer != decision.hallucination for look in decided)
        unconfirmed = first or len(decided) == 1
        decision.wants_second_look = contested or bool(
            unconfirmed and not fits_detector(decision.labels[0])
        )
        decision.wants_overlap = overlap and len(blind) == 1
        decision.accusers = [look.label for look in decided if look.answer]
    return decision


def looks_of(labels: Sequence[Label]) -> list[Look]:
    looks: list[Look] = []
    latest: dict[str, Look] = {}
    for label in labels:
        if label.source in UNASKED and label.reviewer in latest:
            latest[label.reviewer].label = label
        elif label.source not in ASIDE:
            looks.append(Look(label, label))
            latest[label.reviewer] = looks[-1]
    return looks


def _objects(looks: Sequence[Look], hallucination: bool | None) -> bool:
    """Whether someone who was not asked says otherwise. No further look would outrank them."""
    return any(look.label.source in UNASKED and look.answer != hallucination for look in looks)
