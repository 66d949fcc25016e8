"""Keeps each labelled turn's judgement, its wanted review and its queue's sample up to date."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from django.db.models import Count, Max, Q

from detection_logs.models import Installation, Label, Source, Turn, Verdict
from detection_logs.revisions import revisions
from qa.consensus import FURTHER_REVIEWS, consensus
from qa.models import Judgement, Member, Queue, Task
from qa.stats.design import SMALLEST_SAMPLE, band_weights, uniform

OVERLAP_SHARE = 0.05
QUEUES_LOCK = "queues"
"""By agent. Writers share it; a draw takes it alone for the moment in which it counts."""


def settle(turn_ids: Collection[int]) -> None:
    """The caller holds the locks of these turns' calls, and shares their agents' QUEUES_LOCK."""
    labels: dict[Any, list[Label]] = defaultdict(list)
    for label in Label.objects.filter(turn__in=turn_ids, withdrawn=False).order_by("pk"):
        labels[label.turn_id].append(label)
    turns = Turn.objects.filter(pk__in=labels).select_related("call")
    turns = turns.only("index", "agent_id", "state", "call__key", "call__erased_at")
    shadows, seed = _shadow_flags(labels), Installation.get().seed
    judgements, wanted = [], {}
    for turn in turns:
        flags = [*shadows[turn.pk].values(), *([turn.flagged] if turn.state else [])]
        overlap = uniform(f"{seed} overlap", turn.call.key, turn.index) <= OVERLAP_SHARE
        result = consensus(
            sorted(revisions(labels[turn.pk]), key=lambda x: x.pk), flags, overlap=overlap
        )
        judgements.append(
            Judgement(
                turn_id=turn.pk,
                hallucination=result.hallucination,
                label_id=result.label.pk,
                disputed=result.disputed,
            )
        )
        if result.wants and not turn.call.erased_at:
            wanted[turn.pk] = Task(turn_id=turn.pk, agent_id=turn.agent_id, source=result.wants)
    Judgement.objects.bulk_create(
        judgements,
        update_conflicts=True,
        unique_fields=["turn"],
        update_fields=["hallucination", "label", "disputed", "updated_at"],
    )
    if unlabelled := set(turn_ids) - labels.keys():
        Judgement.objects.filter(turn__in=unlabelled).delete()
    still_wanted = Q(turn__in=wanted, source__in=FURTHER_REVIEWS)
    Task.objects.filter(turn__in=labels).exclude(still_wanted).delete()
    Task.objects.bulk_create(wanted.values(), ignore_conflicts=True)
    advance(Member.objects.filter(turn__in=turn_ids).values_list("queue", flat=True))


def _shadow_flags(turn_ids: Iterable[int | None]) -> dict[int | None, dict[int, bool]]:
    flags: dict[int | None, dict[int, bool]] = defaultdict(dict)
    verdicts = Verdict.objects.filter(turn__in=turn_ids, shadow=True, detector__measured=True)
    for v in verdicts.only("turn_id", "detector_id", "hallucination", "severity", "threshold"):
        flags[v.turn_id][v.detector_id] = flags[v.turn_id].get(v.detector_id, False) or v.flagged
    return flags


def advance(queue_ids: Iterable[int]) -> None:
    """Move each queue's frontier to its first turn with no label, and weigh the sample."""
    queues = Queue.objects.filter(pk__in=set(queue_ids), declared=False)
    for queue in queues.select_for_update(no_key=True).order_by("pk"):
        # A turn erased before its review holds back no later label, since nobody can fill the
        # gap. With no label after it, it is the frontier, so expiry leaves the weights alone.
        erased = Q(position__lt=queue.reach, turn__call__erased_at__isnull=False)
        members = queue.members.order_by("position")
        waiting = members.filter(turn__judgement=None).exclude(erased).first()
        sample = members.filter(
            position__lt=waiting.position if waiting else queue.turns, turn__judgement__isnull=False
        ).aggregate(size=Count("*"), last=Max("position", default=-1))
        gap = members.filter(position__gt=sample["last"]).first()
        queue.frontier, queue.sampled = gap.position if gap else queue.turns, sample["size"]
        queue.weights = band_weights(np.array(queue.sizes), gap.key if gap else math.inf).tolist()
        queue.started = queue.sampled >= SMALLEST_SAMPLE or not gap
        queue.save()


def request_reviews(turns: Iterable[Turn]) -> None:
    """Ask for a blind review of turns that no queue chose. Their labels stay out of the rates."""
    by_id = {turn.pk: turn for turn in turns}
    unlabelled = Turn.objects.filter(pk__in=by_id, judgement=None, call__erased_at=None)
    Task.objects.bulk_create(
        [
            Task(turn_id=pk, agent_id=by_id[pk].agent_id, source=Source.COMPARISON)
            for pk in unlabelled.values_list("pk", flat=True)
        ],
        ignore_conflicts=True,
    )
