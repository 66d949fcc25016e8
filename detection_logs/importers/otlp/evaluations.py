"""Reads `gen_ai.evaluation.result` as a verdict, without guessing the direction of a score."""

import re

from django.conf import settings
from pydantic import Field

from detection_logs.importers.foreign import Foreign
from detection_logs.importers.models import Evaluation
from detection_logs.importers.otlp.records import Record
from detection_logs.write_path import Refused
from detection_logs.write_path.validation import shown
from grounding.fields import Name, OptionalName, OptionalText

RESULT = "gen_ai.evaluation.result"
ABOUT_TRUTH = re.compile("hallucinat|faithful|grounded|factual", re.IGNORECASE)
# Whether each label means a hallucination. The first kind says so whatever the evaluation's name.
PLAIN_LABELS = {
    **dict.fromkeys(("hallucinated", "hallucination", "unfaithful", "ungrounded"), True),
    **dict.fromkeys(("factual", "faithful", "grounded"), False),
}
GRADES = {"fail": True, "incorrect": True, "pass": False, "correct": False}
SCORES = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Attributes(Foreign):
    name: Name = Field(alias="gen_ai.evaluation.name")
    score: float | None = Field(None, alias="gen_ai.evaluation.score.value")
    label: OptionalText = Field("", alias="gen_ai.evaluation.score.label")
    explanation: OptionalText = Field("", alias="gen_ai.evaluation.explanation")
    response: OptionalName = Field("", alias="gen_ai.response.id")
    conversation: OptionalName = Field("", alias="gen_ai.conversation.id")
    error: OptionalText = Field("", alias="error.type")


def read_evaluation(record: Record) -> Evaluation | None:
    """None if it failed, which means "not judged", or if it is about something else."""
    sent = Attributes.read(record.attributes)
    label = sent.label.strip().lower()
    direction = settings.OTLP_SCORES.get(sent.name) or record.direction
    if sent.error or not (direction or label in PLAIN_LABELS or ABOUT_TRUTH.search(sent.name)):
        return None
    if not (record.span or sent.response):
        raise Refused("gen_ai.response.id", "Give this, or emit the result inside the judged span.")
    severity = _severity(SCORES.get(label) if sent.score is None else sent.score, direction)
    hallucination = (PLAIN_LABELS | GRADES).get(label)
    if hallucination is None:
        if severity is None:
            raise Refused(
                "gen_ai.evaluation.score.label",
                f"It is unclear what {shown(sent.name)} means by {shown(sent.label or sent.score)}."
                " Label it pass or fail, or give its direction in MISSPOKE_OTLP_SCORES.",
            )
        hallucination = severity >= 0.5
    verdict: dict[str, object] = {"hallucination": hallucination}
    if record.reviewer:
        verdict |= {"reviewer": record.reviewer, "note": sent.explanation}
    else:
        verdict |= {"detector": sent.name, "severity": severity, "reason": sent.explanation}
    return Evaluation(
        span=record.span, response=sent.response, call_key=sent.conversation, verdict=verdict
    )


def _severity(score: float | None, direction: str | None) -> float | None:
    if score is None or direction not in ("high", "low"):
        return None
    if not 0 <= score <= 1:
        raise Refused("gen_ai.evaluation.score.value", f"It should be from 0 to 1, not {score}.")
    return score if direction == "high" else round(1 - score, 12)
