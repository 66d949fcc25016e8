"""Request bodies, read within the stated limits."""

import gzip
import json
import zlib
from typing import IO, Any, cast

from django.http import HttpRequest
from ninja.errors import HttpError

from grounding.limits import MAX_BODY_BYTES, MAX_DEPTH, MAX_ITEMS

TOO_LARGE = "A request body may take at most 16 MiB after decompression. Send smaller batches."


def read_body(request: HttpRequest) -> bytes:
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > MAX_BODY_BYTES:
        raise HttpError(413, TOO_LARGE)
    # Django reads nothing of a chunked body, since it has no stated length.
    chunked = not length and "chunked" in request.headers.get("Transfer-Encoding", "").lower()
    stream = cast(IO[bytes], request.META["wsgi.input"] if chunked else request)
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HttpError(415, f"Content-Encoding may be gzip or absent, not {encoding[:20]!r}.")
    try:
        reader = gzip.GzipFile(fileobj=stream, mode="rb") if encoding == "gzip" else stream
        body = reader.read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise HttpError(400, f"The body could not be read: {error}") from error
    if len(body) > MAX_BODY_BYTES:
        raise HttpError(413, TOO_LARGE)
    return body


def parse_json(text: bytes | str) -> Any:
    """Raises a ValueError that can be shown to the sender."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError(f"JSON may be nested at most {MAX_DEPTH} deep.") from None
    except ValueError as error:
        raise ValueError(f"This is not readable JSON: {error}.") from None


def has_more_parts(document: Any, limit: int) -> bool:
    """Whether its lists have more items in all. Each costs a hundred times the bytes of `{},`."""
    unseen = [document]
    while unseen:
        if isinstance(value := unseen.pop(), list) and (limit := limit - len(value)) < 0:
            return True
        if isinstance(value, dict | list):
            unseen += value.values() if isinstance(value, dict) else value
    return False


def read_items(request: HttpRequest) -> list[Any]:
    try:
        document = parse_json(read_body(request))
    except ValueError as error:
        raise HttpError(400, str(error)) from error
    items = document if isinstance(document, list) else [document]
    if len(items) > MAX_ITEMS:
        raise HttpError(413, f"A request may hold at most {MAX_ITEMS:,} items, not {len(items):,}.")
    return items
