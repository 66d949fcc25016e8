"""Compares a value that was stored masked with one that is sent again."""

import re
from typing import Any

from grounding.personal.masks import MASK, Patterns, mask, mask_json

# A bare number in a JSON text gives up its first and last characters for quotes.
QUOTE_FOR_DIGIT = re.compile(r'"[0-9-]|[0-9-]"')


def agree(stored: Any, sent: Any, patterns: Patterns = ()) -> bool:
    """Whether they are the same but for masking, of which either may have more."""
    if stored == sent or _fit(stored, sent):
        return True
    if isinstance(sent, str):
        return len(str(stored)) == len(sent) and _fit(stored, mask(sent, patterns))
    return isinstance(sent, dict | list) and _fit(stored, mask_json(sent, patterns))


def _fit(stored: Any, sent: Any) -> bool:
    if isinstance(stored, dict) and isinstance(sent, dict):
        return stored.keys() == sent.keys() and all(_fit(stored[key], sent[key]) for key in stored)
    if isinstance(stored, list) and isinstance(sent, list):
        return len(stored) == len(sent) and all(map(_fit, stored, sent))
    if stored == sent:
        return True
    if not {type(stored), type(sent)} <= {str, int, float} or len(str(stored)) != len(str(sent)):
        return False
    pairs = [a + b for a, b in zip(str(stored), str(sent), strict=True) if a != b]
    return bool(pairs) and all(MASK in pair or QUOTE_FOR_DIGIT.match(pair) for pair in pairs)
