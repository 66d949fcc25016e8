"""Blames a pattern on its prompt, and stores a rewrite for it, replayed if there is an LLM."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.models import Prompt
from grounding.llm import Budget
from instructions import material
from instructions.erasure import hold
from instructions.groups.mistakes import Mistake
from instructions.mistakes import mistakes_of
from instructions.models import Pattern, Rewrite
from instructions.patterns import lock, set_aside
from instructions.recordings import Recordings
from instructions.replays.suite import Suite
from instructions.rewrites.blame import Blame, BlameKind, Reader
from instructions.rewrites.checks import problems
from instructions.rewrites.edits import Edit, Line
from instructions.rewrites.plain import plain_draft
from instructions.stored_replays import replayer_for, store_pairs
from instructions.trend import surge
from instructions.versions import is_stale

MIN_UNSEEN = 6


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
    return is_stale(rewrite, pattern.prompt) or (undecided and rewrite.outcomes is None)


def draft(pattern: Pattern, mistakes: Sequence[Mistake]) -> Rewrite | None:
    seen = material.for_drafting(mistakes)
    sources = material.sources_of(pattern, pattern.prompt, seen)
    edit = plain_draft(seen, blame_of(pattern), sources)
    now = pattern.rewrite
    if now and (now.state, now.base, now.edit) == (Rewrite.State.PROPOSED, pattern.prompt, edit):
        return now
    fields = {"origin": Rewrite.Origin.PLAIN, "warnings": problems(edit, sources)}
    return _propose_draft(pattern, edit, {mistake.call_id for mistake in seen}, **fields)


def replay(
    rewrite: Rewrite, progress: Progress, detector: str, turns: int, budget: Budget | None = None
) -> None:
    """On calls that the rewrite's author did not read, if there are enough. Raises `JobError`."""
    pattern, recordings = rewrite.pattern, Recordings(rewrite.pattern.agent_id)
    seen = set(rewrite.sources.values_list("pk", flat=True))
    # Two turns of one call are not independent evidence.
    mistakes = list({mistake.call_id: mistake for mistake in mistakes_of(pattern)}.values())[::-1]
    unseen = [mistake for mistake in mistakes if mistake.call_id not in seen]
    chosen = (unseen if len(unseen) >= MIN_UNSEEN else mistakes)[:turns]
    suite = Suite({pattern.pk: recordings.of_mistakes(chosen)}, recordings.clean(turns))
    prompts = rewrite.old_text, rewrite.new_text
    replayer = replayer_for(
        pattern.agent, prompts, suite, progress, detector=detector, budget=budget
    )
    report = replayer.run()
    if replayer.error:
        raise JobError(report.reason)
    if not set(unseen).issuperset(chosen):
        report.notes.append(
            "The pattern is small, so it was replayed on calls that its author read."
        )
    rewrite.outcomes = {name: asdict(row.change) for name, row in report.overall.items()}
    rewrite.method |= report.model_dump(include={"model", "detector", "left_out", "notes"})
    rewrite.method |= {"effect": report.effect, "reason": report.reason}
    unchanged = Rewrite.objects.filter(pk=rewrite.pk, base=rewrite.base_id)
    with transaction.atomic():
        if unchanged.update(outcomes=rewrite.outcomes, method=rewrite.method):
            store_pairs(replayer.telling_pairs(), rewrite=rewrite)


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
