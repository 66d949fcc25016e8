"""Counts all that was not stored, and keeps enough of it to show why."""

import json
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from detection_logs.models import Call, Refusal

MAX_KEPT = 20
"""Of one batch. The rest are counted, and the sender is told of them all."""
NOT_INGEST = ("/api/v1/queue/", "/api/v1/erasures")
WHOLE = (400, 401, 403, 404, 413, 415, 429)

Handler = Callable[[HttpRequest], HttpResponse]


def keep_refusals(sender: object, refusals: Sequence[Refusal]) -> None:
    """A message may quote what was sent, so none is kept for a call that has been erased."""
    calls = Call.objects.filter(key__in=[each.call_key for each in refusals[:MAX_KEPT]])
    erased = set(calls.exclude(erased_at=None).values_list("key", flat=True))
    kept = [each for each in refusals[:MAX_KEPT] if each.call_key not in erased]
    if more := len(refusals) - len(kept):
        kept.insert(0, Refusal(count=more, message="More items of the same batch."))
    for refusal in kept:
        refusal.sender = str(sender)[:210]
    Refusal.objects.bulk_create(kept)


def count_repeated(sender: object, message: str, *, whole: bool = False, count: int = 1) -> None:
    """For a fault of the set-up, which every request repeats: one row an hour holds the count."""
    same = {"sender": str(sender)[:210], "message": message, "whole": whole}
    recent = Refusal.objects.filter(at__gt=timezone.now() - timedelta(hours=1), **same)
    if not recent.update(count=F("count") + count):
        Refusal.objects.create(**same, count=count)


def count_refused_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_ingest = request.path.startswith("/api/") and not request.path.startswith(NOT_INGEST)
        if request.method == "POST" and is_ingest and response.status_code in WHOLE:
            sender = getattr(request, "auth", None)
            known = sender and not isinstance(sender, bool)
            count_repeated(sender if known else "no valid key", _why(response), whole=True)
        return response

    return middleware


def _why(response: HttpResponse) -> str:
    """Up to the colon, after which come details that differ with each body."""
    try:
        detail = str(json.loads(response.content)["detail"])
    except (ValueError, KeyError):
        detail = response.reason_phrase
    return f"{response.status_code}. {detail.partition(': ')[0][:200]}"
