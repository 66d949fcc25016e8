"""Which lines of the prompt a pattern breaks or follows from, or that none speaks of it."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from grounding.facts import Fact, extract
from grounding.models.embeddings import Embedder
from grounding.schema import Type
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.groups.mistakes import Mistake, commonest
from instructions.rewrites.edits import Line

SAMPLE = 8
MAX_LINES = 1_000
RELATED, RELATED_IF_REPORTED, NEARLY_AS_CLOSE = 0.6, 0.4, 0.9
"""The second bar is for a pattern that reviewers or detectors say contradicts an instruction."""
ON_TOPIC = 0.25
SAME_SUBJECT = 0.5
ROLE = re.compile(r"#|[\w ]{0,20}:? ?You(?:'re| are| answer| take| give| help| handle| work)\b")
FORBIDS = re.compile(r"\b(?:never|not|no|cannot|avoid)\b|n['’]t\b", re.I)
URGES = re.compile(r"\b(?:always|must|every|make sure|be sure)\b", re.I)
INSISTS = re.compile(
    r"\b(?:always|must) (?:give|provide|quote|answer|offer|state|name|tell)\b.{0,120}"
    r"\b(?:even (?:if|when|for|without)|whether or not|no matter|regardless)\b.{0,80}"
    r"(?:\b(?:not|no|unsure|unknown|unlisted|missing)\b|n['’]t\b)",
    re.I,
)
"""A demand for one kind of answer, whether or not the agent has it."""
BANS_NOT_KNOWING = re.compile(
    r"\b(?:never|do not|don['’]t) (?:say|admit|tell)\b.{0,30}\b(?:I|you|we)"
    r"(?: do not| don['’]t|(?: are| am|['’]re|['’]m) not) (?:know|sure)\b",
    re.I,
)


class BlameKind(StrEnum):
    BROKEN = "broken"
    CONFLICT = "conflict"
    PRESSED = "pressed"
    """A line demands an answer where the agent has none, so it invents one."""
    ADDED = "added"
    """No line speaks of it, but it surged with the version that added these."""
    SILENT = "silent"
    UNKNOWN = "unknown"


class Blame(NamedTuple):
    kind: BlameKind
    lines: Sequence[Line] = ()
    """In a conflict, the line to keep and then the line that the agent followed."""


class Reader:
    """One prompt, read once for all of its agent's patterns."""

    def __init__(self, prompt: str, embedder: Embedder | None) -> None:
        sentences = [s for s in split_sentences(prompt) if len(stem_set(s.text)) > 1][:MAX_LINES]
        rules = [s for s in sentences if not ROLE.match(s.text)]
        self.prompt, self._embedder = prompt, embedder
        self._lines = [Line(s.start, s.end) for s in rules]
        self._texts = [s.text for s in rules]
        self._vectors = embedder.embed(self._texts) if embedder else None

    def blame(self, mistakes: Sequence[Mistake], calmer_prompt: str = "") -> Blame:
        """`calmer_prompt` is an earlier version, under which the pattern was far rarer."""
        if not self._lines:
            return Blame(BlameKind.SILENT if self.prompt.strip() else BlameKind.UNKNOWN)
        sample = mistakes[-SAMPLE:]
        reported, scores = commonest(m.type for m in mistakes), self._closeness(sample)
        if reported == Type.FABRICATION and (line := self._pressing(scores)):
            return Blame(BlameKind.PRESSED, [line])
        bar = RELATED_IF_REPORTED if reported == Type.INSTRUCTION_CONTRADICTION else RELATED
        related = [int(row) for row in np.argsort(-scores)[:6] if scores[row] >= bar]
        new = [
            n for n, text in enumerate(self._texts) if calmer_prompt and text not in calmer_prompt
        ]
        if not related:
            new.sort(key=lambda row: (not URGES.search(self._texts[row]), -scores[row]))
            return (
                Blame(BlameKind.ADDED, [self._lines[row] for row in new[:3]])
                if new
                else Blame(BlameKind.SILENT)
            )
        if pair := self._conflict(related, sample, new):
            return Blame(BlameKind.CONFLICT, [self._lines[row] for row in pair])
        closest = [row for row in related if scores[row] >= NEARLY_AS_CLOSE * scores[related[0]]]
        return Blame(BlameKind.BROKEN, [self._lines[row] for row in closest[:3]])

    def _closeness(self, sample: Sequence[Mistake]) -> np.ndarray:
        """The cosine with the mistakes, plus a share for the words that they and the line have."""
        texts = [f"{m.question} {m.sentence} {m.note}" for m in sample]
        counts = Counter(word for text in texts for word in stem_set(text))
        shared = [sum(counts[word] for word in stem_set(line)) for line in self._texts]
        sizes = [len(stem_set(line)) for line in self._texts]
        overlap = np.array(shared) / len(sample) / np.sqrt(sizes)
        if not self._embedder or self._vectors is None:
            return 1.2 * overlap
        centre = self._embedder.embed(texts).mean(axis=0)
        return self._vectors @ centre / np.linalg.norm(centre) + 0.3 * overlap

    def _pressing(self, scores: np.ndarray) -> Line | None:
        for row in np.argsort(-scores):
            text = self._texts[row]
            if BANS_NOT_KNOWING.search(text) or (scores[row] >= ON_TOPIC and INSISTS.search(text)):
                return self._lines[row]
        return None

    def _conflict(
        self, related: list[int], sample: Sequence[Mistake], new: list[int]
    ) -> tuple[int, int] | None:
        said = {fact for mistake in sample for fact in extract(mistake.span or mistake.sentence)}
        for kept in related:
            for followed in related:
                if kept != followed and _opposed(self._texts[kept], self._texts[followed], said):
                    return kept, followed
        ban = next((row for row in related if FORBIDS.search(self._texts[row])), None)
        if ban is None:
            return None
        urging = [row for row in new if row != ban and URGES.search(self._texts[row])]
        return (ban, urging[0]) if len(urging) == 1 else None


def _opposed(kept: str, followed: str, said: set[Fact]) -> bool:
    """On one subject, one forbids what the other asks, or they give different values."""
    ours, theirs = ({word for word in stem_set(x) if word.isalpha()} for x in (kept, followed))
    if len(ours & theirs) < max(2, SAME_SUBJECT * min(len(ours), len(theirs))):
        return False
    if FORBIDS.search(kept) and not FORBIDS.search(followed) and URGES.search(followed):
        return True
    # "Basic: $199" and "Business: $0" differ for a reason, which each names in words of its own.
    if ours - theirs and theirs - ours:
        return False
    right, wrong = set(extract(kept)), set(extract(followed)) & said
    return any(a.kind == b.kind for a in right - said for b in wrong - right)
