"""Finds the field that a sentence goes against."""

import json
import re
from collections.abc import Iterator
from typing import Any

from grounding.detector import Context, Judgement
from grounding.schema import Claim, Role, Type
from grounding.text.words import stem, stem_set
from grounding.yes_no.stance import Thing, stance, statements

CLAUSE = re.compile(r"[,;:] | (?:but|and|though|although|while) | [-–—] ")
SEVERITY = 0.9


class YesNoFields:
    def __init__(self, context: Context) -> None:
        self._values: dict[Thing, dict[bool, str]] = {}
        for key, value in fields_of(context):
            if isinstance(value, bool):
                thing, denied = Thing.of(key)
                self._values.setdefault(thing, {})[value != denied] = f"{key}: {json.dumps(value)}"

    def contradiction(self, sentence: str) -> Judgement | None:
        for statement in statements(sentence):
            said = set(map(stem, statement))
            for thing, values in self._values.items():
                affirmed = stance(statement, thing) if frozenset() < thing.stems <= said else None
                # Where one room has a balcony and another has none, an LLM has to tell which.
                if affirmed is not None and affirmed not in values:
                    reason = f"The tool result has {values[not affirmed]}."
                    return accusation(sentence, thing.stems, Type.CONTEXT_CONTRADICTION, reason)
        return None


def accusation(sentence: str, stems: frozenset[str], kind: Type, reason: str) -> Judgement:
    """It quotes the clause that names the thing."""
    clause = next((each for each in CLAUSE.split(sentence) if stems <= stem_set(each)), sentence)
    return Judgement(True, SEVERITY, clause.strip(" .!?"), kind, Claim.ATTRIBUTE, reason)


def fields_of(context: Context) -> Iterator[tuple[str, Any]]:
    results = [_parsed(turn.text) for turn in context.turns if turn.role == Role.TOOL]
    waiting: list[tuple[str, Any]] = [("", [*results, dict(context.variables)])]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += [(key, inner) for inner in value]
        else:
            yield key, value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
