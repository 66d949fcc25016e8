"""What every platform's module provides."""

import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from detection_logs.importers.transcript import Raw
from detection_logs.write_path import Refused


class NotSigned(Exception):
    """The request does not prove that the platform sent it. The message says why."""


@dataclass(frozen=True)
class Platform:
    name: str
    read: Callable[[Any], list[Raw]]
    """A call for each agent who spoke. None for another event or silence. Raises `Refused`."""
    recognises: Callable[[Raw], bool]
    """Whether an object in a file is this platform's."""
    id_pattern: str
    """Finds the call's id in a payload's text, so that even a broken one can be erased."""
    header: str = ""
    check: Callable[[str, bytes, str], bool] | None = None
    """Whether the header's value fits the body and a secret. May raise `NotSigned`."""


def same(sent: str, expected: str) -> bool:
    return hmac.compare_digest(sent.encode(errors="replace"), expected.encode(errors="replace"))


def sign(secret: str, message: bytes) -> str:
    return hmac.new(secret.encode(), message, "sha256").hexdigest()


def require_recent(signed_at: float, minutes: int) -> None:
    if abs(time.time() - signed_at) > minutes * 60:
        raise NotSigned(f"The signature's time is over {minutes} minutes from this server's clock.")


def require_silence(name: str, transcript: Any) -> None:
    """For a payload that gave no turns, and a field in which its words may be all the same."""
    if transcript and str(transcript).strip():
        raise Refused(name, "This field holds words, but not in the form of the platform's turns.")


def filled(**fields: Any) -> Raw:
    return {name: value for name, value in fields.items() if value not in (None, "")}
