"""Time and memory of `misspoke audit`: python -m benchmarks.audit_speed DATA [--nli]"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.audit_data import read_bank
from detection_logs.documents.article import Article


def timed(name: str, articles: list[Article], home: Path, nli: bool) -> None:
    """Each run is a new process. Only what is kept in `home` carries over."""
    file = home / "documents.jsonl"
    file.write_text("\n".join(article.model_dump_json() for article in articles))
    misspoke = [sys.executable, "-m", "misspoke"]
    environment = {**os.environ, "MISSPOKE_HOME": str(home), "DATABASE_URL": ""}
    subprocess.run([*misspoke, "migrate"], env=environment, check=True, capture_output=True)
    command = [*misspoke, "audit", str(file), "--json", "--no-llm", *["--no-nli"] * (not nli)]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, env=environment, check=True, capture_output=True)
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    findings = json.loads(done.stdout)["findings"]
    print(
        f"{name}: {len(articles):,} documents, {wall:.1f} s, {cpu:.1f} s of CPU, "
        f"peak so far {after.ru_maxrss / 1024:,.0f} MB, load {os.getloadavg()[0]:.1f}, "
        f"{sum(finding['kind'] == 'contradiction' for finding in findings)} contradictions",
        flush=True,
    )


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
