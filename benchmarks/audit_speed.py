"""Time and memory of `misspoke audit`: python -m benchmarks.audit_speed DATA"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.audit_businesses import simulate
from benchmarks.audit_data import read_bank
from benchmarks.installation import Installation
from detection_logs.documents.article import Article


def timed(name: str, articles: list[Article], home: Path) -> list[Any]:
    """Each run is a new process. Only what is kept in `home` carries over."""
    file, misspoke = home / "documents.jsonl", Installation(home)
    file.write_text("\n".join(article.model_dump_json() for article in articles))
    misspoke.run("migrate")
    findings = json.loads(misspoke.run("audit", file, "--json", "--no-llm"))["findings"]
    found = [finding for finding in findings if finding["kind"] == "contradiction"]
    print(f"{name}: {len(articles)} documents, {len(found)} contradictions, {misspoke.cost}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    bank = read_bank(parser.parse_args().data)
    with TemporaryDirectory() as home:
        timed("The bank", bank, Path(home))
        edited = f"{bank[300].content}\n\nA paper copy of this page costs $4."
        bank[300] = bank[300].model_copy(update={"content": edited})
        timed("After one edit", bank, Path(home))
    with TemporaryDirectory() as home:
        articles, owners = simulate(10_000)
        found = timed("Many businesses", articles, Path(home))
        across = [
            each for each in found if len({owners[q["document"]] for q in each["quotes"]}) > 1
        ]
        print(f"  of which between businesses: {len(across)}")


if __name__ == "__main__":
    main()
