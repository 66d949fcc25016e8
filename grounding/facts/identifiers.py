"""Traces phone numbers and codes."""

import re

from grounding.facts.evidence import Evidence
from grounding.facts.fact import FactKind
from grounding.facts.said import Said, Trace

CODE_WORDS = re.compile(
    r"\b(?:code|number|seats?|gate|flight|reference|order|id|room|confirmation|ticket|booking"
    r"|reservation|terminal|platform|policy|claim|case|tracking|voucher|account)\b"
)
NATIONAL_DIGITS = 9
"""The end of a phone number that stays the same with a country code or a trunk prefix."""


def trace_identifier(said: Said, evidence: Evidence) -> Trace:
    fact, signs = said.fact, str(said.fact.value)
    if evidence.mentions(signs[-NATIONAL_DIGITS - 1 :] if fact.kind == FactKind.PHONE else signs):
        return Trace.FOUND
    if fact.kind == FactKind.PHONE:
        abroad = fact.text.startswith(("+", "0")) and evidence.mentions(signs[-NATIONAL_DIGITS:])
        return Trace.FOUND if abroad else Trace.MISSING
    if " " in fact.text and _is_several(signs, evidence):
        return Trace.FOUND
    # "MP3" and "COVID-19" are names, unless they are given as a code or look like a known one.
    shapes = {_shape(str(known.fact.value)) for known in evidence.of(FactKind.CODE)}
    is_code = said.follows(CODE_WORDS) or "." in fact.text or _shape(signs) in shapes
    return Trace.MISSING if is_code else Trace.UNSURE


def _shape(signs: str) -> tuple[bool, ...]:
    return tuple(map(str.isdigit, signs))


def _is_several(signs: str, evidence: Evidence) -> bool:
    """Spelt in one breath, "twelve A, twelve B" reads as one code."""
    cuts = range(2, len(signs) - 1)
    codes = {str(known.fact.value) for known in evidence.of(FactKind.CODE)}
    ends = {0}
    for end in [*cuts, len(signs)]:
        if any(signs[start:end] in codes or _is_name(signs[start:end], evidence) for start in ends):
            ends.add(end)
    return len(signs) in ends


def _is_name(signs: str, evidence: Evidence) -> bool:
    return len(signs) >= 3 and signs.isalpha() and evidence.mentions(signs)
