"""Stores a batch in one transaction: lock the calls, merge, derive, save."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import OperationalError, connection, transaction
from psycopg.errors import DeadlockDetected

from backoffice.visibility import Limit, current_limit, unlimited
from detection_logs.call_parts import whole_key
from detection_logs.models import Refusal, Source
from detection_logs.refusals import keep_refusals
from detection_logs.spellings import NOT_YOURS
from detection_logs.write_path.draft import lock_drafts
from detection_logs.write_path.group_commit import GroupCommit
from detection_logs.write_path.limited_senders import admit, adopt_early_opinions, are_own
from detection_logs.write_path.masks import mask_drafts
from detection_logs.write_path.merge import Merger
from detection_logs.write_path.names import Names
from detection_logs.write_path.normal_form import clean, mask_patterns
from detection_logs.write_path.save import save
from detection_logs.write_path.served_turns import served_turns
from detection_logs.write_path.transfers import Transfer, lock_relatives
from detection_logs.write_path.turn_matching import place_by_words
from detection_logs.write_path.turn_states import Counts, derive
from detection_logs.write_path.validation import Item, Refused, call_key, parse
from grounding import schema
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH
from grounding.personal import mask, mask_json
from grounding.personal.calls import CALL_VALUES, depends_on_its_call
from grounding.personal.masks import Patterns

DEADLOCK_RETRIES = 3
MAX_LIVE_VERDICTS = 20
"""A write of no more verdicts than this shares its transaction with others like it.

A write of more items gives way to those.
"""


Result = bool | Refused
"""Whether an item brought anything new, or why it was refused."""


class ItemError(NamedTuple):
    item: int
    field: str
    message: str


@dataclass
class WriteReport:
    stored: int = 0
    unchanged: int = 0
    errors: list[ItemError] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        errors = [error._asdict() for error in self.errors]
        return {"stored": self.stored, "unchanged": self.unchanged, "errors": errors}


def write(items: Sequence[Item], *, source: Source = Source.IMPORTED) -> WriteReport:
    """Mask and store validated items. `source` is how their labels came.

    Left as it is, a label from someone who was served its turn answers that look.
    """
    if not items:
        return WriteReport()
    is_live = len(items) <= MAX_LIVE_VERDICTS and all(
        isinstance(item, schema.LoneVerdict) and item.turn is not None for item in items
    )
    is_large = len(items) > MAX_LIVE_VERDICTS and not connection.in_atomic_block
    limit = current_limit()
    with _live_verdicts.giving_way() if is_large else nullcontext(), unlimited():
        if limit is not None and are_own(items, limit):
            limit = None
        shared = is_live and limit is None and not connection.in_atomic_block
        results = _live_verdicts.submit(items) if shared else _store(items, source, limit)
    errors = [
        ItemError(position, result.field, result.message)
        for position, result in enumerate(results)
        if isinstance(result, Refused)
    ]
    return WriteReport(results.count(True), results.count(False), errors)


def write_raw(
    raws: Sequence[Any], kind: type[Item] | None = None, *, sender: object
) -> WriteReport:
    """Validate and store JSON values. What is refused also shows on the ingest page."""
    items, errors = {}, []
    for position, raw in enumerate(raws):
        try:
            items[position] = parse(raw, kind)
        except Refused as refused:
            errors.append(ItemError(position, refused.field, refused.message))
    report = write(list(items.values()))
    positions = list(items)
    errors += [error._replace(item=positions[error.item]) for error in report.errors]
    report.errors = sorted(errors)
    if report.errors:
        refusals = [
            Refusal(call_key=_key(raws[error.item]), field=error.field, message=error.message)
            for error in report.errors
        ]
        keep_refusals(sender, refusals)
    return report


@transaction.atomic
def rederive(keys: Collection[str]) -> None:
    """Work out days and live detectors again, after the zone or a default detector changed."""
    drafts = list(lock_drafts(keys, None).values())
    before, names = Counts.of(drafts), Names([])
    for draft in drafts:
        derive(draft, names)
    save(drafts, before)


@transaction.atomic
def mask_again(keys: Collection[str], patterns: Patterns) -> int:
    """Mask stored calls by today's rules and patterns. Returns how many of them changed."""
    drafts = [draft for draft in lock_drafts(keys, None).values() if not draft.call.erased_at]
    before = Counts.of(drafts)
    for draft in drafts:
        call = draft.call
        values = {name: mask_json(getattr(call, name), patterns) for name in CALL_VALUES}
        draft.set(call, own_prompt=mask(call.own_prompt, patterns), **values)
    mask_drafts(drafts, patterns, again=True)
    changed = sum(bool(draft.changed) for draft in drafts)
    save(drafts, before)
    return changed


