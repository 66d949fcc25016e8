"""How the labels of one turn come to a judgement, and whether another review is wanted.

Reviewers err too, and their errors count most where they contradict the detector. Such a label
gets up to two more blind reviews. A missed hallucination is the likelier slip, so one reviewer who
sees it is enough.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from detection_logs.models import Label, Source

FIRST_REVIEWS = (Source.QUEUE, Source.COMPARISON)
FURTHER_REVIEWS = (Source.SECOND, Source.OVERLAP)


@dataclass(frozen=True)
class Consensus:
    hallucination: bool | None
    label: Label
    disputed: bool = False
    wants: Source | None = None


def consensus(labels: Sequence[Label], flags: Collection[bool], *, overlap: bool) -> Consensus:
    """`labels` are the revisions in order of arrival, and `flags` what the detectors said.

    `overlap` says that the turn was picked, at random, to measure agreement.
    """
    by_time = sorted(labels, key=lambda label: label.at)
    if rulings := [label for label in by_time if label.source == Source.RULING]:
        return Consensus(rulings[-1].hallucination, rulings[-1])
    standing = {label.reviewer: label for label in by_time}
    # A revision keeps the part that its reviewer's blind label played.
    parts = {
        label.reviewer: label.source
        for label in labels
        if label.source in FIRST_REVIEWS + FURTHER_REVIEWS
    }
    if not parts:
        return _majority(list(standing.values()))
    blind = [standing[reviewer] for reviewer in parts]
    result = _blind(blind, flags)
    if overlap and len(blind) == 1:
        return Consensus(result.hallucination, result.label, wants=Source.OVERLAP)
    return result


def _blind(labels: list[Label], flags: Collection[bool]) -> Consensus:
    decided = [label for label in labels if label.hallucination is not None]
    if not decided:
        return Consensus(None, labels[0], wants=Source.SECOND if len(labels) == 1 else None)
    first, *further = decided
    differ = any(label.hallucination != first.hallucination for label in further)
    if all(flag == first.hallucination for flag in flags):
        return Consensus(first.hallucination, first, disputed=differ)
    if seen := [label for label in further if label.hallucination]:
        return Consensus(True, seen[0] if not first.hallucination else first)
    if len(further) >= 2:
        return Consensus(False, further[0])
    wants = Source.SECOND if len(labels) - labels.index(first) < 3 else None
    return Consensus(first.hallucination, first, disputed=differ, wants=wants)


def _majority(labels: list[Label]) -> Consensus:
    yes = [label for label in labels if label.hallucination]
    no = [label for label in labels if label.hallucination is False]
    if len(yes) == len(no):
        return Consensus(None, labels[0], disputed=bool(yes))
    most = yes if len(yes) > len(no) else no
    fullest = max(most, key=lambda label: (bool(label.spans), bool(label.type)))
    return Consensus(fullest.hallucination, fullest)
