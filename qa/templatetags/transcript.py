"""Filters that show a call's text. All of it is escaped."""

import json
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

from django import template
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from grounding.text.spans import Place

register = template.Library()

MAX_DEPTH = 8
MAX_TABLE_COLUMNS = 7
MAX_LAID_OUT_LENGTH = 100_000


@register.filter
def exact(text: str) -> SafeString:
    """A browser drops carriage returns from markup, which would shift a selection's offsets."""
    return mark_safe(escape(text).replace("\r", "&#13;"))


@register.filter
def marked(text: str, places: Iterable[Place]) -> SafeString:
    """The places are in order, and do not overlap."""
    cuts = [0, *chain.from_iterable(places), len(text)]
    parts = (text[start:end] for start, end in pairwise(cuts))
    return format_html_join(
        "",
        "{}",
        ((format_html("<mark>{}</mark>", p) if at % 2 else p,) for at, p in enumerate(parts)),
    )


@register.filter
def as_field(places: Iterable[Place]) -> str:
    return " ".join(f"{start}-{end}" for start, end in places)


@register.filter
def readable(value: Any) -> SafeString:
    """JSON, or text that holds JSON, as lists and tables. Other text stays as it is."""
    if isinstance(value, str) and len(value) <= MAX_LAID_OUT_LENGTH:
        try:
            # Numbers keep their spelling, since a reviewer compares them with what was said.
            parsed = json.loads(value, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            parsed = None
        value = parsed if isinstance(parsed, dict | list) else value
    return _lay_out(value, 0)


def _lay_out(value: Any, depth: int) -> SafeString:
    if not value or not isinstance(value, dict | list) or depth > MAX_DEPTH:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return format_html('<span class="text">{}</span>', text)
    if isinstance(value, dict):
        pairs = ((key, _lay_out(inner, depth + 1)) for key, inner in value.items())
        return format_html("<dl>{}</dl>", format_html_join("", "<dt>{}</dt><dd>{}</dd>", pairs))
    if _is_table(value):
        head = format_html_join("", "<th>{}</th>", ((key,) for key in value[0]))
        rows = (
            (format_html_join("", "<td>{}</td>", ((_lay_out(row[k], depth),) for k in value[0])),)
            for row in value
        )
        body = format_html_join("", "<tr>{}</tr>", rows)
        return format_html("<table><tr>{}</tr>{}</table>", head, body)
    items = ((_lay_out(inner, depth + 1),) for inner in value)
    return format_html("<ul>{}</ul>", format_html_join("", "<li>{}</li>", items))


def _is_table(rows: list[Any]) -> bool:
    return len(rows) > 1 and all(
        isinstance(row, dict)
        and 0 < len(row) <= MAX_TABLE_COLUMNS
        and row.keys() == rows[0].keys()
        and not any(isinstance(cell, dict | list) for cell in row.values())
        for row in rows
    )
