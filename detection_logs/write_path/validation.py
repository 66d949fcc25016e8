"""Turns a sender's JSON into items, or into a refusal that says what to mend."""

import json
from datetime import date
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from grounding.fields import storable
from grounding.limits import MAX_TURNS
from grounding.personal import mask, mask_fragment
from grounding.personal.calls import QUOTES, REMARKS
from grounding.schema import Call, LoneLabel, LoneVerdict

Item = Call | LoneVerdict | LoneLabel

TOO_MANY_TURNS = f"A call may have at most {MAX_TURNS:,} turns."
WORDS = frozenset({*QUOTES, *REMARKS, "spans", "heard", "arguments"})
"""The fields that may hold a part of a number whose other parts are elsewhere."""
MAX_FIELDS = 100
LISTS = frozenset({"turns", "verdicts", "labels", "spans"})
MESSAGES = {
    "missing": "This field is required",
    "extra_forbidden": "There is no such field. Check the spelling, or put it in `metadata`",
    "model_type": "This should be a JSON object",
}


class Refused(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field, self.message = field, message


def call_key(item: Item) -> str:
    return item.id if isinstance(item, Call) else item.call


def parse(raw: Any, kind: type[Item] | None = None) -> Item:
    """With no `kind`, an object with `call` is a lone verdict or label, and any other a call."""
    if kind is None:
        is_lone = isinstance(raw, dict) and "call" in raw
        kind = (LoneLabel if "reviewer" in raw else LoneVerdict) if is_lone else Call
    _require_few_fields(raw, "")
    try:
        return kind.model_validate(raw)
    except ValidationError as error:
        raise _refusal(error.errors(include_url=False)[0]) from None


def shown(value: Any, field: str = "") -> str:
    """A value as it may appear in a message: short, and masked."""
    masked = mask_fragment if field.rpartition(".")[2] in WORDS else mask
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, str):
        text = repr(masked(value[:200]))
    else:
        text = masked(json.dumps(value, ensure_ascii=False, default=str)[:200])
    return text if len(text) <= 60 else f"{text[:57]}..."


def _require_few_fields(raw: Any, path: str) -> None:
    """pydantic describes every unknown field, at a hundred times its bytes."""
    if not isinstance(raw, dict):
        return
    if len(raw) > MAX_FIELDS:
        message = f"This object has {len(raw):,} fields. Put your own in the call's `metadata`."
        raise Refused(path.removesuffix("."), message)
    for name in LISTS.intersection(raw) if path.count(".") < 2 * len(LISTS) else ():
        for at, inner in enumerate(raw[name] if isinstance(raw[name], list) else ()):
            if isinstance(inner, dict) and (len(inner) > MAX_FIELDS or not LISTS.isdisjoint(inner)):
                _require_few_fields(inner, f"{path}{name}.{at}.")


def _refusal(error: ErrorDetails) -> Refused:
    field = storable(".".join(map(str, error["loc"])))[:200]
    if error["type"] == "too_long" and field == "turns":
        return Refused(field, TOO_MANY_TURNS)
    message = MESSAGES.get(error["type"], error["msg"])
    if error["type"] not in MESSAGES and not isinstance(error["input"], dict | list):
        message += f" (received {shown(error['input'], field)})"
    return Refused(field, f"{message}.")
