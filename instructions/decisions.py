"""What a person does with a rewrite. Nothing here reaches a live agent."""

from django.db import transaction
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError
from backoffice.jobs.queue import start
from detection_logs.models import Prompt
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH
from instructions.callers_words import without_filling
from instructions.material import examples_of, sources_of
from instructions.models import Pattern, Rewrite
from instructions.patterns import lock
from instructions.proposals import blame_of, propose
from instructions.recordings import Recordings
from instructions.rewrites.checks import doubts, problems
from instructions.rewrites.edits import Edit
from instructions.versions import as_stored, head_prompt, is_stale, move_edits, next_version


@transaction.atomic
def edit(pattern: Pattern, base: Prompt, text: str, by: object) -> Rewrite:
    """`text` is what a person made of `base`. They may overrule the checks, which only warn."""
    lock(pattern.agent_id)
    text = as_stored(text, like=base.text)
    change = Edit.between(base.text, text)
    if not change.changes(base.text) or not text.strip():
        raise JobError("The edited prompt is empty, or the same as the version that it edits.")
    now = pattern.rewrites.filter(state=Rewrite.State.PROPOSED).first()
    if now and (now.base, now.new_text) == (base, text):
        return now
    sources = sources_of(base.text, examples_of(pattern, Recordings(pattern.agent_id)))
    sources = sources.for_blame(blame_of(pattern)) if base == pattern.prompt else sources
    audit.record(by, "edited the rewrite of", pattern)
    Pattern.objects.filter(pk=pattern.pk, state=Pattern.State.ACCEPTED).update(state="open")
    rewrite = propose(
        pattern,
        base,
        change,
        list(now.sources.values_list("pk", flat=True)) if now else [],
        origin=Rewrite.Origin.PERSON,
        author=str(by),
        warnings=list(dict.fromkeys(problems(change, sources) + doubts(change, sources))),
    )
    move_edits(pattern.agent_id)
    return Rewrite.objects.get(pk=rewrite.pk)


@transaction.atomic
def accept(rewrite: Rewrite, by: object, version: str = "") -> Prompt:
    """Makes the new prompt version. The agent's other rewrites then start from it."""
    _claim(rewrite)
    pattern, text = rewrite.pattern, rewrite.new_text
    head = head_prompt(pattern.agent_id)
    if not (rewrite.base and rewrite.old_text):
        raise JobError("The calls came without their prompt's text, so there is nothing to edit.")
    text = without_filling(text, rewrite.base)
    if is_stale(rewrite, head) and not (head and head.text == text):
        raise JobError(f"This rewrite is stale: the prompt has moved on to {head}.")
    version = storable(version).strip() or next_version(pattern.agent_id, rewrite.base)
    if len(version) > MAX_ID_LENGTH:
        raise JobError(f"A version's name has at most {MAX_ID_LENGTH} characters.")
    rewrite.result, _ = Prompt.objects.get_or_create(
        agent_id=pattern.agent_id, version=version, defaults={"text": text}
    )
    if rewrite.result.text != text:
        raise JobError(f"There is already a version named {version}. Choose another name.")
    Prompt.objects.filter(pk=rewrite.result.pk).update(registered=True)
    _decide(rewrite, Rewrite.State.ACCEPTED, by)
    Pattern.objects.filter(pk=pattern.pk).update(state=Pattern.State.ACCEPTED)
    move_edits(pattern.agent_id)
    if head != rewrite.result:
        start("suggest", by=by, agent=pattern.agent.name)
    return rewrite.result


@transaction.atomic
def reject(rewrite: Rewrite, by: object) -> None:
    _claim(rewrite)
    _decide(rewrite, Rewrite.State.REJECTED, by)


def _claim(rewrite: Rewrite) -> None:
    lock(rewrite.pattern.agent_id)
    if not Rewrite.objects.filter(pk=rewrite.pk, state=Rewrite.State.PROPOSED).exists():
        raise JobError("This rewrite has been decided or replaced meanwhile.")


def _decide(rewrite: Rewrite, state: Rewrite.State, by: object) -> None:
    rewrite.state, rewrite.decided_by, rewrite.decided_at = state, str(by), timezone.now()
    rewrite.save(update_fields=["state", "decided_by", "decided_at", "result"])
    audit.record(by, f"{state} the rewrite of", rewrite.pattern, str(rewrite.result or ""))
