"""What is new in a finding, given those that were dismissed or listed as known."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from backoffice.jobs.kinds import JobError
from knowledge.audit.findings import Finding, FindingKind, Level, Question, Quote


def new_part(finding: Finding, known: Sequence[Finding]) -> Finding | None:
    """Another statement of a known side is nothing new. A changed or a third side is."""
    known = [each for each in known if each.kind == finding.kind]
    if finding.kind == FindingKind.GAP:
        asked = {question.text for each in known for question in each.questions}
        return None if any(question.text in asked for question in finding.questions) else finding
    quoted = [{quote.key for quote in each.quotes} for each in known]
    if finding.kind == FindingKind.MALFORMED:
        lines = set().union(*quoted)
        new = tuple(quote for quote in finding.quotes if quote.key not in lines)
        return replace(finding, quotes=new) if new else None
    sides = [{quote.key for quote in side} for side in finding.sides]
    met = [{number for number, side in enumerate(sides) if side & keys} for keys in quoted]
    settled = set().union(*(each for each in met if len(each) >= min(len(sides), 2)))
    return None if len(settled) == len(sides) else finding


class Listed(BaseModel):
    kind: FindingKind
    quotes: list[Quote]
    questions: list[str] = []


class Listing(BaseModel):
    findings: list[Listed]


def read_known(text: str, path: Path) -> list[Finding]:
    try:
        listing = Listing.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"{part}: " for part in fault["loc"])
        raise JobError(f"{path} is not what `audit --json` prints: {place}{fault['msg']}") from None
    return [
        Finding(each.kind, Level.LOW, "", tuple(each.quotes), tuple(map(Question, each.questions)))
        for each in listing.findings
    ]
