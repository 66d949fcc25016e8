"""Masks a draft before it is saved. A new piece of a call can give away one that is stored."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Model

from detection_logs import sql
from detection_logs.models import Call, Label, Verdict
from detection_logs.signals import calls_masked
from detection_logs.write_path.draft import Draft, place_of
from grounding.personal.calls import Change, MaskedCall
from grounding.personal.masks import Patterns


def mask_drafts(drafts: Collection[Draft], patterns: Patterns, *, again: bool = False) -> None:
    """Mask what is new, or everything `again`."""
    late = [
        draft.call.pk
        for draft in drafts
        if _mask(draft, patterns, again) or (again and draft.changed)
    ]
    if late:
        calls_masked.send(Call, call_ids=late)
        transaction.on_commit(sql.empty_log)


def _mask(draft: Draft, patterns: Patterns, again: bool) -> bool:
    turns = [draft.turns[index] for index in sorted(draft.turns)]
    said = [turn for turn in turns if not turn.inferred]
    call = MaskedCall([vars(turn) for turn in said], patterns)
    changes: list[Change] = []
    if again or any(map(draft.is_touched, said)):
        changes += call.mask_turns(vars(draft.call))
        again = again or bool(changes) or call.holds_a_mask
    opinions: list[Verdict | Label] = [*draft.verdicts.values(), *draft.labels]
    for opinion in opinions:
        if again or draft.is_touched(opinion):
            turn = draft.agent_turn(opinion.turn_index)
            # An inferred turn is itself a copy of a verdict's words.
            said_in = vars(turn) if turn and not turn.inferred else None
            changes += call.mask_copy(vars(opinion), said_in)
    for turn in turns[len(said) :] if again else ():
        changes += call.mask_copy(vars(turn), None)
    return bool(changes) and _apply(draft, changes, [draft.call, *turns, *opinions])


def _apply(draft: Draft, changes: list[Change], rows: Sequence[Model]) -> bool:
    by_fields = {id(vars(row)): row for row in rows}
    changed = [by_fields[id(change.fields)] for change in changes]
    for row, (_, name, value) in zip(changed, changes, strict=True):
        if isinstance(row, Verdict) and name == "text":
            _move(draft, row, value)
        draft.set(row, **{name: value})
    return any(not row._state.adding and row is not draft.call for row in changed)


def _move(draft: Draft, verdict: Verdict, text: str) -> None:
    """Its key may be a hash of its words, from which a card could be guessed."""
    if verdict.by_text or verdict.chunk is None:
        index = None if verdict.by_text else verdict.turn_index
        place = place_of(index, verdict.chunk, text, verdict.said_at)
        del draft.verdicts[verdict.detector_id, verdict.place]
        while (verdict.detector_id, place) in draft.verdicts:
            place += 1  # Two sentences can differ in nothing but their masked digits.
        draft.verdicts[verdict.detector_id, place] = verdict
        draft.set(verdict, place=place)
