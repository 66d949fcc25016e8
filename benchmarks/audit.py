"""What the audit finds, with no LLM: python -m benchmarks.audit DATA [--show]"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.audit_data import (
    CASES,
    FITTED,
    HELD_OUT,
    is_found,
    known_conflicts,
    plant,
    quotes_both,
    read_bank,
    read_rows,
    read_trade,
)
from detection_logs.documents.article import Article
from knowledge.audit.engine import audit
from knowledge.audit.findings import Finding, FindingKind
from knowledge.audit.memory import Memory


class Benchmark:
    def __init__(self, data: Path, memory: Memory, show: bool) -> None:
        self.data, self.memory, self.show = data, memory, show

    def find(
        self, articles: list[Article], kind: FindingKind = FindingKind.CONTRADICTION
    ) -> list[Finding]:
        findings = audit(articles, memory=self.memory).findings
        return [finding for finding in findings if finding.kind == kind]

    def print(self, findings: list[Finding]) -> None:
        for finding in findings if self.show else []:
            print(f"  {finding.level}: {finding.explanation}")
            for quote in finding.quotes[:4]:
                print(f"      {quote.document}:{quote.line} {quote.text[:200]}")

    def bank(self) -> None:
        found = self.find(read_bank(self.data))
        print(f"Bank: {len(found)} contradictions; known ones: {known_conflicts(found)}")
        self.print(found)

    def units(self) -> None:
        found = self.find(read_bank(self.data), FindingKind.MALFORMED)
        quotes = {(quote.document, quote.text) for finding in found for quote in finding.quotes}
        fixes = read_rows(self.data / "tau2_bench/maintainer_fixes.jsonl")
        faults = [(fix["id"], fix["before"]) for fix in fixes if fix["field"] == "content"]
        hits = sum(any(d == key and text in line for d, text in quotes) for key, line in faults)
        others = [q for q in quotes if not any(q[0] == d and q[1] in line for d, line in faults)]
        print(f"Unit faults: {hits} of {len(faults)}; {len(others)} other lines marked")
        for document, text in sorted(others) if self.show else []:
            print(f"      {document} {text[:200]}")

    def planted(self) -> None:
        for path in sorted(CASES.glob("planted_*.jsonl")):
            name, plants = path.stem, read_rows(path)
            found = self.find(plant(read_bank(self.data), plants))
            others = [each for each in found if not any(is_found(row, [each]) for row in plants)]
            others = [each for each in others if not known_conflicts([each])]
            hits = sum(is_found(row, found) for row in plants)
            print(f"{name}: {hits} of {len(plants)}; {len(others)} of {len(found)} findings false")
            self.print(others)

    def fitted(self) -> None:
        self.trades("fitted", FITTED)

    def held_out(self) -> None:
        self.trades("held out", HELD_OUT)

    def trades(self, side: str, names: Sequence[str]) -> None:
        total, hits, false = 0, Counter[str](), Counter[str]()
        for articles, conflicts in map(read_trade, names):
            found, total = self.find(articles), total + len(conflicts)
            for conflict in conflicts:
                hits.update([f.level.value for f in found if quotes_both(f, conflict)][:1])
            wrong = [f for f in found if not any(quotes_both(f, c) for c in conflicts)]
            false.update(finding.level.value for finding in wrong)
            self.print(wrong)
        print(f"{len(names)} small knowledge bases, {side}: {hits.total()} of {total} {dict(hits)}")
        print(f"  and {false.total()} false findings {dict(false)}")

    def wiki(self) -> None:
        """Each pair is a knowledge base of two documents under the article's title."""
        hits = total = 0
        for row in json.loads((self.data / "wikicontradict/wikicontradict.json").read_text()):
            texts = [
                row["annotationResult"].get(f"paragraph{side}_information_standalone", "").strip()
                for side in "AB"
            ]
            if all(texts) and texts[0] != texts[1]:
                pair = zip("AB", texts, strict=True)
                articles = [Article(id=key, title=row["title"], content=text) for key, text in pair]
                hits, total = hits + bool(self.find(articles)), total + 1
        print(f"WikiContradict: {hits} of {total}")


def main() -> None:
    parts = ["bank", "units", "planted", "fitted", "held_out", "wiki"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--memory", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--show", action="store_true", help="print the findings, to be read")
    options = parser.parse_args()
    benchmark = Benchmark(options.data, Memory(options.memory), options.show)
    for part in options.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
