"""Which hallucinations touch a finding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grounding.text.words import FUNCTION_WORDS
from knowledge.audit.claims import stems_of
from knowledge.audit.findings import Finding, Quote
from knowledge.audit.subjects import Subjects
from knowledge.audit.values import read_values
from knowledge.audit.vocabulary import LIGHT_STEMS

SMALL_WORDS = frozenset(stems_of(" ".join(FUNCTION_WORDS))) | LIGHT_STEMS


@dataclass(frozen=True)
class Hallucination:
    turn: int
    question: str
    answer: str


def with_turns(
    findings: Sequence[Finding], hallucinations: Sequence[Hallucination], subjects: Subjects
) -> list[Finding]:
    """A turn touches a fact if it has one of its values and some of its words, or all its words."""

    def words(text: str) -> set[str]:
        return {stem for stem in stems_of(subjects.blank(text)) if stem.isalpha()} - SMALL_WORDS

    texts = [f"{wrong.question}\n{wrong.answer}" for wrong in hallucinations]
    said = [
        (wrong.turn, words(text), subjects.named(text), read_values(wrong.answer))
        for wrong, text in zip(hallucinations, texts, strict=True)
    ]

    def touching(quotes: Sequence[Quote]) -> list[int]:
        around = [f"{quote.context}\n{quote.text}" for quote in quotes]
        topic = set().union(*(words(quote.text) for quote in quotes))
        topic = topic.intersection(*map(words, around)) or topic
        names = frozenset().union(*map(subjects.named, around))
        values = [value for quote in quotes for value in read_values(quote.value)]
        turns = []
        for turn, heard, named, given in said:
            if not topic & heard or (named and names and not named & names):
                continue
            like = [(a, b) for a in given for b in values if a.family == b.family]
            if any(a.agrees(b) for a, b in like) or (topic <= heard and (like or not values)):
                turns.append(turn)
        return turns

    return [
        replace(finding, turns=tuple(touching(finding.quotes))) if finding.quotes else finding
        for finding in findings
    ]
