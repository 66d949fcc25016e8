"""Timestamps that carry a zone, as they read in the zone that the agent speaks in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

from dateutil import tz

STAMP = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z\b|[+-]\d\d:\d\d| UTC)"
    r"|(?<![\w.+-])(?P<epoch>1\d{9})(?:\d{3})?\b"
)
REGION = re.compile(r"\b(?:Africa|America|Asia|Australia|Europe|Pacific)(?:/[A-Z][A-Za-z_]+){1,2}")
SPOKEN = {
    "America/New_York": r"E[SD]?T|(?i:eastern)",
    "America/Chicago": r"C[SD]?T|(?i:central(?! europe))",
    "America/Denver": r"M[SD]?T|(?i:mountain)",
    "America/Los_Angeles": r"P[SD]?T|(?i:pacific)",
    "Europe/London": "BST",
    "Europe/Paris": r"CES?T|(?i:central european)",
    "UTC": "UTC|GMT",
}
AFTER_A_TIME = {zone: re.compile(rf"[ ,(]*(?:{names})\b") for zone, names in SPOKEN.items()}


def stamps(text: str) -> Iterator[datetime]:
    for found in STAMP.finditer(text):
        with suppress(ValueError):
            if found["epoch"]:
                yield datetime.fromtimestamp(int(found["epoch"]), UTC)
            elif 1 < int(found[0][:4]) < 9999:
                yield datetime.fromisoformat(found[0].replace(" UTC", "Z"))


def regions(text: str) -> Iterator[tzinfo]:
    """The zones that a prompt or a record names, such as America/New_York."""
    return filter(None, map(tz.gettz, REGION.findall(text)))


def zone_said(after: str) -> tzinfo | None:
    """The zone that the words after a time name."""
    return next((tz.gettz(zone) for zone, name in AFTER_A_TIME.items() if name.match(after)), None)
