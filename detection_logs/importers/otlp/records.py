"""Flattens spans, their events and log records into one plain shape."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from detection_logs.importers.otlp import dialects

ID_BYTES = (8, 16)


@dataclass(frozen=True)
class Record:
    event: str
    """The event's name. A span has none."""
    trace_id: str
    span: str
    """The trace's id and the span's, together."""
    start: datetime
    end: datetime
    attributes: dict[str, Any]
    """With those of its resource and, for a span's event, those of the span."""
    scope: str = ""
    name: str = ""
    parent: str = ""
    body: Any = None
    reviewer: str = ""
    """Of an evaluation that a person made. No sender of OTLP can set this or the next."""
    direction: str = ""
    """Which end of an evaluation's score is a hallucination, where its source says."""


def of_traces(export: Any) -> Iterator[Record]:
    for group in export.resource_spans:
        resource = _attributes(group.resource.attributes)
        for scope in group.scope_spans:
            for span in scope.spans:
                yield from _of_span(span, scope.scope.name, resource)


def _of_span(span: Any, scope: str, resource: dict[str, Any]) -> Iterator[Record]:
    ids = _id(span.trace_id), _span(span.trace_id, span.span_id)
    times = _moment(span.start_time_unix_nano), _moment(span.end_time_unix_nano)
    attributes = resource | _attributes(span.attributes)
    events = [(each.name, _attributes(each.attributes)) for each in span.events]
    messages = dialects.of_events(e for e in events if dialects.MESSAGE_EVENT.fullmatch(e[0]))
    parent = _span(span.trace_id, span.parent_span_id)
    whole = messages | dialects.in_conventions(attributes, scope)
    yield Record("", *ids, *times, whole, scope, span.name, parent)
    for name, own in events:
        if name.startswith("gen_ai.") and not dialects.MESSAGE_EVENT.fullmatch(name):
            yield Record(name, *ids, *times, attributes | own)


def of_logs(export: Any) -> Iterator[Record]:
    for group in export.resource_logs:
        resource = _attributes(group.resource.attributes)
        for log in (log for scope in group.scope_logs for log in scope.log_records):
            attributes = resource | _attributes(log.attributes)
            at = _moment(log.time_unix_nano or log.observed_time_unix_nano)
            if event := log.event_name or attributes.get("event.name"):
                ids = _id(log.trace_id), _span(log.trace_id, log.span_id)
                yield Record(str(event), *ids, at, at, attributes, body=_value(log.body))


def _attributes(pairs: Any) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: Any) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(inner) for inner in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case None | "bytes_value":
            return None
    return getattr(value, kind)


def _span(trace: bytes, span: bytes) -> str:
    return _id(trace) + _id(span) if _id(span) else ""


def _id(raw: bytes) -> str:
    """OTLP's JSON has ids in hex, which protobuf's parser has read as base64."""
    text = raw.hex() if len(raw) in ID_BYTES else b64encode(raw[:24]).decode().lower()
    return text if text.strip("0") else ""


def _moment(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC) if nanoseconds else timezone.now()
