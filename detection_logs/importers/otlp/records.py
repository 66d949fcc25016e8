"""Flattens spans, their events and log records into one plain shape."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

ID_BYTES = (8, 16)


@dataclass(frozen=True)
class Record:
    event: str
    """The event's name. A span has none."""
    trace_id: str
    span_id: str
    start: datetime
    end: datetime
    attributes: dict[str, Any]
    """With those of its resource and, for a span's event, those of the span."""

    @property
    def span(self) -> str:
        return f"{self.trace_id}{self.span_id}" if self.span_id else ""


def of_traces(export: Any) -> Iterator[Record]:
    for group in export.resource_spans:
        resource = _attributes(group.resource.attributes)
        for span in (span for scope in group.scope_spans for span in scope.spans):
            ids = _id(span.trace_id), _id(span.span_id)
            times = _moment(span.start_time_unix_nano), _moment(span.end_time_unix_nano)
            attributes = resource | _attributes(span.attributes)
            yield Record("", *ids, *times, attributes)
            for event in span.events:
                if event.name.startswith("gen_ai."):
                    own = attributes | _attributes(event.attributes)
                    yield Record(event.name, *ids, *times, own)


def of_logs(export: Any) -> Iterator[Record]:
    for group in export.resource_logs:
        resource = _attributes(group.resource.attributes)
        for log in (log for scope in group.scope_logs for log in scope.log_records):
            attributes = resource | _attributes(log.attributes)
            at = _moment(log.time_unix_nano or log.observed_time_unix_nano)
            if event := log.event_name or attributes.get("event.name"):
                yield Record(str(event), _id(log.trace_id), _id(log.span_id), at, at, attributes)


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


def _id(raw: bytes) -> str:
    """OTLP's JSON has ids in hex, which protobuf's parser has read as base64."""
    text = raw.hex() if len(raw) in ID_BYTES else b64encode(raw[:24]).decode().lower()
    return text if text.strip("0") else ""


def _moment(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC) if nanoseconds else timezone.now()
