"""The turns in which an agent said what a contradiction disputes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from knowledge.audit.claims import terms_of
from knowledge.audit.findings import Finding, Level, Mention
from knowledge.audit.subjects import Subjects
from knowledge.audit.values import read_values
from knowledge.audit.vocabulary import LIGHT_STEMS


@dataclass(frozen=True)
class Answer:
    mention: Mention
    question: str
    text: str


def with_mentions(
    findings: Sequence[Finding], answers: Sequence[Answer], subjects: Subjects
) -> list[Finding]:
    """An answer must have a disputed value and half of the fact's words, or else all of them."""
    words = cache(lambda text: {*terms_of(subjects.blank(text))} - LIGHT_STEMS)

    def told(finding: Finding) -> Finding:
        around = [[f"{quote.context}\n{quote.text}" for quote in side] for side in finding.sides]
        topic = set().union(*(words(quote.text) for quote in finding.quotes))
        topic = topic.intersection(*(words(side[0]) for side in around)) or topic
        names = subjects.named("\n".join(text for side in around for text in side))
        values = [value for quote in finding.quotes for value in read_values(quote.value)]
        mentions = set()
        for answer in answers if topic else ():
            exchange = f"{answer.question}\n{answer.text}"
            if not values:
                says_it = len(topic) > 1 and topic <= words(answer.text)
            elif says_it := 2 * len(topic & words(exchange)) >= min(len(topic), 4):
                says_it = any(a.agrees(b) for a in read_values(answer.text) for b in values)
            if says_it and (not names or names & (subjects.named(exchange) or names)):
                mentions.add(answer.mention)
        found = replace(finding, mentions=frozenset(mentions))
        return (
            replace(found, level=Level.HIGH) if found.told and found.level != Level.LOW else found
        )

    return list(map(told, findings))
