"""The demo's dataset."""

from jobs.running import run_now
from misspoke.demo.story import BY


def export_dataset() -> None:
    run_now("export", by=BY, recipe={"format": "sft"})
