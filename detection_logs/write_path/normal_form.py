"""What is done to an item before its call is locked. Its turns are masked later, by `masks`."""

import re
from datetime import datetime
from functools import lru_cache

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
        labels = [label for turn in item.turns for label in turn.labels]
    elif isinstance(item, schema.LoneVerdict):
        item.said_at, labels = item.said_at and _zoned(item.said_at), []
    else:
        labels = [item]
    for label in labels:
        label.labelled_at = label.labelled_at and _zoned(label.labelled_at)


# Call after call brings the same prompt.
mask_prompt = lru_cache(maxsize=16)(mask)


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_default_timezone())
