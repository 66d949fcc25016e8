"""Patterns as JSON, for the command and the API."""

from typing import Any

from django.db.models import Q, QuerySet

from instructions.mistakes import turns_of
from instructions.models import Pattern
from instructions.rewrites.causes import Cause
from instructions.rewrites.edits import Line
from instructions.rewrites.outline import Outline

LISTED = (Pattern.State.OPEN, Pattern.State.ACCEPTED)
CAUSES: dict[str, str] = {
    Cause.WRONG: "The prompt says something wrong.",
    Cause.SILENT: "The prompt is silent on this.",
    Cause.BROKEN: "The agent ignored a rule.",
    Cause.MISREAD: "The agent misread the result of {tool}.",
    Cause.SKIPPED: "The agent answered without calling {tool}.",
    Cause.DOCUMENT: "A document is wrong or missing, and no prompt mends that.",
    Cause.UNKNOWN: "Can't tell from these calls.",
}


def listed_patterns(agent: str = "") -> QuerySet[Pattern]:
    patterns = Pattern.objects.filter(Q(agent__name=agent) if agent else Q(), state__in=LISTED)
    return patterns.select_related("agent", "prompt").prefetch_related("rewrites__base")


def blamed_lines(pattern: Pattern) -> list[dict[str, Any]]:
    prompt = pattern.prompt.text if pattern.prompt else ""
    lines = [Line(*line) for line in pattern.blamed_lines]
    outline, numbers = Outline(prompt), [line.number(prompt) for line in lines]
    return [
        {"line": number, "section": outline.section_of(number), "text": line.text(prompt)}
        for number, line in zip(numbers, lines, strict=True)
    ]


def cause_in_words(pattern: Pattern) -> str:
    if not (pattern.prompt and pattern.prompt.text) and pattern.blame == Cause.UNKNOWN:
        return "Can't tell: the calls came without their prompt's text."
    return CAUSES[pattern.blame].format(tool=pattern.blamed_tool or "a tool")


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
        "blame": {
            "kind": pattern.blame,
            "lines": blamed_lines(pattern),
            "tool": pattern.blamed_tool,
            "explanation": f"{cause_in_words(pattern)} {pattern.explanation}".strip(),
        },
        "rewrite": rewrite and rewrite.words.strip(),
        "rewrite_state": rewrite and rewrite.state,
        "diff": rewrite and "\n".join(rewrite.diff),
        "effect": rewrite and rewrite.effect,
        "replay": rewrite and rewrite.outcomes and rewrite.outcomes | rewrite.method,
        "turns": turns,
    }
