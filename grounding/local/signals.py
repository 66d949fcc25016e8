"""The measurements of a sentence that the `local` detector weighs."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from grounding.detector import Case, Judgement
from grounding.facts import extract
from grounding.facts.checker import FactChecker
from grounding.local.attributes import attributes, invented_citation
from grounding.local.passages import TALK, Sources, content_words
from grounding.models.nli import Inference
from grounding.text.assertions import asserted, is_tentative, put_forward
from grounding.text.words import stem, stem_set, words

CANDIDATES = 6
"""Passages picked by shared words. The closest two by meaning go on to NLI."""
RELATED = 0.3
"""The least cosine of a premise. NLI calls unrelated texts contradictions."""
MAX_LEAD_IN = 1_500
MAX_VOCABULARY = 120
MAX_NOVEL_WORDS = 40
SYNONYM, UNRELATED = 0.7, 0.4
"""The cosines between which a new word goes from saying the same to saying something else."""
MAX_VECTORS = 30_000
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
NEGATION = re.compile(r"\b(?:not|no|never|without|cannot|nor|none)\b|n['’]t", re.IGNORECASE)
# Talk about what the agent or the caller will do seldom uses the words of any source.
PROCEDURE = re.compile(
    r"\b(?:(?:I|we)(?:'ll|'ve|'m|'d| will| can| have| need)|your?\b|let me\b)", re.IGNORECASE
)


class Embeds(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]: ...


class Infers(Protocol):
    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]: ...


@dataclass
class Reading:
    """One sentence's signals, with what is needed to explain them."""

    claim: str
    novel: list[str]
    passages: list[str]
    facts: Judgement
    citation: str
    attribute: str = ""
    signals: dict[str, float] = field(default_factory=dict)


class Reader:
    def __init__(self, embedder: Embeds | None, nli: Infers | None) -> None:
        self.embedder, self.nli = embedder, nli
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        readings: list[Reading] = []
        sources = None
        for case, facts in zip(cases, FactChecker().judge(cases), strict=True):
            if not sources or sources.context is not case.context:
                sources = Sources(case.context)
            untraced = Judgement(False, 0.0, reason=facts.reason)
            checked = facts if isinstance(facts, Judgement) else untraced
            if not checked.hallucination:
                checked = sources.yes_or_no.contradiction(case.sentence) or checked
            readings.append(self._read(case, sources, checked))
        if self.nli:
            _infer(self.nli, [reading for reading in readings if reading.claim])
        return readings

    def _read(self, case: Case, sources: Sources, facts: Judgement) -> Reading:
        claim = asserted(case.sentence)
        # Numbers, times and codes are the fact checker's, which knows "two forty-five" for 14:45.
        rest = _without_facts(stated := put_forward(claim))
        so_far = f"{_without_facts(case.lead_in[-MAX_LEAD_IN:])} {rest}" if stated else ""
        novel = _distinct(sources.novel_words(rest))
        passages = sources.closest(claim, CANDIDATES) if claim else []
        reading = Reading(claim, novel, passages, facts, invented_citation(claim, sources))
        reading.signals = {
            "facts": facts.hallucination,
            "traced": rest != stated and not facts.severity,
            "procedure": bool(PROCEDURE.search(claim)),
            "tentative": is_tentative(claim),
            "only_talk": stem_set(claim) <= TALK,
            "citation": bool(reading.citation),
            "new_wording": _novelty(words(rest), sources.stems_without_caller, 4),
            "new_wording_in_turn": _novelty(words(so_far), sources.stems_without_caller, 8),
            "new_name": any(name.lower() in novel for name in NAME.findall(claim)),
            "new_negation": bool(NEGATION.search(claim))
            and not any(map(NEGATION.search, passages[:2])),
        }
        if self.embedder and claim:
            self._ground(self.embedder, reading, sources)
        return reading

    def _ground(self, embedder: Embeds, reading: Reading, sources: Sources) -> None:
        """Compare by meaning: the sentence with the passages, and its new words with theirs."""
        if len(self._vectors) > MAX_VECTORS:
            self._vectors.clear()
        cosines = self._cosines(embedder, [reading.claim], reading.passages)[0]
        ranked = sorted(zip(cosines, reading.passages, strict=True), key=lambda pair: -pair[0])
        vocabulary = _distinct(word for _, text in ranked for word in content_words(text))
        reading.passages = [passage for cosine, passage in ranked if cosine >= RELATED]

        unlisted = {
            phrase: " ".join(new)
            for phrase in attributes(reading.claim)
            if (new := sources.novel_words(phrase))
        }
        asked = _distinct([*reading.novel[:MAX_NOVEL_WORDS], *unlisted.values()])
        nearest = self._cosines(embedder, asked, vocabulary[:MAX_VOCABULARY] if asked else [])
        strange = (SYNONYM - nearest.max(axis=1, initial=0)) / (SYNONYM - UNRELATED)
        strangeness = dict(zip(asked, strange.clip(0, 1).tolist(), strict=True))
        reading.attribute = max(unlisted, key=lambda p: strangeness[unlisted[p]], default="")
        ungrounded = sum(strangeness[word] for word in reading.novel[:MAX_NOVEL_WORDS])
        attribute = strangeness[unlisted[reading.attribute]] if unlisted else 0.0
        reading.signals |= {
            "ungrounded": math.log1p(ungrounded),
            "attribute": attribute,
            # Beside attributes that are copied from the source, a new one is no mere paraphrase.
            "added_attribute": attribute**2 * (len(set(attributes(reading.claim))) > len(unlisted)),
        }

    def _cosines(self, embedder: Embeds, rows: list[str], columns: list[str]) -> NDArray:
        if not (rows and columns):
            return np.zeros((len(rows), len(columns)))
        new = [text for text in _distinct([*rows, *columns]) if text not in self._vectors]
        self._vectors.update(zip(new, embedder.embed(new), strict=True))
        left, right = (np.array([self._vectors[text] for text in each]) for each in (rows, columns))
        return left @ right.T


def _infer(nli: Infers, readings: list[Reading]) -> None:
    """Against the closest passage, and against the next only if the first does not entail."""
    related = [reading for reading in readings if reading.passages]
    firsts = nli.score([(reading.passages[0], reading.claim) for reading in related])
    for reading in readings:
        reading.signals |= {"contradiction": -1, "not_entailed": 1}
    doubted = []
    for reading, first in zip(related, firsts, strict=True):
        reading.signals["contradiction"] = _odds(first.contradiction)
        reading.signals["not_entailed"] = -_odds(first.entailment)
        if first.entailment < 0.5 and len(reading.passages) > 1:
            doubted.append(reading)
    seconds = nli.score([(reading.passages[1], reading.claim) for reading in doubted])
    for reading, second in zip(doubted, seconds, strict=True):
        signals = reading.signals
        signals["not_entailed"] = min(signals["not_entailed"], -_odds(second.entailment))


def _without_facts(text: str) -> str:
    kept, position = [], 0
    for fact in extract(text):
        kept.append(text[position : fact.start])
        position = fact.end
    return " ".join([*kept, text[position:]])


def _novelty(said: list[str], known: frozenset[str], prior: int) -> float:
    """The share of new words, as if `prior` known ones came too: a short text proves little."""
    return sum(stem(word) not in known for word in said) / (len(said) + prior)


def _odds(probability: float) -> float:
    """Log odds scaled to run from -1 to 1. The model is so sure that probabilities bunch up."""
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability)) / math.log(1e4)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
