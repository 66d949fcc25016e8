"""Field types that make a sender's values safe to store."""

import json
import math
import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, StringConstraints
from pydantic_core import PydanticCustomError, PydanticUseDefault

from grounding.limits import MAX_DEPTH, MAX_ID_LENGTH, MAX_TEXT_BYTES

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
YEARS = range(1971, 2200)


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which Postgres refuses, one for one so offsets hold."""
    if text.isascii() and "\0" not in text:
        return text
    return UNSTORABLE.sub("\ufffd", text)


def _text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = storable(value)
    # No code point takes more than four bytes, so short texts need no encoding.
    if len(text) * 4 > MAX_TEXT_BYTES and len(text.encode()) > MAX_TEXT_BYTES:
        raise PydanticCustomError("too_long", "A text may take at most 1 MiB")
    return text


def _name(value: Any) -> Any:
    return str(value) if type(value) is int else _text(value)


def _json(value: Any, depth: int) -> Any:
    if isinstance(value, dict | list) and depth > MAX_DEPTH:
        raise PydanticCustomError("too_deep", f"JSON may be nested at most {MAX_DEPTH} deep")
    if isinstance(value, dict):
        return {storable(str(key)): _json(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_json(inner, depth + 1) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise PydanticCustomError("not_finite", "JSON has no NaN or infinity")
    return _text(value)


def _tools(value: Any) -> list[dict[str, Any]]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise PydanticCustomError("tools", "Give a list of tool definitions, in OpenAI's form")
    try:
        return _read_tools(_text(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        return _json(value, 2)  # It names the limit.


@lru_cache(maxsize=8)
def _read_tools(text: str) -> list[dict[str, Any]]:
    """Call after call brings the same definitions, so they share one list. Never change it."""
    return list(_json(json.loads(text), 2))


def _plausible(moment: datetime) -> datetime:
    if abs(moment.utcoffset() or timedelta()) >= timedelta(hours=16):  # Postgres takes no more.
        raise PydanticCustomError("offset", "No time zone is 16 hours or more from UTC")
    if moment.year not in YEARS:
        raise PydanticCustomError("year", f"The year should be from {YEARS[0]} to {YEARS[-1]}")
    return moment


def _rounded(value: Any) -> Any:
    return round(value) if isinstance(value, float) and math.isfinite(value) else value


def _empty_if_null(value: Any) -> Any:
    return "" if value is None else _text(value)


def _default_if_null(value: Any) -> Any:
    if value is None:
        raise PydanticUseDefault
    return value


NULL_IS_DEFAULT = BeforeValidator(_default_if_null)
Text = Annotated[str, BeforeValidator(_text)]
OptionalText = Annotated[str, BeforeValidator(_empty_if_null)]
Name = Annotated[
    str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH), BeforeValidator(_name)
]
OptionalName = Annotated[
    str,
    StringConstraints(max_length=MAX_ID_LENGTH),
    BeforeValidator(lambda value: "" if value is None else _name(value)),
]
# Depth counts from the call: a turn's arguments begin at 4, and the call's own objects at 2.
Json = Annotated[Any, BeforeValidator(lambda value: _json(value, 4))]
JsonObject = Annotated[
    dict[str, Any], BeforeValidator(lambda value: {} if value is None else _json(value, 2))
]
Tools = Annotated[
    list[dict[str, Any]], PlainValidator(_tools, json_schema_input_type=list[dict[str, Any]] | None)
]
Moment = Annotated[datetime, AfterValidator(_plausible)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
Milliseconds = Annotated[Count, BeforeValidator(_rounded)]
