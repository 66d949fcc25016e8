"""The protocol: reads an export request in either encoding, and answers in the same one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from ninja.errors import HttpError
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from detection_logs.bodies import has_more_parts, parse_json, read_body
from detection_logs.importers.otlp import records
from detection_logs.importers.otlp.store import receive

JSON, PROTOBUF = "application/json", "application/x-protobuf"
MAX_PARTS = 500_000
"""More than real attributes can fill a body with."""


@dataclass(frozen=True)
class Signal:
    request: Any
    response: Any
    rejected_field: str
    records: Callable[[Any], Iterator[records.Record]]


TRACES = Signal(
    traces.ExportTraceServiceRequest,
    traces.ExportTraceServiceResponse,
    "rejected_spans",
    records.of_traces,
)
LOGS = Signal(
    logs.ExportLogsServiceRequest,
    logs.ExportLogsServiceResponse,
    "rejected_log_records",
    records.of_logs,
)


def answer(request: Any, signal: Signal) -> HttpResponse:
    try:
        export = _decode(request, signal)
    except HttpError as error:
        return _reply(request, Status(message=str(error)), error.status_code)
    refused = receive(list(signal.records(export)), sender=str(request.auth)).reasons
    partial = (
        {signal.rejected_field: len(refused), "error_message": refused[0]} if refused else None
    )
    return _reply(request, signal.response(partial_success=partial))


def _decode(request: Any, signal: Signal) -> Any:
    if request.content_type not in (JSON, PROTOBUF):
        raise HttpError(415, f"Content-Type should be {PROTOBUF} or {JSON}.")
    body = read_body(request)
    try:
        if request.content_type == PROTOBUF:
            return signal.request.FromString(body)
        if not isinstance(document := parse_json(body), dict):
            raise HttpError(400, "An OTLP export request is a JSON object.")
        if has_more_parts(document, MAX_PARTS):
            raise HttpError(413, f"An export's lists may hold at most {MAX_PARTS:,} items in all.")
        return json_format.ParseDict(document, signal.request(), ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError, ValueError, TypeError, RecursionError) as error:
        cause = ascii(str(error)[:200])
        raise HttpError(400, f"This is not an OTLP export request: {cause}") from None


def _reply(request: Any, message: Any, status: int = 200) -> HttpResponse:
    if request.content_type == PROTOBUF:
        return HttpResponse(message.SerializeToString(), content_type=PROTOBUF, status=status)
    return HttpResponse(json_format.MessageToJson(message), content_type=JSON, status=status)
