from dataclasses import asdict
from typing import Any

from ninja import Router, Schema, Status
from ninja.errors import HttpError
from pydantic import Field, ValidationError

from detection_logs.bodies import read_body
from detection_logs.keys import KeyWith
from detection_logs.models import Scope
from detection_logs.privacy.erasure import UnknownCalls, erase
from grounding.fields import Name
from grounding.limits import MAX_ID_LENGTH, MAX_ITEMS
from grounding.schema import Item

router = Router(tags=["Privacy"])


class Erasure(Item):
    calls: list[Name] = Field(min_length=1, max_length=MAX_ITEMS)
    reserve: bool = Field(False, description="Also refuse for good the ids that have not arrived.")


class Erased(Schema):
    erased: int
    already_erased: int
    unknown: list[str]


class NotErased(Erased):
    detail: str


_BODY = {"required": True, "content": {"application/json": {"schema": Erasure.model_json_schema()}}}


@router.post(
    "/erasures",
    auth=KeyWith(Scope.INGEST),
    response={200: Erased, 404: NotErased},
    openapi_extra={"requestBody": _BODY},
)
def erase_calls(request: Any) -> Status[dict[str, Any]]:
    """Remove the text of these calls for good. The key needs `ingest` and `review`."""
    if Scope.REVIEW not in request.auth.scopes:  # The key that a platform holds must not erase.
        raise HttpError(403, "Erasing needs a key with both the `ingest` and `review` scopes.")
    try:
        erasure = Erasure.model_validate_json(read_body(request))
    except ValidationError as error:
        first = error.errors()[0]
        shape = (
            f'{{"calls": [...]}} with 1 to {MAX_ITEMS:,} ids of up to {MAX_ID_LENGTH} characters'
        )
        status = 400 if first["type"] == "json_invalid" else 422
        raise HttpError(status, f"{first['msg']}. Send {shape}.") from None
    try:
        return Status(200, asdict(erase(erasure.calls, by=request.auth, reserve=erasure.reserve)))
    except UnknownCalls as error:
        detail = f'{error} Check the spelling, or add "reserve": true.'
        return Status(
            404, {"erased": 0, "already_erased": 0, "unknown": error.keys, "detail": detail}
        )
