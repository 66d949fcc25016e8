"""Finds a table's header among its first rows, and says which column is which."""

from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from detection_logs.importers.files.cells import plain
from detection_logs.importers.files.entries import Unreadable
from detection_logs.importers.files.grids import Grid, Row
from detection_logs.importers.files.options import COLUMNS, Options
from detection_logs.importers.messages.vocabulary import key_of
from detection_logs.write_path.validation import shown
from grounding.limits import MAX_ID_LENGTH

ROWS_SEARCHED = 50
SPEAKERS = ("speaker", "sender", "participant")
OTHER_NAMES = {"call": "call_id", "turn": "turn_index", "note": "notes"}


@dataclass
class Header:
    grid: Grid
    row: Row
    places: dict[str, list[int]]
    """Where each of our columns is. More than one place is a fault."""

    @property
    def has_turns(self) -> bool:
        return "role" in self.places and "text" in self.places

    @property
    def unread(self) -> list[str]:
        read = {places[0] for places in self.places.values()}
        return [c.strip() for at, c in enumerate(self.row.cells) if c.strip() and at not in read]

    @property
    def names_speakers(self) -> bool:
        """Then it is a table of turns, whatever labels it also has, unless it quotes them."""
        named = "role" in self.places or any(key_of(name) in SPEAKERS for name in self.unread)
        return named and "quote" not in self.places

    def check(self, options: Options) -> None:
        """Raises `Unreadable`, once for the table and not for each of its rows."""
        has = set(self.places)
        for ours, places in self.places.items():
            if len(places) > 1:
                message = f"{len(places)} columns are named `{ours}`. Rename all but one."
                raise Unreadable(message, self.row.number)
        has |= {name for name in ("agent", "started_at", "reviewer") if getattr(options, name)}
        has |= {"turn"} if "quote" in has else set()
        needed = ["call"]
        opinions = has & {"label", "hallucination", "reviewer", "detector"}
        if self.has_turns or self.names_speakers or not opinions:
            needed += ["role", "text", "agent", "started_at"]
        else:
            needed += ["turn"]
        for who, what in (("reviewer", "label"), ("detector", "hallucination")):
            needed += [who, what] if self.places.keys() & {who, what} else []
        if not self.has_turns and "hallucination" not in has and "reviewer" in has:
            needed += ["label"]
        if not self.has_turns and has >= {"label", "hallucination"}:
            needed += ["role", "text"]  # Alone, a row can be a label or a verdict, but not both.
        if missing := [name for name in dict.fromkeys(needed) if name not in has]:
            raise Unreadable(self._lacks(missing), self.row.number)

    def _lacks(self, missing: list[str]) -> str:
        names = ", ".join("`turn` or `quote`" if n == "turn" else f"`{n}`" for n in missing)
        theirs = ", ".join(shown(cell.strip()) for cell in self.row.cells[:30] if cell.strip())
        given = [f"--{n.replace('_', '-')}" for n in missing if hasattr(Options, n)]
        instead = f", or give {' and '.join(given)}" if given else ""
        return (
            f"The table has no column {names}. Its columns are {theirs}. "
            f"Map one with --column {missing[0]}=NAME{instead}."
        )


def find_header(grids: list[Grid], options: Options) -> Header | None:
    """The first row with the most of our columns, or else the widest row."""
    best: tuple[tuple[int, int], Header] | None = None
    for grid in grids:
        rows: Any = grid()
        with closing(rows):
            for row in islice(rows, ROWS_SEARCHED):
                header = Header(grid, row, _places(row.cells, options))
                known = len(header.places) if len(header.places) > 1 else 0
                score = known, 0 if known else sum(map(bool, row.cells))
                if any(row.cells) and (best is None or score > best[0]):
                    best = score, header
    return best[1] if best else None


def _places(cells: list[str], options: Options) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for at, cell in enumerate(cells):
        found.setdefault(plain(cell[:MAX_ID_LENGTH]).strip("#:*_"), []).append(at)
    mapped = {ours: plain(theirs).strip("#:*_") for ours, theirs in options.column.items()}
    places = {ours: found.get(theirs) for ours, theirs in mapped.items()}
    free = {name: at for name, at in found.items() if name not in mapped.values()}
    for ours in COLUMNS:
        places[ours] = places.get(ours) or free.get(ours) or free.get(OTHER_NAMES.get(ours, ours))
    return {ours: at for ours, at in places.items() if at}
