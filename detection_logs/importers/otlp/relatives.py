"""Holds a record until the one that completes it arrives, which may be in a later export.

- Pipecat names the conversation on the span of the turn, which ends after its model calls.
- LiveKit also traces drafts that it throws away. The span of the turn says what was spoken.
- The OpenAI instrumentation sends each message as a log record, and the answer last.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone
from pydantic import TypeAdapter
from rapidfuzz import fuzz

from backoffice.encryption import seal, unseal
from detection_logs.importers.models import HeldRecord
from detection_logs.importers.otlp import dialects
from detection_logs.importers.otlp.inferences import is_inference
from detection_logs.importers.otlp.records import Record

PATIENCE = timedelta(minutes=10)
CONVERSATION = "conversation.id"
SPOKEN = ("lk.pii.response.text", "lk.response.text")
SAME_WORDS = 80
MAX_ANCESTORS = 20
RECORD = TypeAdapter(Record)


@contextmanager
def completed(arrived: list[Record]) -> Iterator[list[Record]]:
    """The records that can be read now. What they waited in is deleted once they are stored."""
    keys = sorted({key for record in arrived if (key := _completes(record))})
    held = [
        row
        for at in range(0, len(keys), 500)
        for row in HeldRecord.objects.filter(awaits__in=keys[at : at + 500]).order_by("pk")
    ]
    spans = {record.span: record for record in arrived if not record.event}
    ready, waiting, events = [], {}, defaultdict(list)
    for record in {_digest(each): each for each in [*_opened(held), *arrived]}.values():
        if dialects.MESSAGE_EVENT.fullmatch(record.event):
            events[record.span].append(record)
        elif not (is_inference(record) and _needs_its_turn(record)):
            ready.append(record)
        elif placed := _in_its_turn(record, spans):
            if _needs_its_turn(placed):
                waiting[_digest(placed)] = placed.parent, placed
            else:
                ready.append(placed)
    for span, group in events.items():
        if any(record.event == dialects.CHOICE for record in group):
            ready.append(_joined(group))
        else:
            waiting |= {_digest(record): (f"answer {span}", record) for record in group}
    rows = [
        HeldRecord(digest=digest, awaits=awaits, sealed=seal(RECORD.dump_json(record).decode()))
        for digest, (awaits, record) in waiting.items()
    ]
    HeldRecord.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
    yield ready
    HeldRecord.objects.filter(pk__in=[row.pk for row in held if row.digest not in waiting]).delete()


def overdue() -> list[HeldRecord]:
    return list(HeldRecord.objects.filter(at__lt=timezone.now() - PATIENCE).order_by("pk")[:5000])


def without_its_turn(row: HeldRecord) -> Record | None:
    """Pipecat's was spoken all the same. Of the others we cannot tell, or have no answer."""
    records = [each for each in _opened([row]) if each.scope.startswith("pipecat")]
    return replace(records[0], parent="") if records else None


def _completes(record: Record) -> str:
    if record.event == dialects.CHOICE:
        return f"answer {record.span}"
    return record.span if record.scope.startswith(("pipecat", "livekit")) else ""


def _needs_its_turn(record: Record) -> bool:
    if record.scope.startswith("pipecat"):
        return bool(record.parent) and CONVERSATION not in record.attributes
    return record.scope.startswith("livekit") and bool(record.parent)


def _in_its_turn(record: Record, spans: dict[str, Record]) -> Record | None:
    """With no parent left once it is settled. None if nobody heard it."""
    for _ in range(MAX_ANCESTORS):
        if not (above := spans.get(record.parent)):
            return record
        if CONVERSATION in above.attributes:
            named = record.attributes | {CONVERSATION: above.attributes[CONVERSATION]}
            return replace(record, attributes=named, parent="")
        if above.name in ("agent_turn", "assistant_turn"):
            return replace(record, parent="") if _was_heard(record, above) else None
        if not above.parent and record.scope.startswith("livekit"):
            return None  # It is outside every turn, as a request for a summary is.
        record = replace(record, parent=above.parent)
    return record


def _was_heard(request: Record, turn: Record) -> bool:
    spoken = next(filter(None, map(turn.attributes.get, SPOKEN)), "")
    if not (spoken and turn.attributes.get("lk.interrupted")):
        return bool(spoken)
    # The turn's last words may be a filler, and the answer after the tool never begun.
    written = str(request.attributes.get(dialects.OUTPUT))
    return fuzz.partial_ratio(str(spoken)[:200], written) >= SAME_WORDS


def _joined(events: list[Record]) -> Record:
    events.sort(key=lambda record: record.start)
    first, last = events[0], events[-1]
    messages = dialects.of_events((record.event, record.body) for record in events)
    attributes = {"gen_ai.operation.name": "chat"} | first.attributes | last.attributes | messages
    return replace(first, event="", scope="", end=last.end, attributes=attributes, body=None)


def _opened(rows: Iterable[HeldRecord]) -> list[Record]:
    return [RECORD.validate_json(text) for row in rows if (text := unseal(row.sealed))]


def _digest(record: Record) -> str:
    same = record.span, record.parent, record.event, record.start.timestamp(), record.body
    return sha256(ascii((same, record.event and record.attributes)).encode()).hexdigest()
