"""All that a pattern's card shows."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Q
from django.db.models.functions import Left

from detection_logs.models import Prompt, Turn
from grounding.llm import NotConfigured, Server
from grounding.schema import Role
from instructions.buttons import fingerprint
from instructions.follow_up import follow_up
from instructions.gate.formats import TITLES
from instructions.material import findings_of
from instructions.mistakes import CONFIRMED, UNREVIEWED, read_mistakes, turns_of
from instructions.models import Pattern, Rewrite
from instructions.pattern_json import blamed_lines, cause_in_words
from instructions.proposals import is_mended
from instructions.rewrites.edits import merged
from instructions.side_by_side import side_by_side
from instructions.trend import Tally, surge, trend
from instructions.versions import head_prompt, is_stale, next_version
from qa.rates.words import interval, percent
from qa.stats.intervals import Rate

EXAMPLES = 4
MAX_RESULT = 600
TONES = {"helps": "good", "harms": "bad", "+": "good", "-": "bad"}


def card(pattern: Pattern, refused: Mapping[str, Any]) -> dict[str, Any]:
    """`refused` is a form that could not be acted on. Its text goes back in the box."""
    rewrites = list(pattern.rewrites.select_related("base", "result"))
    accepted = next((each for each in rewrites if each.result), None)
    rewrite, head = pattern.rewrite, head_prompt(pattern.agent_id)
    return {
        "pattern": pattern,
        "frequency": frequency_in_words(pattern),
        "weeks": _bars(trend(pattern)),
        "examples": [
            ("Confirmed by reviewers", pattern.confirmed, _examples(pattern, confirmed=True)),
            ("Flagged, not reviewed", pattern.unreviewed, _examples(pattern, confirmed=False)),
        ],
        "lines": blamed_lines(pattern),
        "surge": _surge_in_words(pattern),
        "cause": cause_in_words(pattern),
        "findings": findings_of(pattern),
        "earlier": [(each, diff_rows(each.diff)) for each in rewrites if each != rewrite],
        "head": head,
        "is_mended": is_mended(pattern, head),
        "next_version": next_version(pattern.agent_id, head),
        "has_llm": has_llm(),
        **_box(rewrite, head, refused),
        **(_rewrite(rewrite, head) if rewrite else {}),
        **(_follow_up(accepted) if accepted else {}),
    }


def frequency_in_words(pattern: Pattern) -> str:
    if not pattern.frequency:
        return ""
    rate = Rate(**pattern.frequency)
    return f"{percent(rate.estimate)} ({interval(rate)})"


def _surge_in_words(pattern: Pattern) -> str:
    if not (rise := surge(pattern, pattern.prompt)):
        return ""
    return (
        f"It rose from {percent(rise.then.share)} of checked turns under {rise.previous} to "
        f"{percent(rise.now.share)} under {pattern.prompt}. Other things may have changed then too."
    )


def _bars(weeks: Sequence[tuple[Any, Tally]]) -> list[dict[str, Any]]:
    most = max((tally.share for _, tally in weeks), default=0) or 1
    return [
        {"day": day, "tally": x, "share": percent(x.share), "height": round(64 * x.share / most)}
        for day, x in weeks
    ]


def _examples(pattern: Pattern, *, confirmed: bool) -> list[dict[str, Any]]:
    """The latest, each in different words."""
    tool = pattern.blamed_tool
    turns = turns_of(pattern).filter(CONFIRMED if confirmed else UNREVIEWED, call__erased_at=None)
    latest = turns.select_related("call").defer("text").order_by("-day", "-pk")[: 10 * EXAMPLES]
    by_id: dict[int, Turn] = {turn.pk: turn for turn in latest}
    examples: dict[str, dict[str, Any]] = {}
    for each in read_mistakes(list(by_id)):
        parts = each.sentence.partition(each.span) if each.span else (each.sentence, "", "")
        example = {"mistake": each, "parts": parts, "turn": by_id[each.turn_id]}
        examples.setdefault(each.sentence, example)
    shown = list(examples.values())[:EXAMPLES]
    return [example | {"result": _last_result(example["turn"], tool)} for example in shown]


def _last_result(turn: Turn, tool: str) -> Mapping[str, Any] | None:
    results = turn.earlier().filter(Q(name=tool) if tool else Q(), role=Role.TOOL)
    return results.values("name", start=Left("text", MAX_RESULT)).last()


def _box(
    rewrite: Rewrite | None, head: Prompt | None, refused: Mapping[str, Any]
) -> dict[str, Any]:
    """The text to edit, and the version that it starts from."""
    if refused.get("text") and refused.get("base"):
        return {"box": refused["text"], "base": refused["base"], "box_open": True}
    if not head or not head.text:
        return {}
    text = head.text
    if rewrite and rewrite.state == Rewrite.State.PROPOSED and rewrite.old_text:
        text = merged(rewrite.old_text, rewrite.new_text, head.text).text
    return {"box": text, "base": head.pk, "shown": fingerprint(text), "box_open": not rewrite}


def diff_rows(diff: Sequence[str]) -> list[tuple[str, str]]:
    return [(TONES.get(line[:1], ""), line) for line in diff[2:]]


def _rewrite(rewrite: Rewrite, head: Prompt | None) -> dict[str, Any]:
    undecided = rewrite.state == Rewrite.State.PROPOSED
    titles = TITLES | {"failures": "False answers on this pattern's turns"}
    return {
        "rewrite": rewrite,
        "diff": diff_rows(rewrite.diff),
        "tone": TONES.get(rewrite.effect, "warn"),
        "measures": [(titles[x], rewrite.changes[x]) for x in titles if x in rewrite.changes],
        "pairs": side_by_side(rewrite.replays.all()),
        "stale": undecided and is_stale(rewrite, head),
        "undecided": undecided,
    }


def has_llm() -> bool:
    try:
        Server.from_environment()
    except NotConfigured:
        return False
    return True


def _follow_up(accepted: Rewrite) -> dict[str, Any]:
    followed = follow_up(accepted)
    if not followed:
        return {"accepted": accepted}
    periods = [
        ("The 30 days before", followed.before),
        (f"With the edit of {accepted.result}", followed.after),
        ("Of late (14 days)", followed.lately),
    ]
    return {
        "accepted": accepted,
        "followed": followed,
        "periods": [(name, period, interval(period.rate)) for name, period in periods],
    }
