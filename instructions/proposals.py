"""Blames a pattern on its prompt, and stores a rewrite for it, replayed if there is an LLM."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from math import ceil
from typing import Any

from django.db import transaction

from backoffice.jobs.kinds import Progress
from detection_logs.detectors.detect import open_detector
from detection_logs.detectors.llm import job_client
from detection_logs.models import Agent, Call, Prompt, Turn
from grounding.llm import Budget, Client
from instructions import material
from instructions.erasure import hold
from instructions.groups.mistakes import Mistake
from instructions.mistakes import mistakes_of
from instructions.models import Pattern, Replay, Rewrite
from instructions.patterns import lock, set_aside
from instructions.rewrites.blame import Blame, BlameKind, Reader
from instructions.rewrites.checks import problems
from instructions.rewrites.edits import Edit, Line
from instructions.rewrites.plain import plain_draft
from instructions.rewrites.replay import Replayer, compare
from instructions.rewrites.search import Search
from instructions.trend import surge
from instructions.versions import is_stale

TRAINING_SHARE = 1 / 5
"""The search tries each candidate on this share of the turns that the test takes."""


@dataclass(frozen=True)
class Bench:
    """The models that write and test one agent's rewrites."""

    writer: Client
    replayer: Replayer
    turns: int

    @classmethod
    def of(
        cls, agent: Agent, detector: str, turns: int, budget: Budget, progress: Progress
    ) -> "Bench":
        """Raises `NotConfigured` with no LLM."""
        player = job_client(model=agent.llm_model, budget=budget)
        judge = open_detector(detector or agent.judged_by or "llm", budget=budget)
        replayer = Replayer(player, judge, lambda: progress(0, None, f"Replaying {agent}"))
        return cls(job_client(budget=budget), replayer, turns)


def assign_blame(
    pattern: Pattern, prompt: Prompt | None, reader: Reader, mistakes: Sequence[Mistake]
) -> None:
    pattern.prompt = prompt
    calmer_prompt = rise.previous.text if (rise := surge(pattern, prompt)) else ""
    pattern.blame, pattern.blamed_lines = reader.blame(mistakes, calmer_prompt)
    pattern.save(update_fields=["prompt", "blame", "blamed_lines"])


def blame_of(pattern: Pattern) -> Blame:
    return Blame(BlameKind(pattern.blame), [Line(*line) for line in pattern.blamed_lines])


def wants_draft(pattern: Pattern) -> bool:
    """A person's edit always stands. A rejection or a replay does until the prompt moves on."""
    rewrite = pattern.rewrite
    if pattern.state != Pattern.State.OPEN:
        return False
    if not rewrite or rewrite.state == Rewrite.State.ACCEPTED:
        return True
    undecided = rewrite.state == Rewrite.State.PROPOSED
    if undecided and rewrite.origin == Rewrite.Origin.PERSON:
        return False
    return is_stale(rewrite, pattern.prompt) or (undecided and not rewrite.outcomes)


def draft(pattern: Pattern, mistakes: Sequence[Mistake]) -> Rewrite | None:
    seen = material.for_drafting(mistakes)
    sources = material.sources_of(pattern, pattern.prompt, seen)
    edit = plain_draft(seen, blame_of(pattern), sources)
    now = pattern.rewrite
    if now and (now.state, now.base, now.edit) == (Rewrite.State.PROPOSED, pattern.prompt, edit):
        return now
    fields = {"origin": Rewrite.Origin.PLAIN, "warnings": problems(edit, sources)}
    return _propose_draft(pattern, edit, {mistake.call_id for mistake in seen}, **fields)


def search(pattern: Pattern, bench: Bench) -> Rewrite | None:
    """Find the best edit on one part of the pattern, and then test it once on the rest."""
    prompt, blame = pattern.prompt, blame_of(pattern)
    seen = material.parts_of(mistakes_of(pattern)).seen
    if not (prompt and prompt.text and seen):
        return None
    sources, few = material.sources_of(pattern, prompt, seen), ceil(TRAINING_SHARE * bench.turns)
    moments = [
        *material.failure_moments(seen, prompt, few),
        *material.clean_moments(prompt, few, training=True),
    ]
    replayed = Turn.objects.filter(pk__in=[moment.turn_id for moment in moments])
    call_ids = {mistake.call_id for mistake in seen} | set(replayed.values_list("call", flat=True))
    keys = list(Call.objects.filter(pk__in=call_ids).values_list("key", flat=True))
    plain = plain_draft(seen, blame, sources)
    found = Search(bench.writer, bench.replayer, seen, moments, blame, sources, keys)
    edit = found.best(plain)
    rewrite = _propose_draft(
        pattern,
        edit,
        call_ids,
        origin=Rewrite.Origin.PLAIN if edit == plain else Rewrite.Origin.LLM,
        warnings=problems(edit, sources),
        method={"candidates": len(found.attempts), "refused": sorted(set(found.refused))},
    )
    if rewrite:
        replay(rewrite, bench)
    return rewrite


def replay(rewrite: Rewrite, bench: Bench) -> None:
    """On turns of calls that the rewrite's author did not see."""
    assert rewrite.base
    seen = set(rewrite.sources.values_list("pk", flat=True))
    held_out = material.parts_of(mistakes_of(rewrite.pattern)).held_out
    unseen = [mistake for mistake in held_out if mistake.call_id not in seen]
    moments = [
        *material.failure_moments(unseen, rewrite.base, bench.turns),
        *material.clean_moments(rewrite.base, bench.turns, training=False),
    ]
    pairs = bench.replayer.replay(rewrite.old_text, rewrite.edit, moments)
    rewrite.outcomes = asdict(compare(pairs))
    rewrite.method |= {
        "model": bench.replayer.agent.server.model,
        "detector": bench.replayer.detector.name,
        "left_out": len(moments) - len(pairs),
    }
    calls = dict(Turn.objects.filter(pk__in=[m.turn_id for m in moments]).values_list("pk", "call"))
    with transaction.atomic():
        kept, rows = hold(calls.values()), Rewrite.objects.filter(pk=rewrite.pk)
        if not rows.update(outcomes=rewrite.outcomes, method=rewrite.method):
            return  # Someone edited it meanwhile.
        rewrite.replays.all().delete()
        Replay.objects.bulk_create(
            Replay(
                rewrite=rewrite,
                turn_id=moment.turn_id,
                failure=moment.failure,
                old=old._asdict(),
                new=new._asdict(),
            )
            for moment, old, new in pairs
            if calls.get(moment.turn_id) in kept
        )


@transaction.atomic
def _propose_draft(
    pattern: Pattern, edit: Edit, call_ids: Collection[int], **fields: Any
) -> Rewrite | None:
    """Unless a person has decided, or a source was erased, while it was being written."""
    lock(pattern.agent_id)
    now = Pattern.objects.filter(pk=pattern.pk).first()
    if not now or not wants_draft(now) or len(hold(call_ids)) < len(call_ids):
        return None
    return propose(pattern, pattern.prompt, edit, call_ids, **fields)


def propose(
    pattern: Pattern, base: Prompt | None, edit: Edit, call_ids: Collection[int], **fields: Any
) -> Rewrite:
    """It takes the place of the pattern's undecided rewrite."""
    set_aside(pattern.rewrites.all())
    rewrite = pattern.rewrites.create(base=base, **asdict(edit), **fields)
    rewrite.sources.set(call_ids)
    return rewrite
