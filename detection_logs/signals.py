"""How higher packages hear of changes. Receivers run inside the writer's transaction."""

from datetime import datetime
from typing import NamedTuple

from django.dispatch import Signal

from detection_logs.models import Cell, Source


class Move(NamedTuple):
    """An agent turn that is now counted elsewhere, or with no `after`, is about to be deleted."""

    turn_id: int
    before: Cell
    after: Cell | None


class Served(NamedTuple):
    """A turn that a reviewer was asked to label."""

    call: str
    reviewer: str
    turn: int
    shown_as: int
    """The index by which the reviewer knows it."""
    at: datetime
    source: Source | None
    """How their next label on it came. None once they have answered."""


labels_arriving = Signal()
"""With the ids of `calls` and the names of `reviewers`. Returns their `Served`, oldest first."""

turns_changed = Signal()
"""With `moves`; `labelled`, the labelled turns with a new label or verdict; and `new_labels`."""

calls_erased = Signal()
"""With `call_ids`, and `expired`: true for retention, false for a request to erase.

Whatever holds a copy of a call's text removes it on this signal, while the call still has it.
"""

calls_masked = Signal()
"""With `call_ids`: words that these calls had stored are now masked, so copies of them must go."""
