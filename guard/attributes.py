"""Checks what an answer says that things have or are, against the tool results."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from grounding.detector import Case, Context, Judgement, NotJudged
from grounding.schema import Claim, Role, Type
from grounding.words import stem_set
from guard.tiers import CLEAN

CLAUSE = re.compile(r"[,;:] | (?:but|and|though|although|while) | [-–—] ")
DENIAL = re.compile(r"\b(?:no|not|non|never|without|cannot|neither|nor|unavailable)\b|n['’]t", re.I)
SUPPOSING = re.compile(r"\b(?:if|whether|unless)\b", re.IGNORECASE)
# Of "pets_allowed" or "has_pool", an answer need only say "pets" or "pool".
PADDING = stem_set("allowed available included includes offered enabled non")
SEVERITY = 0.9


class Attributes:
    """Yes-or-no fields are checked unasked. `vocabulary` adds things that a model may promise
    although no result mentions them, such as "sea view".
    """

    name = "attributes@1"
    threshold = 0.5

    def __init__(self, vocabulary: Iterable[str] = ()) -> None:
        self._vocabulary = {term: stem_set(term) for term in vocabulary if stem_set(term)}

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        return [self._judge(case) for case in cases]

    def _judge(self, case: Case) -> Judgement:
        if case.sentence.endswith("?") or SUPPOSING.search(case.sentence):
            return CLEAN
        flags, texts = _evidence(case.context)
        for clause in CLAUSE.split(case.sentence):
            said, affirmed = stem_set(clause), not DENIAL.search(clause)
            for stems, values in flags.items():
                # Where one room has a balcony and another has none, the LLM has to tell which.
                if stems <= said and affirmed not in values:
                    reason = f"The tool result has {values[not affirmed]}."
                    return _false(clause, Type.CONTEXT_CONTRADICTION, reason)
            for term, stems in self._vocabulary.items() if affirmed else ():
                if stems <= said and not any(stems <= known for known in texts):
                    return _false(clause, Type.FABRICATION, f'No tool result mentions "{term}".')
        return CLEAN


def _false(clause: str, kind: Type, reason: str) -> Judgement:
    return Judgement(True, SEVERITY, clause.strip(" .!"), kind, Claim.ATTRIBUTE, reason)


def _evidence(
    context: Context,
) -> tuple[dict[frozenset[str], dict[bool, str]], list[frozenset[str]]]:
    """The yes-or-no fields by their words, and the words of everything that is affirmed."""
    flags: dict[frozenset[str], dict[bool, str]] = {}
    texts = [stem_set(line) for line in context.prompt.splitlines()]
    results = [_parsed(turn.text) for turn in context.turns if turn.role is Role.TOOL]
    for key, value in _fields("", [*results, dict(context.variables)]):
        if isinstance(value, bool) and (stems := stem_set(key) - PADDING):
            holds = value != bool(DENIAL.search(key.replace("_", " ")))  # As "non_refundable".
            flags.setdefault(stems, {})[holds] = f"{key}: {json.dumps(value)}"
        if value:
            texts.append(stem_set(f"{key} {value}"))
    return flags, texts


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _fields(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(name, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(key, inner)
    else:
        yield key, value
