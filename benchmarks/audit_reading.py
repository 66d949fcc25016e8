"""The bank read by an LLM: python -m benchmarks.audit_reading DATA [--requests FOLDER]

It asks the configured LLM. With `--requests`, each request is saved as `NAME.request.json` for
someone to answer in `NAME.reply.json`. Run it again until none waits: replies bring new requests.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks.audit_data import BANK_CONFLICTS, known_conflicts, read_bank
from grounding.llm import Budget, Client, MemoryStore, Request, Server
from knowledge.audit.engine import audit
from knowledge.audit.findings import FindingKind
from knowledge.audit.memory import Memory


class Folder(MemoryStore):
    """A cache that someone else fills."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.asked: dict[str, tuple[Request, str | None]] = {}
        path.mkdir(parents=True, exist_ok=True)

    def get(self, key: str, request: Request) -> str | None:
        schema = request.schema.model_json_schema() if request.schema else None
        saved = json.dumps({"messages": request.messages, "schema": schema}, ensure_ascii=False)
        (self.path / f"{key[:12]}.request.json").write_text(saved)
        reply = self.path / f"{key[:12]}.reply.json"
        self.asked[key] = request, reply.read_text() if reply.exists() else None
        return self.asked[key][1]

    def report(self) -> None:
        requests = [request for request, _ in self.asked.values()]
        waiting = sum(reply is None for _, reply in self.asked.values())
        size = sum(len("".join([*each.texts, reply or ""])) for each, reply in self.asked.values())
        print(f"{len(requests)} requests, {waiting} unanswered; {size:,} characters in all")
        print(f"Known conflicts with both sides in one request: {together(requests)}")


def together(requests: Sequence[Request]) -> list[str]:
    texts = [request.texts[-1] for request in requests if '"related"' in request.texts[-1]]
    return [
        name
        for name, pieces in BANK_CONFLICTS.items()
        if any(all(piece in text for piece in pieces) for text in texts)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--requests", type=Path, metavar="FOLDER")
    parser.add_argument("--memory", type=Path, help="a file that keeps embeddings between runs")
    options = parser.parse_args()
    budget = Budget(0) if options.requests else Budget.from_environment()
    folder = Folder(options.requests) if options.requests else None
    server = Server("http://127.0.0.1/v1", "unsent") if folder else Server.from_environment()
    client = Client(server, store=folder, budget=budget)
    report = audit(read_bank(options.data), memory=Memory(options.memory), llm=client)
    found = [each for each in report.findings if each.kind == FindingKind.CONTRADICTION]
    for finding in found:
        print(f"{finding.level}: {finding.explanation}")
        for first, *_ in finding.sides:
            print(f"    {first.document}:{first.line} {first.text[:200]}")
    print(f"{len(found)} contradictions; known ones: {known_conflicts(found)}")
    if folder:
        folder.report()
    else:
        print(*report.left_out, f"Tokens spent: {budget.spent:,}", sep="\n")


if __name__ == "__main__":
    main()
