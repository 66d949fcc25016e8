"""Builds the demo from nothing: the story first, then what each feature makes of it."""

from collections.abc import Callable
from shutil import rmtree

from django.apps import apps
from django.conf import settings
from django.db import connection

from backoffice.jobs.kinds import JobError, Progress
from misspoke.database import prepare_database
from misspoke.demo import instructions, knowledge, story, training
from qa.models import FinalLabel
from training.comparisons.promotion import proposals

PARTS: list[Callable[[], object]] = [
    knowledge.build_knowledge,
    instructions.build_patterns,
    lambda: training.export_dataset(story.BY),
]
"""Run in order, once the calls and labels are in."""

COUNTED = {
    "calls": "detection_logs.Call",
    "labels": "detection_logs.Label",
    "alerts": "dashboards.Alert",
    "patterns": "instructions.Pattern",
    "findings": "knowledge.Finding",
    "datasets": "training.Dataset",
}


def build(progress: Progress) -> dict[str, int]:
    if not (settings.SIMULATED and settings.EMBEDDED_DATABASE and settings.HOME.name == "demo"):
        raise JobError("Run the demo as `misspoke demo`, which keeps it apart from real data.")
    connection.close()
    for database in settings.HOME.glob("*.sqlite3*"):
        database.unlink()
    for folder in (settings.MEDIA_ROOT, settings.HOME / "models", settings.HOME / "runs"):
        rmtree(folder, ignore_errors=True)
    prepare_database()
    story.play(progress)
    for done, part in enumerate(PARTS):
        progress(done, len(PARTS), "Running the jobs")
        part()
    counts = {name: apps.get_model(model).objects.count() for name, model in COUNTED.items()}
    disputes = FinalLabel.disputes().count()
    return counts | {"disputes": disputes, "proposed_detectors": len(proposals())}
