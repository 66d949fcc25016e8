"""Findings as a spreadsheet: a row for each line to mend, or each gap to fill."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from knowledge import models
from knowledge.audit.findings import Finding, Quote

HEADER = (
    *("finding", "state", "agent", "kind", "level", "explanation", "calls told"),
    *("hallucinations", "times asked", "document", "line", "value", "text"),
)


@dataclass
class Entry:
    """A finding as it is listed, whether or not it is stored."""

    finding: Finding
    number: int
    state: str
    told: int
    hallucinations: int
    agent: str = ""

    @classmethod
    def of(cls, finding: Finding, number: int, state: str) -> "Entry":
        return cls(finding, number, state, finding.told, finding.hallucinations)


def stored_entries(findings: QuerySet[models.Finding]) -> list[Entry]:
    return [
        Entry(row.found, row.pk, row.state, row.told, row.hallucinations, str(row.agent or ""))
        for row in findings.select_related("agent", "nearest").prefetch_related("questions")
    ]


def rows(entries: Iterable[Entry]) -> Iterator[tuple[object, ...]]:
    for entry in entries:
        finding = entry.finding
        about = entry.number, entry.state, entry.agent, finding.kind, finding.level
        counts = entry.told, entry.hallucinations, len(finding.questions)
        asked = "\n".join(dict.fromkeys(question.text for question in finding.questions))
        for quote in finding.quotes or [Quote(finding.nearest, asked)]:
            place = quote.document, quote.line if finding.quotes else ""
            yield *about, finding.explanation, *counts, *place, quote.value, quote.text
