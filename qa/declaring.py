"""Takes an importer's word that their labels were drawn at random, and weighs them N/n."""

from datetime import date

import numpy as np
from django.db import transaction

from detection_logs.models import FLAGGED, Agent, Source
from jobs import audit
from jobs.kinds import JobError
from qa.draw import open_queue, release_unstarted, uncovered_days
from qa.models import Judgement, Queue
from qa.ordering import ROWS_PER_FETCH, add_members, unqueued_turns


@transaction.atomic
def declare(agent: Agent, since: date, until: date, *, within_classes: bool, by: object) -> Queue:
    """The period's uncovered turns become a closed queue whose sample is the imported labels.

    `within_classes` says that flagged and unflagged turns were sampled apart.
    """
    replaced = release_unstarted(agent)
    turns = unqueued_turns(agent, [day for day in uncovered_days(agent, until) if day >= since])
    rows = turns.values_list("pk", "state").iterator(ROWS_PER_FETCH)
    members = np.fromiter(rows, [("id", "i8"), ("state", "i1")])
    imported = Judgement.objects.filter(turn__in=turns, turn__labels__source=Source.IMPORTED)
    sampled = np.isin(members["id"], list(imported.values_list("turn", flat=True)))
    if not sampled.any():
        raise JobError(
            f"From {since} to {until}, {agent} has no imported label on a checked turn that is "
            "outside the started queues, so there is no sample to declare."
        )
    bands = np.isin(members["state"], FLAGGED) * int(within_classes)
    queue = Queue.objects.create(
        agent=agent,
        declared=True,
        started=True,
        turns=len(members),
        sizes=[],
        frontier=sampled.sum(),
        sampled=sampled.sum(),
        weights=(np.bincount(bands) / np.bincount(bands, sampled).clip(min=1)).tolist(),
    )
    add_members(queue, members["id"], bands, np.where(sampled, 0.0, 1.0))
    open_queue(agent, queue, replaced)
    design = "within flagged and unflagged turns" if within_classes else "overall"
    audit.record(by, "declared a sample", agent, f"{since} to {until}, at random {design}")
    return queue
