"""Stores a pattern's cause and its draft, and replays a rewrite."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.models import Prompt
from grounding.llm import Budget, Client
from instructions.erasure import hold
from instructions.material import findings_of, sources_of
from instructions.mistakes import CONFIRMED, mistakes_of, turns_of
from instructions.models import Pattern, Rewrite
from instructions.patterns import lock, set_aside
from instructions.recordings import Recordings
from instructions.replays.suite import Suite
from instructions.rewrites.causes import Blame, Cause, Reader
from instructions.rewrites.drafter import EXAMPLES, Drafter
from instructions.rewrites.edits import Edit, Line
from instructions.rewrites.examples import Example, varied
from instructions.rewrites.outline import Outline
from instructions.rewrites.plain import plain_draft
from instructions.stored_replays import replayer_for, store_pairs
from instructions.trend import surge
from instructions.versions import is_stale, live_prompt

MIN_UNSEEN = 6


def is_explained(pattern: Pattern, prompt: Prompt | None) -> bool:
    """An LLM's reading stands until the prompt changes, or the evidence has doubled."""
    return pattern.prompt == prompt and pattern.weight < 2 * pattern.explained_count


def is_mended(pattern: Pattern, head: Prompt | None) -> bool:
    """A later version has changed the suspect line, and the mistake has not been seen under it.

    Its calls never had that version, so read against it they would show some other cause.
    """
    blame, blamed = blame_of(pattern), pattern.prompt
    suspects = {Cause.WRONG: blame.lines[-1:], Cause.UNKNOWN: blame.lines}.get(blame.cause)
    if not (suspects and blamed and head and head.text):
        return False
    old, new = ([line.strip() for line in each.text.split("\n")] for each in (blamed, head))
    if all(old[line.number(blamed.text) - 1] in new for line in suspects):
        return False
    return not turns_of(pattern).filter(CONFIRMED, prompt=head).exists()


def read_plainly(
    pattern: Pattern, prompt: Prompt | None, reader: Reader, examples: Sequence[Example]
) -> None:
    """Find the cause with no LLM, and draft an edit if one is sure to be sound."""
    blame = reader.blame(examples, _above_suspicion(pattern, prompt))
    if blame.cause != Cause.WRONG and _lies_in_documents(pattern, blame):
        blame = Blame(Cause.DOCUMENT)
    _store_blame(pattern, prompt, blame)
    now, text = pattern.rewrite, reader.outline.prompt
    if not wants_draft(pattern):
        return
    sources = sources_of(text, examples).for_blame(blame)
    edit = plain_draft(examples, blame, reader, sources) if text else None
    if not now or (now.state, now.base, now.edit) != (Rewrite.State.PROPOSED, prompt, edit):
        _store_draft(pattern, edit, examples, origin=Rewrite.Origin.PLAIN)


def _above_suspicion(pattern: Pattern, prompt: Prompt | None) -> str:
    """After a surge: the version before it, and what `prompt` adds that is not yet shipped."""
    live = live_prompt(pattern.agent_id)
    if rise := surge(pattern, prompt):
        return rise.previous.text
    if not (prompt and live and (rise := surge(pattern, live))):
        return ""
    unshipped = (line for line in prompt.text.split("\n") if line not in live.text)
    return "\n".join([rise.previous.text, *unshipped])


def _lies_in_documents(pattern: Pattern, blame: Blame) -> bool:
    """A gap quotes nothing, and is the cause only where the agent had nothing else to go by."""
    findings = (x for x in findings_of(pattern) if x.quotes or blame.cause == Cause.SILENT)
    return any(2 * finding.shared >= pattern.count for finding in findings)  # type: ignore[attr-defined]


def read_with_llm(pattern: Pattern, client: Client, examples: Sequence[Example]) -> None:
    """Raises an `LlmError`. If the checks refuse its edits, a plain draft stays."""
    assert pattern.prompt
    seen, text = varied(examples, EXAMPLES), pattern.prompt.text
    findings = [finding.explanation for finding in findings_of(pattern)]
    draft = Drafter(client, Outline(text), seen, sources_of(text, seen), findings).draft()
    explanation = draft.explanation
    if draft.refused and not draft.edit:
        explanation += f" The checks refused the LLM's edit. {draft.refused[-1]}"
    with transaction.atomic():
        lock(pattern.agent_id)
        if _are_stored(seen):
            _store_blame(pattern, pattern.prompt, draft.blame, explanation)
        if draft.edit or not draft.refused:
            _store_draft(pattern, draft.edit, seen, origin=Rewrite.Origin.LLM)


def blame_of(pattern: Pattern) -> Blame:
    lines = tuple(Line(*line) for line in pattern.blamed_lines)
    return Blame(Cause(pattern.blame), lines, pattern.blamed_tool)


def _store_blame(
    pattern: Pattern, prompt: Prompt | None, blame: Blame, explanation: str | None = None
) -> None:
    fields = {
        "prompt": prompt,
        "blame": blame.cause,
        "blamed_lines": list(blame.lines),
        "blamed_tool": blame.tool,
        "explanation": explanation or "",
        "explained_count": 0 if explanation is None else pattern.weight,
    }
    for name, value in fields.items():
        setattr(pattern, name, value)
    Pattern.objects.filter(pk=pattern.pk).update(**fields)


def wants_draft(pattern: Pattern) -> bool:
    """A person's edit always stands. A rejection or an LLM's draft does until the prompt moves."""
    rewrite = pattern.rewrite
    if pattern.state != Pattern.State.OPEN:
        return False
    if not rewrite or rewrite.state == Rewrite.State.ACCEPTED:
        return True
    undecided = rewrite.state == Rewrite.State.PROPOSED
    if undecided and rewrite.origin == Rewrite.Origin.PERSON:
        return False
    return is_stale(rewrite, pattern.prompt) or (
        undecided and rewrite.origin == Rewrite.Origin.PLAIN
    )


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


def withdraw_draft(pattern: Pattern) -> None:
    _store_draft(pattern, None, [])


def _are_stored(examples: Sequence[Example]) -> bool:
    return len(hold([example.mistake.call_id for example in examples])) == len(examples)


@transaction.atomic
def _store_draft(
    pattern: Pattern, edit: Edit | None, examples: Sequence[Example], **fields: Any
) -> None:
    """Unless a person has acted, or a source was erased, while it was being written."""
    lock(pattern.agent_id)
    now = Pattern.objects.filter(pk=pattern.pk).first()
    if not now or not wants_draft(now) or not _are_stored(examples):
        return
    if edit:
        propose(pattern, pattern.prompt, edit, [x.mistake.call_id for x in examples], **fields)
    else:
        set_aside(pattern.rewrites.all())


def propose(
    pattern: Pattern, base: Prompt | None, edit: Edit, call_ids: Collection[int], **fields: Any
) -> Rewrite:
    """It takes the place of the pattern's undecided rewrite."""
    set_aside(pattern.rewrites.all())
    rewrite = pattern.rewrites.create(base=base, **asdict(edit), **fields)
    rewrite.sources.set(call_ids)
    return rewrite
