"""What the guard needs of whatever turns text into sound."""

from typing import Protocol


class Speech(Protocol):
    """A position counts the characters of all the text that was queued and not dropped."""

    def queue(self, text: str) -> int:
        """Play `text` after what is queued already. Returns the position at which it starts."""

    def played(self) -> int:
        """How far the caller has heard. A word counts from the moment that it begins."""

    def drop(self, start: int) -> int:
        """Drop everything from `start` on, and return the position at which speech now ends.

        That is past `start` if it has played further. It may be before `start` if audio cannot
        be cut there, and had to stop at once.
        """

    async def drained(self) -> None:
        """Return when nothing is left to play."""
