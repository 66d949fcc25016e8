"""A turn's labels as revisions, although a QA sheet may have graded each of its sentences."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from operator import attrgetter

from detection_logs.models import Label
from grounding.schema import Harm
from grounding.text.spans import plain

GRAVITY = {False: 0, None: 1, True: 2}


def revisions(labels: Iterable[Label]) -> list[Label]:
    """One turn's labels, given in order of arrival, from the oldest to the latest.

    A reviewer's labels on several quotes become one.
    """
    ordered = sorted(labels, key=attrgetter("at"))
    by_quote: dict[str, dict[str, Label]] = defaultdict(dict)
    for label in ordered:
        if label.quote:
            by_quote[label.reviewer][plain(label.quote)] = label
    joined = {name: _joined(latest) for name, latest in by_quote.items() if len(latest) > 1}
    others = [label for label in ordered if not (label.quote and label.reviewer in joined)]
    return sorted([*others, *joined.values()], key=attrgetter("at"))


def _joined(by_quote: dict[str, Label]) -> Label:
    """A copy of the gravest, which marks what each of them found false."""
    labels = [by_quote[quote] for quote in sorted(by_quote)]
    joined = copy(max(labels, key=_gravity))
    false = [label for label in labels if label.hallucination]
    joined.spans = [span for label in false for span in label.spans or [{"text": label.quote}]]
    return joined


def _gravity(label: Label) -> tuple[int, bool, bool]:
    return GRAVITY[label.hallucination], label.harm == Harm.SERIOUS, bool(label.spans)
