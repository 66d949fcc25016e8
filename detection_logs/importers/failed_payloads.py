"""Keeps the payloads that could not be stored, without what must never be kept."""

import json
import re
from collections.abc import Collection
from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from backoffice.visibility import current_limit
from detection_logs import sql
from detection_logs.bodies import parse_json
from detection_logs.importers.foreign import dig
from detection_logs.importers.models import Answer, Evaluation, Payload
from detection_logs.importers.platforms import Platform
from detection_logs.models import Agent, Call
from detection_logs.write_path.normal_form import mask_patterns
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH
from grounding.personal import MASK, mask_fragment

KEEP_DAYS = 30
MAX_KEPT = 10_000

# These objects hold a platform's configuration, with the secrets of other providers.
CONFIGURATION = re.compile(
    "(assistant|squad|workflow)(Overrides)?|phoneNumber|transport|monitor|tool_details"
)
LISTED_FIELDS = ("id", "name", "variableValues")
# A `word` or a `digit` is too short for masking to recognise the card that it is a part of.
HIDDEN_VALUE = re.compile(
    r'("(?:word|digit|[\w-]{0,40}(?:secret|token|password|api_?key|authorization)[\w-]{0,40})"'
    r'\s*:\s*")(?:[^"\\]++|\\.)*+',
    re.IGNORECASE,
)


@transaction.atomic
def keep(platform: Platform, body: bytes, agent: str, problem: str) -> Payload | None:
    """None if its call was erased."""
    text, key = body.decode("utf-8-sig", errors="replace"), ""
    try:
        document = parse_json(text)
        key = _key(dig(document, "message", "call", "id") or dig(document, "id"))
        text = json.dumps(_without_configuration(document), ensure_ascii=False, indent=1)
    except (ValueError, RecursionError):
        pass  # It is kept as the text that came.
    if found := re.search(platform.id_pattern, text):
        key = _key(found[1])
    if key:
        sql.lock_calls([key])  # Erasure takes this lock, so one of us sees the other.
        if Call.objects.filter(key=key, erased_at__isnull=False).exists():
            return None
    text = scrubbed(text)
    digest = sha256(f"{platform.name} {agent} {current_limit() or ''}{text}".encode()).hexdigest()
    fields = {"agent": agent, "call_key": key, "body": text, "problem": problem}
    payload, _ = Payload.objects.get_or_create(
        digest=digest, defaults={"platform": platform.name, **fields}
    )
    if oldest := list(Payload.objects.order_by("-pk").values_list("pk", flat=True)[MAX_KEPT:]):
        Payload.objects.filter(pk__in=oldest).delete()
    return payload


def scrubbed(text: str) -> str:
    return mask_fragment(without_hidden_values(storable(text)), mask_patterns())


def without_hidden_values(text: str) -> str:
    return HIDDEN_VALUE.sub(rf"\1{MASK}", text)


def _key(value: Any) -> str:
    return storable(str(value))[:MAX_ID_LENGTH] if isinstance(value, str | int) else ""


def _without_configuration(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_without_configuration(inner, name) for inner in value]
    if not isinstance(value, dict):
        return value
    kept = [k for k in value if k in LISTED_FIELDS or not CONFIGURATION.fullmatch(name)]
    return {k: _without_configuration(value[k], k) for k in kept}


def forget_calls(call_ids: Collection[int], expired: bool, **_: Any) -> None:
    keys = list(Call.objects.filter(pk__in=call_ids).values_list("key", flat=True))
    Payload.objects.filter(call_key__in=keys).delete()
    Evaluation.objects.filter(call_key__in=keys).delete()
    Answer.objects.filter(call__in=call_ids).exclude(said="").update(said="")
    if keys and not expired:
        mentions = Q(*(Q(body__contains=f'"{key}"') for key in keys), _connector=Q.OR)
        Payload.objects.filter(mentions, call_key="").delete()


def expire() -> None:
    """These have no known agent, so the shortest retention period of any agent applies."""
    shortest = Agent.objects.aggregate(days=Min("retention_days"))["days"] or KEEP_DAYS
    cutoff = timezone.now() - timedelta(days=min(shortest, KEEP_DAYS))
    for model in (Payload, Evaluation):
        model.objects.filter(at__lt=cutoff).delete()
