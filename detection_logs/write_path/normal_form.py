"""What is done to an item before its call is locked. Its turns are masked later, by `masks`."""

import json
import re
from datetime import datetime
from functools import lru_cache
from typing import Any

import pydantic_core
from django.utils import timezone

from detection_logs import sql
from detection_logs.models import MaskPattern
from detection_logs.write_path.validation import Item
from grounding import schema
from grounding.personal import mask, mask_json
from grounding.personal.masks import Patterns


def mask_patterns() -> Patterns:
    return tuple(re.compile(row.pattern) for row in sql.select(MaskPattern))


def clean(item: Item, patterns: Patterns) -> None:
    """Put its times in the project's zone, and mask what it is filed under."""
    if isinstance(item, schema.Call):
        item.started_at = _zoned(item.started_at)
        # A prompt may be known by its hash, and these two are merged by their keys.
        item.prompt = item.prompt and mask_prompt(item.prompt, tuple(patterns))
        item.metadata = item.metadata and mask_json(item.metadata, patterns)
        item.variables = item.variables and mask_json(item.variables, patterns)
        item.tools = item.tools and mask_tools(tools_text(item.tools), tuple(patterns))
        labels = [label for turn in item.turns for label in turn.labels]
    elif isinstance(item, schema.LoneVerdict):
        item.said_at, labels = item.said_at and _zoned(item.said_at), []
    else:
        labels = [item]
    for label in labels:
        label.labelled_at = label.labelled_at and _zoned(label.labelled_at)


# Call after call brings the same prompt.
mask_prompt = lru_cache(maxsize=16)(mask)


def tools_text(tools: list[dict[str, Any]]) -> str:
    return pydantic_core.to_json(tools).decode()


@lru_cache(maxsize=16)
def mask_tools(text: str, patterns: Patterns) -> list[dict[str, Any]]:
    """Each string alone: a parameter named `ssn` holds a schema, and no secret."""

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: masked(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(masked, value))
        return mask(value, patterns) if isinstance(value, str) else value

    return list(masked(json.loads(text or "[]")))


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_default_timezone())
