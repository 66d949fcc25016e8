"""How higher packages hear of changes. Receivers run inside the writer's transaction."""

from typing import NamedTuple

from django.dispatch import Signal

from detection_logs.models import Cell


class Move(NamedTuple):
    """A checked turn that is now counted elsewhere, or with no `after`, is about to be deleted."""

    turn_id: int
    before: Cell
    after: Cell | None


turns_changed = Signal()
"""With `moves`; `labelled`, the labelled turns with a new label or verdict; and `new_labels`."""

calls_erased = Signal()
"""With `call_ids`, and `expired`: true for retention, false for a request to erase.

Whatever holds a copy of a call's text removes it on this signal.
"""
