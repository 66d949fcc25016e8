"""Replaces what must never be stored, character for character."""

import re
from collections.abc import Sequence
from typing import Any

from grounding.personal.digits import may_hold
from grounding.personal.json_text import ESCAPE, Scalar, is_json, scalars, without_escapes
from grounding.personal.secret_numbers import SSN_LENGTH, secret_numbers

MASK = "*"

Patterns = Sequence[re.Pattern[str]]


def mask(text: str, patterns: Patterns = ()) -> str:
    """Put `*` over card numbers, social security numbers and whatever `patterns` match.

    The length never changes, masking twice is masking once, and JSON stays JSON.
    """
    if not patterns and not may_hold(text, SSN_LENGTH):
        return text
    while (masked := _mask_once(text, patterns)) != text:
        text = masked  # What is left of a run of digits can be a number of its own.
    return text


def mask_json(value: Any, patterns: Patterns = ()) -> Any:
    """Mask the keys, strings and numbers of a JSON value. A masked number becomes a string."""
    return _mask_value(value, patterns, "")


def _mask_value(value: Any, patterns: Patterns, key: str) -> Any:
    if isinstance(value, dict):
        masked: dict[str, Any] = {}
        for name, inner in value.items():
            new_name = mask(name, patterns)
            if new_name != name and (new_name in masked or new_name in value):
                new_name += f" ({len(masked) + 1})"
            masked[new_name] = _mask_value(inner, patterns, name)
        return masked
    if isinstance(value, list):
        return [_mask_value(inner, patterns, key) for inner in value]
    if value is None or isinstance(value, bool):
        return value
    text = str(value)
    if is_json(text):
        return mask(text, patterns)
    covered = _settled(text, patterns, key)
    return value if covered == text else covered


def _mask_once(text: str, patterns: Patterns) -> str:
    if not is_json(text):
        return _cover(text, patterns, "")
    parts, done = [], 0
    for scalar in scalars(text):
        parts += [text[done : scalar.start], _mask_scalar(scalar, patterns)]
        done = scalar.start + len(scalar.text)
    return "".join(parts) + text[done:]


def _mask_scalar(scalar: Scalar, patterns: Patterns) -> str:
    masked = _cover(scalar.text, patterns, scalar.key)
    if masked == scalar.text:
        return masked
    if not scalar.quoted:
        return f'"{MASK * (len(masked) - 2)}"' if len(masked) > 1 else "0"
    characters = list(masked)
    for escape in ESCAPE.finditer(scalar.text):
        start, end = escape.span()
        if masked[start:end] != escape[0]:  # Half an escape is not JSON.
            characters[start:end] = MASK * (end - start)
    return "".join(characters)


def _settled(text: str, patterns: Patterns, key: str) -> str:
    while (covered := _cover(text, patterns, key)) != text:
        text = covered
    return text


def _cover(text: str, patterns: Patterns, key: str) -> str:
    spans = [match.span() for pattern in patterns for match in pattern.finditer(text)]
    if len(text) >= SSN_LENGTH and may_hold(text, SSN_LENGTH):
        pieces = secret_numbers(without_escapes(text), key)
        spans += [(piece.start, piece.end) for piece in pieces]
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = MASK * (end - start)
    return "".join(characters)
