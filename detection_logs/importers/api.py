"""The routes for voice platforms, for prompts and for OpenTelemetry."""

from typing import Any, Literal

from django.http import HttpResponse, JsonResponse
from ninja import Query, Router

from detection_logs.api import Written, reply
from detection_logs.bodies import read_body, read_items
from detection_logs.importers.platforms import PLATFORMS
from detection_logs.importers.prompts import SentPrompt, register
from detection_logs.importers.senders import authenticate
from detection_logs.importers.webhooks import receive
from detection_logs.keys import KeyWith
from detection_logs.models import Scope
from detection_logs.write_path import Refused, WriteReport
from detection_logs.write_path.write import ItemError
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH

router = Router(tags=["Importers"])


def _body(schema: dict[str, Any], *more_types: str) -> dict[str, Any]:
    content: dict[str, Any] = {name: {} for name in more_types}
    content["application/json"] = {"schema": schema}
    return {"requestBody": {"required": True, "content": content}}


@router.post("/webhooks/{platform}", response=Written, openapi_extra=_body({"type": "object"}))
def take_webhook(
    request: Any,
    platform: Literal["vapi", "retell", "elevenlabs", "livekit"],
    agent: str = Query("", max_length=MAX_ID_LENGTH),
) -> JsonResponse:
    """Take a platform's payload, signed by the platform or under a key with the `ingest` scope.

    A payload that cannot be stored is kept for replay and still gets 200, since a platform may
    switch off a webhook that fails.
    """
    body = read_body(request)
    authenticate(PLATFORMS[platform], request, body)
    return JsonResponse(receive(PLATFORMS[platform], body, storable(agent)).as_json())


_PROMPT = SentPrompt.model_json_schema()


@router.post(
    "/prompts",
    auth=KeyWith(Scope.INGEST),
    response={200: Written, 207: Written, 422: Written},
    openapi_extra=_body({"anyOf": [{"type": "array", "items": _PROMPT}, _PROMPT]}),
)
def register_prompts(request: Any) -> JsonResponse:
    """Give the text of a prompt version, before or after the calls that name it."""
    report = WriteReport()
    for position, item in enumerate(read_items(request)):
        try:
            is_new = register(SentPrompt.read(item), by=request.auth)
        except Refused as refused:
            report.errors.append(ItemError(position, refused.field, refused.message))
        else:
            report.stored += is_new
            report.unchanged += not is_new
    return reply(report)


_OTLP = _body({"type": "object"}, "application/x-protobuf")


@router.post("/traces", auth=KeyWith(Scope.INGEST), openapi_extra=_OTLP)
def take_traces(request: Any) -> HttpResponse:
    """OTLP/HTTP. Spans that follow the GenAI conventions become calls."""
    from detection_logs.importers.otlp import exchange

    return exchange.answer(request, exchange.TRACES)


@router.post("/logs", auth=KeyWith(Scope.INGEST), openapi_extra=_OTLP)
def take_logs(request: Any) -> HttpResponse:
    """OTLP/HTTP. Inference details become calls, and evaluation results become verdicts."""
    from detection_logs.importers.otlp import exchange

    return exchange.answer(request, exchange.LOGS)
