"""Joins the rows in which one reviewer marks several false stretches of one turn."""

from collections import defaultdict
from typing import Any

from detection_logs.importers.transcript import Raw
from grounding.schema import Harm


class Stretches:
    """Every label is noted before any is read, since a sheet may be sorted in any order."""

    def __init__(self) -> None:
        self.rows: dict[tuple[Any, ...], list[Raw]] = defaultdict(list)
        self.joined: dict[tuple[Any, ...], Raw] = {}

    def note(self, row: Raw, label: Raw) -> None:
        if key := _key(row, label):
            self.rows[key].append(label)

    def whole(self, row: Raw, label: Raw) -> Raw:
        """Each of the rows gives the same label, so that none of them revises another."""
        if not (key := _key(row, label)) or key not in self.rows:
            return label
        if key not in self.joined:
            self.joined[key] = _joined(self.rows[key])
        return self.joined[key]


def _key(row: Raw, label: Raw) -> tuple[Any, ...] | None:
    if not (label["hallucination"] and label.get("spans")):
        return None
    where = row["call"], row.get("turn"), row.get("quote")
    return *where, label["reviewer"], label.get("labelled_at")


def _joined(labels: list[Raw]) -> Raw:
    joined = {name: value for label in reversed(labels) for name, value in label.items()}
    joined["spans"] = list(dict.fromkeys(span for label in labels for span in label["spans"]))
    for name in joined.keys() & {"note", "correction"}:
        joined[name] = "\n".join(dict.fromkeys(label[name] for label in labels if name in label))
    if any(label.get("harm") == Harm.SERIOUS for label in labels):
        joined["harm"] = Harm.SERIOUS
    return joined
