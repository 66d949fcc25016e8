"""Keeps each labelled turn's final label, its wanted look and its queue's sample up to date."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from backoffice.jobs.kinds import Progress
from detection_logs import sql
from detection_logs.flags import Flag, catches, flags_of, outcome_of
from detection_logs.models import Installation, Label, Source, Turn, Verdict
from detection_logs.revisions import revisions
from grounding.text.spans import Place, merged, overlap, places_of
from qa.final_labels.rules import Decision, decide
from qa.models import FinalLabel, QueuedTurn, Task
from qa.queue.frontier import QUEUES_LOCK, advance
from qa.stats.design import uniform

OVERLAP_SHARE = 0.015
"""Second looks add up to 8% to a team's reviews, and this keeps the sum under 10%."""
TURNS_PER_BATCH = 500
DERIVED = [
    *("hallucination", "label", "places", "caught", "outcome", "flags_placed", "first_look"),
    *("second_look_waits", "disputed", "updated_at"),
]


def update_final_labels(turn_ids: Collection[int]) -> None:
    """The caller holds the locks of these turns' calls, and shares their agents' QUEUES_LOCK."""
    labels = _by_turn(Label.objects.filter(turn__in=turn_ids, withdrawn=False).order_by("pk"))
    live = Verdict.objects.filter(turn__in=labels, detector=F("turn__detector"), shadow=False)
    verdicts, seed = _by_turn(live), Installation.get().seed
    turns = Turn.objects.filter(pk__in=labels).select_related("call", "final_label")
    finals, wanted = {}, {}
    for turn in turns.defer("call__own_prompt", "call__metadata", "call__variables"):
        flags = flags_of(turn.text, verdicts[turn.pk])
        picked = uniform(f"{seed} overlap", turn.call.key, turn.index) <= OVERLAP_SHARE
        if decision := _decide(turn, revisions(labels[turn.pk]), flags, picked):
            finals[turn.pk] = _final_label(turn, decision, flags)
            if not turn.call.erased_at and (task := _further_look(turn, decision, flags)):
                wanted[turn.pk] = task
    FinalLabel.objects.bulk_create(
        finals.values(), update_conflicts=True, unique_fields=["turn"], update_fields=DERIVED
    )
    if unlabelled := set(turn_ids) - finals.keys():
        FinalLabel.objects.filter(turn__in=unlabelled).delete()
        wanted |= _first_looks(unlabelled)
    _replace_tasks(turn_ids, finals.keys(), wanted)
    advance(QueuedTurn.objects.filter(turn__in=turn_ids).values_list("queue", flat=True))


def lock_and_update(turn_ids: Sequence[int], progress: Progress) -> None:
    """For a change that did not come through the write path."""
    for done in range(0, len(turn_ids), TURNS_PER_BATCH):
        progress(done, len(turn_ids), "Final labels")
        batch = turn_ids[done : done + TURNS_PER_BATCH]
        with transaction.atomic():
            rows = list(Turn.objects.filter(pk__in=batch).values_list("call__key", "agent"))
            sql.lock_calls({key for key, _ in rows})
            sql.lock(QUEUES_LOCK, {agent for _, agent in rows}, shared=True)
            update_final_labels(batch)


def false_places(labels: Sequence[Label], text: str, flags: Sequence[Flag]) -> list[Place]:
    """Of several places that a quote could mean, the one under a flag is the likeliest."""
    places = []
    for span in (span for label in labels for span in label.spans):
        found = places_of(span["text"], text, span.get("start"))
        flagged = [place for place in found if catches(flags, [place])]
        places += (flagged or found)[:1]
    return merged(places)


def _by_turn(opinions: QuerySet[Any]) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for opinion in opinions:
        grouped[opinion.turn_id].append(opinion)
    return grouped


def _decide(turn: Turn, labels: list[Label], flags: list[Flag], picked: bool) -> Decision | None:
    def fits_detector(label: Label) -> bool:
        if label.hallucination:
            return catches(flags, false_places([label], turn.text, flags))
        return not flags

    return decide(labels, fits_detector, overlap=picked)


