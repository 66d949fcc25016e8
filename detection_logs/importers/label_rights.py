"""Whose labels a user may upload: a reviewer their own, a lead anyone's, and others none."""

from collections.abc import Iterator
from contextlib import suppress

from django.contrib.auth.models import User

from detection_logs.importers.transcript import Raw
from detection_logs.write_path import Refused
from detection_logs.write_path.validation import parse
from grounding.schema import Call, Label

LABEL, LEAD = "qa.review", "qa.rule"


def refusal_of_labels(raw: Raw, user: User) -> Refused | None:
    if user.has_perms([LABEL, LEAD]):
        return None
    refusals = (refusal_of_reviewer(label.reviewer, user) for label in _labels(raw))
    return next(filter(None, refusals), None)


def refusal_of_reviewer(reviewer: str, user: User) -> Refused | None:
    if not user.has_perm(LABEL):
        return Refused("label", "Your group may not label. Remove the labels, or ask a lead.")
    if reviewer != user.username and not user.has_perm(LEAD):
        return Refused("reviewer", f"Only a lead may name a reviewer other than {user}.")
    return None


def _labels(raw: Raw) -> Iterator[Label]:
    """As the write path will read them, which refuses whatever does not parse."""
    with suppress(Refused):
        item = parse(raw)
        if isinstance(item, Label):
            yield item
        elif isinstance(item, Call):
            yield from (label for turn in item.turns for label in turn.labels)
