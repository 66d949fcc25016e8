"""Removes the text of calls that are older than their agent's retention period."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import Progress, no_progress
from detection_logs.models import Agent, Call, Refusal
from detection_logs.privacy.erasure import CALLS_PER_BATCH, remove_leftovers, remove_text
from detection_logs.recount import in_batches


def expire_calls(progress: Progress = no_progress) -> dict[str, int]:
    """How many calls expired, by agent. Each batch commits alone, so ingest never waits long."""
    expired = {}
    for agent in Agent.objects.exclude(retention_days=None):
        assert agent.retention_days is not None
        cutoff = timezone.now() - timedelta(days=agent.retention_days)
        due = Call.objects.filter(agent=agent, started_at__lt=cutoff, erased_at=None)
        total, done = due.count(), 0
        for batch in in_batches(due.only("key"), CALLS_PER_BATCH):
            remove_text([call.key for call in batch], expired=True)
            progress(done := done + len(batch), total, agent.name)
        if done:
            detail = f"{done} calls older than {agent.retention_days} days"
            audit.record("retention", "expired calls", agent, detail)
            remove_leftovers([agent.pk])
        expired[agent.name] = done
    # A malformed re-send is refused before its tombstone is seen, and the refusal may quote it.
    erased = Call.objects.filter(key=OuterRef("call_key"), erased_at__isnull=False)
    Refusal.objects.filter(Exists(erased)).delete()
    return expired
