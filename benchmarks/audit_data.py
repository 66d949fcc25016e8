"""The knowledge bases that the audit's benchmarks read, and the faults planted in them."""

import json
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from detection_logs.documents.article import Article
from detection_logs.documents.readers import read_path
from knowledge.audit.findings import Finding

CASES = Path(__file__).parent / "audit_cases"
Row = dict[str, Any]
FITTED_PLANTS = ("planted_plain_fitted", "planted_free_fitted")
HELD_OUT = (
    *("college", "furniture_shop", "holiday_park", "pharmacy"),
    *("railway", "streaming", "utility", "vet_chain"),
)
"""The small knowledge bases that nothing was fitted on, and whose misses were not read."""
BANK_CONFLICTS = {
    "4% and 10% cash back": ("Earning 4% Cash", "10.0% cash back"),
    "A daily limit of $250 and $300": ("$250 per day", "$300"),
    "A tree for $750 and $1,000": ("$750", "tree for every $1,000"),
    "A bonus of 0.4% and 0.5%": ("Green Rewards Card: +0.4%", "bonus of 0.5%"),
    "Redeeming from $5, $15 and $17": ("500 points ($5.00)", "$17"),
    "The wait between increases": ("Denied requests do not trigger", "within the cooldown period"),
    "Streaming's category": ("advertising spend, streaming", "events, and streaming"),
    "4.0% + 0.5% = 4.75%": ("4.0% + 0.5% = 4.75%", "4.0% + 0.5% = 4.75%"),
}
"""The bank's own conflicts that readers have found, each as a piece of both statements."""
FITTED = tuple(sorted({path.stem for path in CASES.glob("*.json")} - {*HELD_OUT}))


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_bank(data: Path, version: str = "before_fixes") -> list[Article]:
    return list(read_path(data / f"tau2_bench/documents_{version}.jsonl").articles.values())


def plant(articles: Sequence[Article], plants: Sequence[Row]) -> list[Article]:
    """Each plant is a last paragraph of an existing document, or a new document."""
    by_id = {article.id: article for article in articles}
    for number, row in enumerate(plants):
        if old := by_id.get(row.get("into", "")):
            content = f"{old.content}\n\n{row['text']}"
            by_id[old.id] = Article(id=old.id, title=old.title, content=content)
        else:
            name = f"new/{number}/page"
            by_id[name] = Article(id=name, title=row["title"], content=row["text"])
    return list(by_id.values())


def is_found(row: Row, findings: Sequence[Finding]) -> bool:
    """One finding must quote the plant and, on another side, the value that it contradicts."""
    product = row["against"].rsplit("_", 1)[0]
    return any(
        planted.text in row["text"]
        and original.side != planted.side
        and original.document.startswith(product)
        and (row["value"] in original.text or planted.value.endswith("allowed"))
        for finding in findings
        for planted in finding.quotes
        for original in finding.quotes
    )


def names_both(statements: Sequence[str], conflict: Sequence[str]) -> bool:
    """Whether the statements are the conflict's two sides, and not one sentence twice."""
    first, second = conflict
    return any(first in one and second in other for one, other in permutations(statements, 2))


def read_trade(name: str) -> tuple[list[Article], list[list[str]]]:
    """A small knowledge base, and for each of its conflicts a piece of both statements."""
    case = json.loads((CASES / f"{name}.json").read_text())
    return [Article(**document) for document in case["documents"]], case["conflicts"]


def known_conflicts(findings: Sequence[Finding]) -> list[str]:
    texts = ["\n".join(quote.text for quote in finding.quotes) for finding in findings]
    return [
        name
        for name, pieces in BANK_CONFLICTS.items()
        if any(all(piece in text for piece in pieces) for text in texts)
    ]


def quotes_both(finding: Finding, conflict: Sequence[str]) -> bool:
    return names_both([quote.text for quote in finding.quotes], conflict)
