"""The judge's answer, written and read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from grounding.detector import Judgement
from grounding.fields import storable
from grounding.judge.input import inert
from grounding.schema import Claim, Type
from grounding.text.spans import Place

MAX_REASON = 400
MAX_SPAN = 200
MAX_SPANS = 20
THRESHOLD = 0.5
PLAIN = str.maketrans("‘’“”–—", "''\"\"--")

Span = Annotated[str, Field(json_schema_extra={"maxLength": MAX_SPAN})]


class Answer(BaseModel):
    # It is flat, since not every server takes nested objects. The reason comes first so that the
    # model thinks before it decides. The lengths stop small models from running on; a server that
    # ignores them has not failed, so they are not checked.
    reason: str = Field(json_schema_extra={"maxLength": MAX_REASON})
    hallucination: bool
    span: Span
    more_spans: list[Span] = Field(default_factory=list, json_schema_extra={"maxItems": MAX_SPANS})
    type: Literal["none", "instruction_contradiction", "context_contradiction", "fabrication"]
    claim: Literal["none", "numerical", "temporal", "attribute", "citation", "other"]
    severity: float = Field(ge=0, le=1, allow_inf_nan=False)


def render_answer(judgement: Judgement, spans: Sequence[str] = ()) -> str:
    """What a judge that reached this judgement would write. `spans` are its span's false parts."""
    first, *more = map(inert, spans or [judgement.span])
    return Answer.model_validate(
        {
            "reason": inert(judgement.reason[:MAX_REASON]),
            "hallucination": judgement.hallucination,
            "span": first,
            "more_spans": more,
            "type": str(judgement.type or "none"),
            "claim": str(judgement.claim or "none"),
            "severity": round(judgement.severity, 2),
        }
    ).model_dump_json()


def parse_answer(reply: str, sentence: str) -> Judgement:
    return parse_turn_answer(reply, [sentence])[0]


def parse_turn_answer(reply: str, sentences: Sequence[str]) -> list[Judgement]:
    """One for each sentence, whose span runs from its first false word to its last.

    Raises `ValueError` unless the reply fits `Answer` and any accusation quotes what was said.
    """
    answer = Answer.model_validate_json(reply)
    reason = storable(answer.reason[:MAX_REASON])
    if not answer.hallucination:
        # Some models give their confidence here, which must not rank a clean sentence as bad.
        clean = Judgement(False, min(answer.severity, THRESHOLD - 0.01), reason=reason)
        return [clean] * len(sentences)
    text, places = "\n".join(sentences), []
    for span in [answer.span, *answer.more_spans[:MAX_SPANS]]:
        with suppress(StopIteration):
            places.append(next(_places(span, text)))
    kind = None if answer.type == "none" else Type(answer.type)
    claim = None if answer.claim == "none" else Claim(answer.claim)
    false = Judgement(True, answer.severity, "", kind, claim, reason)
    judgements, start = [], 0
    for sentence in sentences:
        end = start + len(sentence)
        own = [(max(a, start), min(b, end)) for a, b in places if a < end and start < b]
        span = text[min(own)[0] : max(b for _, b in own)] if own else ""
        judgements.append(replace(false, span=span) if span else Judgement(False, 0.0))
        start = end + 1
    if not any(each.hallucination for each in judgements):
        raise ValueError("The judge quoted words that are not in the sentence.")
    return judgements


def _places(span: str, text: str) -> Iterator[Place]:
    """The best fit first: "$4" is no part of "$40" if it also stands alone."""
    words = span.translate(PLAIN).strip(" \"'").split()
    for pattern, within, flags in (
        (re.escape(span.strip()), text, re.NOFLAG),
        (r"\s+".join(map(re.escape, words)), inert(text).translate(PLAIN), re.IGNORECASE),
    ):
        for form in (rf"(?<!\w){pattern}(?!\w|[.,]\d)", pattern) if pattern else ():
            yield from (found.span() for found in re.finditer(form, within, flags))
