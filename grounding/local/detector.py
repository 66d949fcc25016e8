"""Weighs a sentence's signals into a judgement, and says which of them decided it."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from grounding.detector import Case, Judgement, NotJudged
from grounding.facts.evidence import Evidence
from grounding.local.passages import Sources
from grounding.local.signals import Embeds, Infers, Reader, Reading
from grounding.local.weights import THRESHOLD, Cause, chances, load_weights
from grounding.models.embeddings import ModelUnavailable, load_embedder
from grounding.models.nli import load_nli
from grounding.schema import Claim, Type
from grounding.text.language import OTHER_LANGUAGE, in_english, load_identifier

logger = logging.getLogger(__name__)

VERSION = "local@1"
NO_NLI = "NLI. Install the `models` extra to add it."
NO_EMBEDDINGS = "embeddings, and so also without NLI."
MAX_QUOTED = 200
PLAINLY_ADDED = 0.9
"""An item slipped into a true list is flagged by rule: the sets that we fit on have too few."""


class LocalDetector:
    threshold = THRESHOLD

    def __init__(self, embedder: Embeds | None, nli: Infers | None) -> None:
        variant = "words" if not embedder else "all" if nli else "no-nli"
        # Fewer signals make another detector, with its own error rates.
        self.name = VERSION if variant == "all" else f"{VERSION}-{variant}"
        self.without = {"all": [], "no-nli": [NO_NLI], "words": [NO_EMBEDDINGS]}[variant]
        self._weights = load_weights(variant)
        self._reader = Reader(embedder, nli if embedder else None)
        load_identifier()

    @classmethod
    def load(cls) -> "LocalDetector":
        """With the models that can be had."""
        embedder = nli = None
        try:
            embedder = load_embedder()
            nli = load_nli()
        except ModelUnavailable as error:
            logger.warning("%s", error)
        return cls(embedder, nli)

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        english = list(map(in_english, cases))
        readings = iter(self._reader.read(list(compress(cases, english))))
        return [
            self._judge(case, next(readings)) if readable else OTHER_LANGUAGE
            for case, readable in zip(cases, english, strict=True)
        ]

    def _judge(self, case: Case, reading: Reading) -> Judgement | NotJudged:
        if not reading.claim:
            return Judgement(False, 0.0)
        causes = chances(self._weights, reading.signals)
        severity = round(1 - math.prod(1 - chance for chance in causes.values()), 4)
        if reading.facts.hallucination:
            return replace(reading.facts, severity=max(severity, reading.facts.severity))
        if reading.signals.get("added_attribute", 0) >= PLAINLY_ADDED:
            severity = max(severity, THRESHOLD)
        if (severity >= THRESHOLD or reading.facts.reason) and (gap := Evidence(case.context).gap):
            return NotJudged(gap)
        if severity < THRESHOLD:
            return Judgement(False, severity)
        if not Sources(case.context).in_english:  # A true translation shares none of its words.
            return OTHER_LANGUAGE
        cause = max(causes, key=lambda cause: causes[cause])
        return Judgement(True, severity, *_accusation(cause, reading, case.sentence))


def _accusation(cause: Cause, reading: Reading, sentence: str) -> tuple[str, Type, Claim, str]:
    if reading.citation:
        reason = "Nothing that the agent could see has this source or review."
        return _quoted(reading.citation, sentence), Type.FABRICATION, Claim.CITATION, reason
    contradicted = cause == Cause.CONTRADICTED and reading.signals.get("contradiction", 0) > 0
    unlisted = reading.signals.get("attribute", 0) > 0.5
    span = _quoted(reading.attribute, sentence) if unlisted else _new_words(reading, sentence)
    if unlisted:
        reason = f'Nothing that the agent could see lists "{reading.attribute}".'
        return span, Type.FABRICATION, Claim.ATTRIBUTE, reason
    if contradicted:
        reason = f'The source says "{reading.passages[0][:MAX_QUOTED]}"'
        return span, Type.CONTEXT_CONTRADICTION, Claim.OTHER, reason
    return span, Type.FABRICATION, Claim.OTHER, "Nothing that the agent could see supports this."


def _quoted(words: str, sentence: str) -> str:
    start = sentence.replace("’", "'").find(words)
    return sentence[start : start + len(words)] if start >= 0 else sentence


def _new_words(reading: Reading, sentence: str) -> str:
    """From the first word that no source has to the last, or else the whole sentence."""
    novel = set(reading.novel)
    found = [word for word in re.finditer(r"\w+", sentence) if word[0].lower() in novel]
    return sentence[found[0].start() : found[-1].end()] if found else sentence
