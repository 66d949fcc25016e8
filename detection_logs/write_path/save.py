"""Writes drafts to the database, a table at a time."""

from collections.abc import Sequence

from detection_logs import sql
from detection_logs.models import Call, DailyCount, Label, Turn, Verdict, VerdictCount
from detection_logs.signals import Move, turns_changed
from detection_logs.write_path.draft import Draft
from detection_logs.write_path.turn_states import Counts


def save(drafts: Sequence[Draft], before: Counts) -> None:
    new_turns = [t for draft in drafts for t in draft.turns.values() if t._state.adding]
    if new_turns:
        for turn, pk in zip(new_turns, sql.reserve_ids(Turn, len(new_turns)), strict=True):
            turn.id = pk
    for draft in drafts:
        _link(draft)
    labelled = {pk for draft in drafts for pk in _labelled_turns_touched(draft)}
    new_labels = [label for draft in drafts for label in draft.labels if label._state.adding]

    changed = [row for draft in drafts for row in draft.changed.values() if not row._state.adding]
    for model in (Call, Turn, Verdict, Label):
        columns = [field.attname for field in model._meta.fields if not field.primary_key]
        sql.update([row for row in changed if type(row) is model], columns)
    sql.insert(new_turns)
    sql.insert([v for draft in drafts for v in draft.verdicts.values() if v._state.adding])
    Label.objects.bulk_create(new_labels, batch_size=1000)

    after = Counts.of(drafts)
    moves = [
        Move(pk, cell, after.cells.get(pk))
        for pk, cell in before.cells.items()
        if cell != after.cells.get(pk)
    ]
    if moves or labelled:
        turns_changed.send(Turn, moves=moves, labelled=labelled, new_labels=new_labels)
    if removed := [turn.pk for draft in drafts for turn in draft.removed]:
        Turn.objects.filter(pk__in=removed).delete()

    # Every sender of an agent wants the same few rows, so they are locked last.
    after.turns.subtract(before.turns)
    after.verdicts.subtract(before.verdicts)
    sql.add_counts(DailyCount, after.turns)
    sql.add_counts(VerdictCount, after.verdicts)


def _link(draft: Draft) -> None:
    opinions: list[Verdict | Label] = [*draft.verdicts.values(), *draft.labels]
    for opinion in opinions:
        turn = draft.agent_turn(opinion.turn_index)
        draft.set(opinion, turn_id=turn.pk if turn else None)


def _labelled_turns_touched(draft: Draft) -> set[int]:
    if not (labelled := {label.turn_id for label in draft.labels if label.turn_id}):
        return labelled
    opinions: list[Verdict | Label] = [*draft.verdicts.values(), *draft.labels]
    touched = {opinion.turn_id for opinion in opinions if draft.is_touched(opinion)}
    return labelled & (touched | {t.pk for t in draft.turns.values() if draft.is_touched(t)})
