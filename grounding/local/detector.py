"""Weighs a turn's signals into a judgement of each sentence, and says what decided it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Self

from grounding.cases import by_turn
from grounding.detector import Case, Judgement, NotJudged
from grounding.facts.evidence import Evidence
from grounding.local.model import Model, shipped
from grounding.local.passages import Sources
from grounding.local.signals import Reading, read_turn
from grounding.local.small_models import SmallModels
from grounding.schema import Claim, Type
from grounding.text.language import OTHER_LANGUAGE, in_english, load_identifier

VERSION = "local@2"
MAX_QUOTED = 200


class LocalDetector:
    def __init__(self, name: str, model: Model, helpers: SmallModels | None = None) -> None:
        self.name, self.threshold, self._model = name, model.threshold, model
        self._helpers = helpers or SmallModels()
        self.without = helpers.missing if helpers else []
        load_identifier()

    @classmethod
    def shipped(cls, helpers: SmallModels) -> Self:
        """With fewer models it is another detector, with its own error rates."""
        return cls(VERSION + helpers.suffix, shipped(), helpers)

    @classmethod
    def trained(cls, folder: Path, name: str) -> Self:
        """It asks no other model, so that its verdicts and its threshold hold on every install."""
        return cls(name, Model.read(folder))

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        return [answer for turn in by_turn(cases) for answer in self._judge_turn(turn)]

    def _judge_turn(self, cases: list[Case]) -> list[Judgement | NotJudged]:
        english = list(map(in_english, cases))
        if not (readable := list(compress(cases, english))):
            return [OTHER_LANGUAGE] * len(cases)
        readings = read_turn(readable)
        answers = map(self._answer, readable, readings, self._model.severities(readings))
        return [next(answers) if is_english else OTHER_LANGUAGE for is_english in english]

    def _answer(self, case: Case, reading: Reading, severity: float) -> Judgement | NotJudged:
        if not reading.claim:
            return Judgement(False, 0.0)
        if isinstance(reading.finding, NotJudged):
            return reading.finding
        if severity < self.threshold:
            if self._helpers.contradicted(reading):
                span, kind = _new_words(reading, case.sentence), Type.CONTEXT_CONTRADICTION
                return Judgement(True, self.threshold, span, kind, Claim.OTHER, _source(reading))
            if not self._helpers.slipped_in(reading):
                return Judgement(False, severity)
            severity = self.threshold
        if reading.finding and reading.finding.hallucination:
            return replace(reading.finding, severity=severity)
        if gap := Evidence(case.context).gap:
            return NotJudged(gap)
        if not Sources(case.context).in_english:  # A true translation shares none of its words.
            return OTHER_LANGUAGE
        return Judgement(True, severity, *_accusation(reading, case.sentence))


def _accusation(reading: Reading, sentence: str) -> tuple[str, Type, Claim, str]:
    if reading.citation:
        reason = "Nothing that the agent could see has this source or review."
        return _quoted(reading.citation, sentence), Type.FABRICATION, Claim.CITATION, reason
    if reading.attribute:
        reason = f'Nothing that the agent could see lists "{reading.attribute}".'
        return _quoted(reading.attribute, sentence), Type.FABRICATION, Claim.ATTRIBUTE, reason
    if reading.novel:
        reason = "Nothing that the agent could see has these words."
        return _new_words(reading, sentence), Type.FABRICATION, Claim.OTHER, reason
    return sentence, Type.CONTEXT_CONTRADICTION, Claim.OTHER, _source(reading)


def _source(reading: Reading) -> str:
    return f'The closest source says "{reading.passage[:MAX_QUOTED]}"'


def _quoted(words: str, sentence: str) -> str:
    start = sentence.replace("’", "'").find(words)
    return sentence[start : start + len(words)] if start >= 0 else sentence


def _new_words(reading: Reading, sentence: str) -> str:
    """From the first word that no source has to the last, or else the whole sentence."""
    novel = set(reading.novel)
    found = [word for word in re.finditer(r"\w+", sentence) if word[0].lower() in novel]
    return sentence[found[0].start() : found[-1].end()] if found else sentence