def _store(
    items: Sequence[Item], source: Source = Source.IMPORTED, limit: Limit = None
) -> list[Result]:
    patterns = mask_patterns()
    for item in items:
        clean(item, patterns)
    for _ in range(DEADLOCK_RETRIES):
        try:
            return _admit_and_write(items, source, patterns, limit)
        except OperationalError as error:
            if connection.in_atomic_block or not isinstance(error.__cause__, DeadlockDetected):
                raise
    return _admit_and_write(items, source, patterns, limit)


_live_verdicts = GroupCommit[Item, Result](_store)


@transaction.atomic
def _admit_and_write(
    items: Sequence[Item], source: Source, patterns: Patterns, limit: Limit
) -> list[Result]:
    if limit is None:
        return _write(items, source, patterns)
    admitted = admit(items, limit)
    own = [item for item in admitted if not isinstance(item, Refused)]
    results = iter(_write(own, source, patterns, limit))
    return [item if isinstance(item, Refused) else next(results) for item in admitted]


def _write(
    items: Sequence[Item], source: Source, patterns: Patterns, limit: Limit = None
) -> list[Result]:
    served = served_turns(items) if source == Source.IMPORTED else {}
    indexes = _only_indexes(items)
    locked = lock_drafts({call_key(item) for item in items}, indexes)
    if indexes is None:
        locked |= lock_relatives(items, locked)
    erased = {key for key, draft in locked.items() if draft.call.erased_at}
    drafts = {key: d for key, d in locked.items() if not {key, whole_key(key)} & erased}
    before = Counts.of(drafts.values())
    names = Names([item for item in items if call_key(item) in drafts])
    mergers = {
        key: Merger(draft, names, source, patterns, served.get(key, ()))
        for key, draft in drafts.items()
    }
    awaited = [draft for draft in drafts.values() if not draft.call.agent_id]
    results = _merge(items, mergers, limit)
    if True in results:
        for transfer in filter(None, map(Transfer.of, awaited)):
            transfer.hand_over(drafts)
        adopt_early_opinions((draft for draft in awaited if draft.call.agent_id), drafts)
        mask_drafts(drafts.values(), patterns)
        for draft in drafts.values():
            if indexes is None:
                place_by_words(draft)
            derive(draft, names)
        save(list(drafts.values()), before)
    return results


def _merge(items: Sequence[Item], mergers: dict[str, Merger], limit: Limit) -> list[Result]:
    results: list[Result] = []
    refused_calls: dict[str, Refused] = {}
    transfers: dict[str, Transfer | None] = {}
    for item in items:
        key = call_key(item)
        try:
            if isinstance(item, schema.Call):
                transfers.pop(key, None)
                if key != whole_key(key) and whole_key(key) in refused_calls:
                    raise refused_calls[whole_key(key)]  # Its turns may be counted there.
            elif item.turn is None and key in mergers:
                if key not in transfers:
                    transfers[key] = Transfer.of(mergers[key].draft)
                if transfer := transfers[key]:
                    key = _part_for(item, transfer, mergers, limit)
            results.append(key in mergers and mergers[key].merge(item))
        except Refused as refused:
            results.append(refused)
            if isinstance(item, schema.Call):
                refused_calls[key] = refused
    return results


def _part_for(
    item: schema.LoneVerdict | schema.LoneLabel,
    transfer: Transfer,
    mergers: dict[str, Merger],
    limit: Limit,
) -> str:
    if isinstance(item, schema.LoneVerdict):
        key = transfer.key_for(item.text, item.said_at)
    else:
        key = transfer.key_for(item.quote)
    if limit is not None and key in mergers and mergers[key].draft.call.agent_id not in limit:
        raise Refused("call", NOT_YOURS)
    return key


def _only_indexes(items: Sequence[Item]) -> set[int] | None:
    """The turns that a batch is about, if it can affect no others."""
    indexes = set()
    for item in items:
        if isinstance(item, schema.Call) or item.turn is None or depends_on_its_call(vars(item)):
            return None
        indexes.add(item.turn)
    return indexes


def _key(raw: Any) -> str:
    key = raw.get("id", raw.get("call")) if isinstance(raw, dict) else None
    return storable(str(key)[:MAX_ID_LENGTH]) if isinstance(key, str | int) else ""
