"""Masks what is already stored, after an upgrade or a new pattern."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from backoffice import audit
from backoffice.jobs.kinds import Progress, no_progress
from detection_logs import sql
from detection_logs.importers.failed_payloads import scrubbed
from detection_logs.importers.models import Evaluation, Payload
from detection_logs.models import Call, Prompt, Refusal, Toolset
from detection_logs.privacy.erasure import CALLS_PER_BATCH
from detection_logs.recount import in_batches
from detection_logs.write_path.normal_form import mask_patterns, mask_tools, tools_text
from detection_logs.write_path.write import mask_again
from grounding.personal import mask, mask_json


@dataclass
class Masked:
    calls: int = 0
    changed: int = 0
    others_changed: int = 0
    """Prompts, tool definitions, kept payloads and refusals."""


def mask_stored(*, by: object, dry_run: bool = False, progress: Progress = no_progress) -> Masked:
    """Each batch commits alone, so ingest never waits long and a run can be stopped."""
    result, patterns = Masked(), mask_patterns()
    calls = Call.objects.filter(erased_at=None)
    total = calls.count()
    for batch in in_batches(calls.only("key"), CALLS_PER_BATCH):
        with transaction.atomic():
            result.changed += mask_again([call.key for call in batch], patterns)
            transaction.set_rollback(dry_run)
        result.calls += len(batch)
        progress(result.calls, total, "calls")
    text, value = partial(mask, patterns=patterns), partial(mask_json, patterns=patterns)
    others: list[tuple[QuerySet[Any], str, Callable[[Any], Any]]] = [
        (Prompt.objects.all(), "text", text),
        (
            Toolset.objects.exclude(text=""),
            "text",
            lambda x: tools_text(mask_tools(x, tuple(patterns))),
        ),
        (Payload.objects.all(), "body", scrubbed),
        (Payload.objects.all(), "problem", text),
        (Refusal.objects.all(), "message", text),
        (Evaluation.objects.all(), "verdict", value),
    ]
    for rows, column, masked in others:
        for row in (row for batch in in_batches(rows, CALLS_PER_BATCH) for row in batch):
            if (new := masked(old := getattr(row, column))) != old:
                result.others_changed += 1
                if not dry_run:  # Unless it was erased meanwhile.
                    rows.filter(pk=row.pk, **{column: old}).update(**{column: new})
    if not dry_run:
        audit.record(
            by, "masked stored calls", "all", f"{result.changed} of {result.calls} changed"
        )
        sql.empty_log()
    return result
