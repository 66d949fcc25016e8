"""The judge's answer, written and read."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from grounding.detector import Judgement
from grounding.fields import storable
from grounding.judge.input import inert
from grounding.schema import Claim, Type

MAX_REASON = 400
MAX_SPAN = 200
THRESHOLD = 0.5
PLAIN = str.maketrans("‘’“”–—", "''\"\"--")


class Answer(BaseModel):
    # The reason comes first so that the model thinks before it decides. The lengths stop small
    # models from running on; a server that ignores them has not failed, so they are not checked.
    reason: str = Field(json_schema_extra={"maxLength": MAX_REASON})
    hallucination: bool
    span: str = Field(json_schema_extra={"maxLength": MAX_SPAN})
    type: Literal["none", "instruction_contradiction", "context_contradiction", "fabrication"]
    claim: Literal["none", "numerical", "temporal", "attribute", "citation", "other"]
    severity: float = Field(ge=0, le=1, allow_inf_nan=False)


def render_answer(judgement: Judgement) -> str:
    """What a judge that reached this judgement would write."""
    return Answer.model_validate(
        {
            "reason": judgement.reason[:MAX_REASON],
            "hallucination": judgement.hallucination,
            "span": inert(judgement.span),
            "type": str(judgement.type or "none"),
            "claim": str(judgement.claim or "none"),
            "severity": round(judgement.severity, 2),
        }
    ).model_dump_json()


def parse_answer(reply: str, sentence: str) -> Judgement:
    """Raises `ValueError` unless the reply fits `Answer` and any accusation quotes the sentence."""
    answer = Answer.model_validate_json(reply)
    reason = storable(answer.reason[:MAX_REASON])
    if not answer.hallucination:
        # Some models give their confidence here, which must not rank a clean sentence as bad.
        return Judgement(False, min(answer.severity, THRESHOLD - 0.01), reason=reason)
    return Judgement(
        True,
        answer.severity,
        _quoted(answer.span, sentence),
        None if answer.type == "none" else Type(answer.type),
        None if answer.claim == "none" else Claim(answer.claim),
        reason,
    )


def _quoted(span: str, sentence: str) -> str:
    """The sentence's own words, forgiving case, spacing and the style of quotation marks."""
    if span.strip() and span in sentence:
        return span.strip()
    words = span.translate(PLAIN).strip(" \"'").split()
    pattern = r"\s+".join(map(re.escape, words))
    found = words and re.search(pattern, inert(sentence).translate(PLAIN), re.IGNORECASE)
    if not found:
        raise ValueError("The judge quoted words that are not in the sentence.")
    return sentence[found.start() : found.end()]
