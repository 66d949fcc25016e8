"""A throwaway installation, driven through the `misspoke` command as a user would."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Installation:
    home: Path
    cost: str = ""
    """Of the last command."""

    def run(self, *arguments: object, check: bool = True) -> str:
        environment = {**os.environ, "MISSPOKE_HOME": str(self.home), "DATABASE_URL": ""}
        command, began = (
            [sys.executable, "-m", "misspoke", *map(str, arguments)],
            time.perf_counter(),
        )
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status and check:
            raise SystemExit(f"misspoke {arguments[0]} failed.")
        self.cost = (
            f"{time.perf_counter() - began:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
            f"{usage.ru_maxrss / 1024:,.0f} MB, load {os.getloadavg()[0]:.1f}"
        )
        return output

    def ingest(self, calls: Iterable[dict[str, Any]]) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        with (path := self.home / "calls.jsonl").open("w") as file:
            file.writelines(f"{json.dumps(call, default=str)}\n" for call in calls)
        self.run("ingest", path)

    def suggest(self, *arguments: str) -> list[dict[str, Any]]:
        return json.loads(self.run("suggest", "--json", *arguments))["patterns"]