def _final_label(turn: Turn, decision: Decision, flags: list[Flag]) -> FinalLabel:
    deciding = decision.labels[0]
    # A second look may only say "yes" to words that the first look marked and described.
    marker = next((each for each in decision.labels if each.spans or each.type), deciding)
    marked = false_places([marker], turn.text, flags)
    described = next(
        (each for each in decision.labels if _describes(each, marked, turn.text, flags)), marker
    )
    final = FinalLabel(
        turn_id=turn.pk,
        hallucination=decision.hallucination,
        label_id=described.pk,
        flags_placed=turn.heard is not None or any(flag.chunks for flag in flags),
        first_look=decision.first_look,
        second_look_waits=decision.wants_second_look,
        disputed=decision.disputed,
    )
    old = getattr(turn, "final_label", None)
    if turn.call.erased_at and old and old.outcome and final.hallucination:
        # The words are gone, and with them all means of working these out again.
        final.places, final.outcome, final.flags_placed = old.places, old.outcome, old.flags_placed
        final.caught = bool(flags) and (old.caught or not old.flags_placed)
        final.second_look_waits = old.second_look_waits and not final.disputed
    elif final.hallucination:
        # A vote has no deciding voter, so it keeps what any of the majority marked.
        is_vote = deciding.source == Source.IMPORTED
        final.places = false_places(decision.labels, turn.text, flags) if is_vote else marked
        final.caught = catches(flags, final.places)
        final.outcome = outcome_of(final.places, turn.text, turn.heard, flags)
    return final


def _describes(label: Label, false: list[Place], text: str, flags: list[Flag]) -> bool:
    """Whether it says what is wrong, and of no words but these."""
    if not any((label.type, label.claim, label.harm, label.correction)):
        return False
    own = false_places([label], text, flags)
    return all(any(overlap(place, other) for other in false) for place in own)


def _further_look(turn: Turn, decision: Decision, flags: list[Flag]) -> Task | None:
    task = Task(turn_id=turn.pk, agent_id=turn.agent_id, source=Source.OVERLAP)
    if not decision.wants_second_look:
        return task if decision.wants_overlap else None
    task.source, task.overlap = Source.SECOND, decision.wants_overlap
    marked = false_places(decision.accusers, turn.text, flags)
    task.marked = marks(turn, [*marked, *(words for flag in flags for words in flag.words)])
    return task


def marks(turn: Turn, places: Sequence[Place]) -> list[list[int]]:
    """What a second look is shown. An accusation that names no words marks them all."""
    return [list(place) for place in merged(places) or [(0, len(turn.text))]]


def _first_looks(turn_ids: Collection[int]) -> dict[int, Task]:
    """A turn that lost its labels is a gap in its queue, which must be filled again."""
    gaps = QueuedTurn.objects.filter(
        turn__in=turn_ids,
        position__lt=F("queue__reach"),
        queue__closed=False,
        turn__call__erased_at=None,
    )
    return {
        turn: Task(turn_id=turn, agent_id=agent, source=Source.QUEUE, queue_id=queue, position=at)
        for turn, agent, queue, at in gaps.values_list("turn", "queue__agent", "queue", "position")
    }


def _replace_tasks(
    turn_ids: Collection[int], labelled: Collection[int], wanted: dict[int, Task]
) -> None:
    """A task that is still wanted keeps its lease and its age."""
    stale = []
    for task in Task.objects.filter(turn__in=turn_ids):
        new = wanted.get(task.pk)
        if new and not (new.source == Source.OVERLAP and task.source == Source.RECHECK):
            keep = (task.source, task.marked, task.overlap) == (new.source, new.marked, new.overlap)
        else:  # These two are a comparison's, which asks for them itself.
            keep = task.source == (Source.RECHECK if task.pk in labelled else Source.COMPARISON)
        if not keep:
            stale.append(task.pk)
    Task.objects.filter(pk__in=stale).delete()
    Task.objects.bulk_create(wanted.values(), ignore_conflicts=True)
