"""What is read for one pattern's rewrite: its sources, and the turns to replay."""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from detection_logs.documents.passages import closest_passages
from detection_logs.models import Call, Prompt, Turn
from grounding import personal
from grounding.fields import storable
from instructions.groups.mistakes import Mistake
from instructions.groups.titles import typical
from instructions.models import Pattern
from instructions.rewrites.checks import Sources

MAX_SEEN, BORROWED = 20, 4
CLEAN_POOL = 2_000


class Parts(NamedTuple):
    seen: list[Mistake]
    """What a rewriter may read."""
    held_out: list[Mistake]


def is_for_training(call_key: str) -> bool:
    """Fixed by the sender's id, so that no later run tests on what an earlier one read."""
    return sha256(call_key.encode()).digest()[0] < 256 / 3


def parts_of(mistakes: Sequence[Mistake]) -> Parts:
    """One turn a call, since two turns of one call are not independent evidence."""
    latest = {mistake.call_id: mistake for mistake in mistakes}
    keys = Call.objects.filter(pk__in=latest).values_list("pk", "key")
    training = {pk for pk, key in keys if is_for_training(key)}
    seen = [mistake for pk, mistake in latest.items() if pk in training][-MAX_SEEN:]
    held_out = [mistake for pk, mistake in latest.items() if pk not in training]
    return Parts(seen, held_out) if seen else Parts(held_out[:1], held_out[1:])


def for_drafting(mistakes: Sequence[Mistake]) -> list[Mistake]:
    """A draft borrows a few held-out turns, corrected ones first. Its replay leaves those out."""
    seen, held_out = parts_of(mistakes)
    return seen + sorted(held_out, key=lambda mistake: bool(mistake.correction))[-BORROWED:]


def sources_of(pattern: Pattern, prompt: Prompt | None, mistakes: Sequence[Mistake]) -> Sources:
    text = prompt.text if prompt else ""
    if not mistakes:
        return Sources(text)
    example = typical(mistakes)
    passages = closest_passages(pattern.agent_id, f"{example.question}\n{example.sentence}", None)
    calls = Call.objects.filter(pk__in=[mistake.call_id for mistake in mistakes])
    texts = [
        *Turn.objects.filter(call__in=calls).values_list("text", flat=True),
        *(storable(str(each)).replace("'", '"') for each in calls.values_list("variables")),
        *calls.values_list("own_prompt", flat=True),
    ]
    pieces = [piece for each in set(texts) for piece in personal.find(each)]
    names = {
        x for piece in pieces if piece.kind == personal.DetailKind.NAME for x in piece.text.split()
    }
    return Sources(
        text,
        [f"{passage.title}\n{passage.text}" for passage in passages],
        [mistake.correction for mistake in mistakes if mistake.correction],
        frozenset({piece.text for piece in pieces} | {name for name in names if len(name) > 2}),
    )
