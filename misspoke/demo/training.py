"""The demo's dataset."""

from backoffice.jobs.runner import run_now
from misspoke.demo.story import BY


def export_dataset() -> None:
    run_now("export", by=BY, recipe={"format": "sft"})
