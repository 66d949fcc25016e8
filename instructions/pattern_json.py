"""Patterns as JSON, for the command and the API."""

from typing import Any

from django.db.models import Q, QuerySet

from instructions.mistakes import turns_of
from instructions.models import Pattern
from instructions.rewrites.edits import Line

LISTED = (Pattern.State.OPEN, Pattern.State.ACCEPTED)


def listed_patterns(agent: str = "") -> QuerySet[Pattern]:
    patterns = Pattern.objects.filter(Q(agent__name=agent) if agent else Q(), state__in=LISTED)
    return patterns.select_related("agent", "prompt").prefetch_related("rewrites__base")


def blamed_lines(pattern: Pattern) -> list[dict[str, Any]]:
    prompt = pattern.prompt.text if pattern.prompt else ""
    lines = [Line(*line) for line in pattern.blamed_lines]
    return [{"line": line.number(prompt), "text": line.text(prompt)} for line in lines]


def pattern_as_json(pattern: Pattern) -> dict[str, Any]:
    members = turns_of(pattern).order_by("pk").values_list("call__key", "index")
    turns = [{"call": call, "turn": index} for call, index in members]
    rewrite = pattern.rewrite
    return {
        "id": pattern.pk,
        "agent": pattern.agent.name,
        "title": pattern.title,
        "state": pattern.state,
        "count": len(turns),
        "confirmed": pattern.confirmed,
        "unreviewed": pattern.unreviewed,
        "heard": pattern.heard,
        "frequency": pattern.frequency,
        "blame": {"kind": pattern.blame, "lines": blamed_lines(pattern)},
        "rewrite": rewrite and rewrite.words.strip(),
        "rewrite_state": rewrite and rewrite.state,
        "diff": rewrite and "\n".join(rewrite.diff),
        "effect": rewrite and rewrite.effect,
        "replay": rewrite and rewrite.outcomes and rewrite.outcomes | rewrite.method,
        "turns": turns,
    }
