"""Time and memory of `misspoke audit`: python -m benchmarks.audit_speed DATA [--nli]"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.audit_data import read_bank
from benchmarks.installation import Installation
from detection_logs.documents.article import Article


def timed(name: str, articles: list[Article], home: Path, nli: bool) -> None:
    """Each run is a new process. Only what is kept in `home` carries over."""
    file, misspoke = home / "documents.jsonl", Installation(home)
    file.write_text("\n".join(article.model_dump_json() for article in articles))
    misspoke.run("migrate")
    output = misspoke.run("audit", file, "--json", "--no-llm", *["--no-nli"] * (not nli))
    found = sum(finding["kind"] == "contradiction" for finding in json.loads(output)["findings"])
    print(f"{name}: {len(articles)} documents, {found} contradictions, {misspoke.cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--nli", action="store_true")
    options = parser.parse_args()
    bank = read_bank(options.data)
    with TemporaryDirectory() as home:
        timed("A tenth", bank[::10], Path(home), options.nli)
    with TemporaryDirectory() as home:
        timed("All", bank, Path(home), options.nli)
        edited = f"{bank[300].content}\n\nA paper copy of this page costs $4."
        bank[300] = bank[300].model_copy(update={"content": edited})
        timed("After one edit", bank, Path(home), options.nli)


if __name__ == "__main__":
    main()
