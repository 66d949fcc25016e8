"""Makes items fit to store: secret numbers masked, and times in the project's zone."""

import re
from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from detection_logs import sql
from detection_logs.models import MaskPattern
from detection_logs.writing.checking import Item
from grounding import schema
from grounding.personal import mask, mask_json

Patterns = Sequence[re.Pattern[str]]


def mask_patterns() -> Patterns:
    return [re.compile(row.pattern) for row in sql.select(MaskPattern)]


def clean(item: Item, patterns: Patterns) -> None:
    if isinstance(item, schema.Call):
        item.started_at = _zoned(item.started_at)
        item.metadata = mask_json(item.metadata, patterns)
        item.variables = mask_json(item.variables, patterns)
        _mask_fields(item, ("prompt",), patterns)
        for turn in item.turns:
            _clean_turn(turn, patterns)
    elif isinstance(item, schema.LoneVerdict):
        item.said_at = item.said_at and _zoned(item.said_at)
        _clean_opinion(item, item.text, patterns)
    else:
        _clean_opinion(item, item.quote, patterns)
        _mask_fields(item, ("quote",), patterns)


def _clean_turn(turn: schema.Turn, patterns: Patterns) -> None:
    for verdict in turn.verdicts:
        _clean_opinion(verdict, turn.text, patterns)
    for label in turn.labels:
        _clean_opinion(label, turn.text, patterns)
    _mask_fields(turn, ("text", "heard"), patterns)
    if turn.arguments is not None:
        turn.arguments = mask_json(turn.arguments, patterns)


def _clean_opinion(opinion: schema.Verdict | schema.Label, said: str, patterns: Patterns) -> None:
    if isinstance(opinion, schema.Verdict):
        opinion.span = _masked_span(opinion.span, said, patterns)
        _mask_fields(opinion, ("text", "correction", "reason"), patterns)
    else:
        for span in opinion.spans:
            span.text = _masked_span(span.text, said, patterns)
        _mask_fields(opinion, ("correction", "note"), patterns)
        opinion.labelled_at = opinion.labelled_at and _zoned(opinion.labelled_at)


def _masked_span(span: str, said: str, patterns: Patterns) -> str:
    # A span may hold half a card number, which only the words around it give away.
    if span and (start := said.find(span)) >= 0:
        span = mask(said, patterns)[start : start + len(span)]
    return span and mask(span, patterns)


def _mask_fields(item: schema.Item, names: Sequence[str], patterns: Patterns) -> None:
    for name in names:
        if (text := getattr(item, name)) and (masked := mask(text, patterns)) != text:
            setattr(item, name, masked)


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.get_default_timezone())
