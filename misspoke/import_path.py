"""Keeps the working folder's files, such as a `jobs.py`, from standing in for our modules."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def put_working_folder_last() -> None:
    """`python -m` and Celery both put it first. The processes that we start leave it out."""
    if Path.cwd() != ROOT:
        sys.path.sort(key=lambda entry: Path(entry).resolve() == Path.cwd())
    os.environ["PYTHONSAFEPATH"] = "1"
    paths = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    if (ROOT / "manage.py").exists() and str(ROOT) not in paths:  # A checkout, maybe not installed.
        os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), *paths])
