"""Finds the looks that a batch's labels answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from detection_logs.models import Label
from detection_logs.signals import Served, labels_arriving
from detection_logs.write_path.validation import Item
from grounding import schema


def served_turns(items: Sequence[Item]) -> dict[str, list[Served]]:
    """By the call's id. A lone label that names a turn as it was shown gets the real index."""
    lone = [item for item in items if isinstance(item, schema.LoneLabel)]
    senders = {(label.call, label.reviewer) for label in lone}
    for call in (item for item in items if isinstance(item, schema.Call)):
        senders |= {(call.id, label.reviewer) for turn in call.turns for label in turn.labels}
    if not senders:
        return {}
    calls, reviewers = map(set, zip(*senders, strict=True))
    answers: Any = labels_arriving.send(Label, calls=calls, reviewers=reviewers)
    found: list[Served] = [each for _, served in answers for each in served]
    real = {(each.call, each.reviewer, each.shown_as): each.turn for each in found}
    for label in lone:
        if label.turn is not None:
            label.turn = real.get((label.call, label.reviewer, label.turn), label.turn)
    by_call = defaultdict(list)
    for each in found:
        by_call[each.call].append(each)
    return by_call
