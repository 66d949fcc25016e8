"""The LLM client as the service uses it: with its cache and usage in the database."""

from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from detection_logs.detectors.models import LlmReply, LlmUsage
from detection_logs.models import Call
from grounding.limits import MAX_ID_LENGTH
from grounding.llm import Budget, Client, Request, Server, Usage


def job_client(*, model: str = "", budget: Budget | None = None) -> Client:
    """A client with one job's budget. Raises `grounding.llm.NotConfigured`."""
    server = Server.from_environment()
    return Client(
        replace(server, model=model or server.model),
        store=DatabaseStore(),
        budget=budget or Budget.from_environment(),
    )


class DatabaseStore:
    """A reply about several calls is not cached, since erasing any of them must remove it."""

    def get(self, key: str, request: Request) -> str | None:
        return LlmReply.objects.filter(key=key).values_list("text", flat=True).first()

    @transaction.atomic
    def put(self, key: str, request: Request, reply: str) -> None:
        # The call may have been erased while the model was thinking. The lock settles the race.
        call_id = _only_call(request).select_for_update().first()
        if call_id or not request.calls:
            LlmReply.objects.update_or_create(key=key, defaults={"call_id": call_id, "text": reply})

    def record(self, request: Request, usage: Usage) -> None:
        LlmUsage.objects.create(
            call_id=_only_call(request).first(),
            purpose=request.purpose,
            **asdict(replace(usage, model=usage.model[:MAX_ID_LENGTH])),
        )


def _only_call(request: Request) -> QuerySet[Call, int]:
    keys = request.calls if len(set(request.calls)) == 1 else []
    return Call.objects.filter(key__in=keys, erased_at=None).values_list("pk", flat=True)


def forget_calls(call_ids: Collection[int], **_: Any) -> None:
    LlmReply.objects.filter(call__in=call_ids).delete()
    LlmUsage.objects.filter(call__in=call_ids).update(call=None)
