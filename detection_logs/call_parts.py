"""A transferred conversation is one call for each agent, since a call has one agent and one prompt.

The first agent's call keeps the platform's id, and is the whole. The others are its parts. Each
holds the conversation under the same indexes, with what other agents said as a tool's turn.
"""

import re
from typing import Any

MAX_PARTS = 20
ANOTHER_AGENT = "another agent"
"""The name of such a turn. Its `arguments` say which part judges it: {"part": 2}."""

_PART = re.compile(r"(.+)~part[0-9]{1,2}", re.DOTALL)


def part_key(whole: str, number: int) -> str:
    return whole if number == 1 else f"{whole}~part{number}"


def whole_key(key: str) -> str:
    return found[1] if "~part" in key and (found := _PART.fullmatch(key)) else key


def family_keys(key: str) -> list[str]:
    """Every key that the same conversation may have."""
    return [part_key(whole_key(key), number) for number in range(1, MAX_PARTS + 1)]


def part_that_judges(turn: Any) -> int | None:
    """For a turn of the whole, stored or sent, that a later agent said."""
    if turn.name != ANOTHER_AGENT or not isinstance(turn.arguments, dict):
        return None
    return number if (number := turn.arguments.get("part")) in range(2, MAX_PARTS + 1) else None
