"""Keeps callers' words out of the logs."""

import logging
import traceback
from typing import Any

from django.db import OperationalError

ABOUT_THE_MACHINE = (ImportError, MemoryError, OperationalError, OSError)


class Formatter(logging.Formatter):
    """A traceback with no messages, since an exception often quotes the value that caused it."""

    def formatException(self, info: Any) -> str:
        chain: list[BaseException] = []
        error = info[1]
        while error and error not in chain:
            chain.append(error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nThat led to:\n".join(map(_described, reversed(chain)))


def _described(error: BaseException) -> str:
    message = f": {error}" if isinstance(error, ABOUT_THE_MACHINE) else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}{message}"
