"""Takes an importer's word that their labels were drawn at random, and weighs them N/n."""

from datetime import date

import numpy as np
from django.db import transaction
from django.db.models import Q

from backoffice import audit
from backoffice.jobs.kinds import JobError
from detection_logs.models import FLAGGED, Agent, Source, State
from qa.models import Queue
from qa.queue.draw import due_days, open_queues, release_unstarted
from qa.queue.order import ROWS_PER_FETCH, add_members, unqueued_turns


@transaction.atomic
def declare(agent: Agent, since: date, until: date, *, within_classes: bool, by: object) -> Queue:
    """The period's uncovered turns become a closed queue whose sample is the imported labels.

    `within_classes` says that flagged and unflagged turns were sampled apart.
    """
    replaced = release_unstarted(agent)
    turns = unqueued_turns(agent, [day for day in due_days(agent, until) if day >= since])
    imported = turns.filter(labels__source=Source.IMPORTED, labels__withdrawn=False)
    # A sample that holds no turn of one kind was not drawn from that kind.
    for kind in (Q(state=State.UNCHECKED), ~Q(state=State.UNCHECKED)):
        turns = turns if imported.filter(kind).exists() else turns.exclude(kind)
    rows = turns.values_list("pk", "state").iterator(ROWS_PER_FETCH)
    members = np.fromiter(rows, [("id", "i8"), ("state", "i1")])
    sampled = np.isin(members["id"], list(imported.values_list("pk", flat=True)))
    if not sampled.any():
        raise JobError(
            f"From {since} to {until}, {agent} has no imported label on a turn that has yet to be "
            "sampled, so there is no sample to declare."
        )
    bands = np.isin(members["state"], FLAGGED) * int(within_classes)
    bands[members["state"] == State.UNCHECKED] = 2
    queue = Queue.objects.create(
        agent=agent,
        declared=True,
        closed=True,
        started=True,
        turns=len(members),
        sizes=[],
        frontier=sampled.sum(),
        sampled=sampled.sum(),
        weights=(np.bincount(bands) / np.bincount(bands, sampled).clip(min=1)).tolist(),
    )
    add_members(queue, members["id"], bands, np.where(sampled, 0.0, 1.0))
    open_queues(agent, [queue], replaced)
    design = "within flagged and unflagged turns" if within_classes else "overall"
    audit.record(by, "declared a sample", agent, f"{since} to {until}, at random {design}")
    return queue
