"""The HTTP API: every app's routes under /api/v1, and the errors that they share."""

import logging
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, Throttled
from pydantic.json_schema import models_json_schema

from grounding.schema import Call, LoneLabel, LoneVerdict
from qa.rates.slices import BadSlice

logger = logging.getLogger(__name__)


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> Any:
        """Add the items of the write routes, which validate their bodies one item at a time."""
        schema = super().get_openapi_schema(**options)
        _, items = models_json_schema(
            [(model, "validation") for model in (Call, LoneVerdict, LoneLabel)],
            ref_template="#/components/schemas/{model}",
        )
        schema["components"]["schemas"].update(items["$defs"])
        return schema


api = Api(title="Misspoke", version="1", urls_namespace="api")
# Ninja serves a path from one router, so the first adds GET /calls and /labels to the second.
api.add_router("", "dashboards.api.router")
api.add_router("", "detection_logs.api.router")
api.add_router("", "detection_logs.documents.api.router")
api.add_router("", "detection_logs.importers.api.router")
api.add_router("", "detection_logs.privacy.api.router")
api.add_router("", "qa.api.router")
api.add_router("", "instructions.api.router")


@csrf_exempt
def no_such_route(request: HttpRequest, route: str) -> HttpResponse:
    detail = "There is no such route. /api/v1/docs lists them, and none ends in a slash."
    return JsonResponse({"detail": detail}, status=404)


@api.exception_handler(OperationalError)
@api.exception_handler(InterfaceError)
def database_is_down(request: HttpRequest, error: Any) -> HttpResponse:
    logger.error("The database did not answer: %s", type(error).__name__)
    detail = "The database did not answer. Sending the same again is safe."
    return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": "5"})


@api.exception_handler(BadSlice)
def bad_filter(request: HttpRequest, error: Any) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=422)


@api.exception_handler(PermissionDenied)
def past_the_limit(request: HttpRequest, error: Any) -> HttpResponse:
    return JsonResponse({"detail": str(error)}, status=403)


@api.exception_handler(Throttled)
def too_many_bad_keys(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "Too many requests with a bad key."
    return JsonResponse({"detail": detail}, status=429, headers={"Retry-After": str(error.wait)})


@api.exception_handler(AuthenticationError)
def no_good_key(request: HttpRequest, error: Any) -> HttpResponse:
    detail = "The key is missing, wrong or revoked. Send it as `Authorization: Bearer KEY`."
    return JsonResponse({"detail": detail}, status=401)
