"""The routes that take calls, verdicts and labels, and give a call back."""

from typing import Any

from django.http import JsonResponse
from ninja import Router, Schema
from ninja.errors import HttpError

from backoffice import audit
from detection_logs.bodies import read_items
from detection_logs.call_json import calls_as_json
from detection_logs.keys import KeyWith
from detection_logs.models import Call, Scope
from detection_logs.write_path import Item, WriteReport, write_raw
from detection_logs.write_path.limited_senders import stored_keys
from grounding import schema
from grounding.fields import storable

router = Router(tags=["Calls"])


class ItemError(Schema):
    item: int
    field: str
    message: str


class Written(Schema):
    stored: int
    unchanged: int
    errors: list[ItemError]


def _takes(kind: type[Item], scope: Scope) -> dict[str, Any]:
    item = {"$ref": f"#/components/schemas/{kind.__name__}"}
    one_or_many = {"anyOf": [{"type": "array", "items": item}, item]}
    body = {"required": True, "content": {"application/json": {"schema": one_or_many}}}
    return {
        "auth": KeyWith(scope),
        "response": {200: Written, 207: Written, 422: Written},
        "openapi_extra": {"requestBody": body},
    }


def reply(report: WriteReport) -> JsonResponse:
    status = 200 if not report.errors else 207 if report.stored or report.unchanged else 422
    return JsonResponse(report.as_json(), status=status)


@router.post("/calls", **_takes(schema.Call, Scope.INGEST))
def send_calls(request: Any) -> JsonResponse:
    """Store calls, whole or in pieces. Labels inside a call need the `review` scope too."""
    items = read_items(request)
    if Scope.REVIEW not in request.auth.scopes and any(map(_has_labels, items)):
        raise HttpError(403, "Labels inside a call need a key with the `review` scope too.")
    return reply(write_raw(items, schema.Call, sender=request.auth))


def _has_labels(call: Any) -> bool:
    turns = call.get("turns") if isinstance(call, dict) else None
    return isinstance(turns, list) and any(isinstance(t, dict) and t.get("labels") for t in turns)


@router.post("/verdicts", **_takes(schema.LoneVerdict, Scope.INGEST))
def send_verdicts(request: Any) -> JsonResponse:
    """Store verdicts. One that comes before its turn waits for it."""
    return reply(write_raw(read_items(request), schema.LoneVerdict, sender=request.auth))


@router.post("/labels", **_takes(schema.LoneLabel, Scope.REVIEW))
def send_labels(request: Any) -> JsonResponse:
    """Store labels. A reviewer's new label on the same turn is a revision."""
    report = write_raw(read_items(request), schema.LoneLabel, sender=request.auth)
    if report.stored:
        audit.record(request.auth, "sent labels", f"{report.stored} labels")
    return reply(report)


@router.get("/calls/{any_id:id}", auth=KeyWith(Scope.READ), response=schema.Call)
def read_call(request: Any, id: str) -> JsonResponse:
    keys = stored_keys([storable(id)]).values()
    call = Call.objects.filter(key__in=keys, agent__isnull=False).first()
    if call is None:
        raise HttpError(404, "There is no call with this id.")
    if call.erased_at:
        raise HttpError(410, "This call was erased.")
    audit.record(request.auth, "read call", call)
    return JsonResponse(calls_as_json([call])[0])
