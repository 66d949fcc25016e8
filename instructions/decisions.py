"""What a person does with a rewrite. Nothing here reaches a live agent."""

from django.db import transaction
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError
from backoffice.jobs.queue import start
from detection_logs.models import Prompt
from detection_logs.write_path.normal_form import mask_patterns
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH
from grounding.personal import mask
from instructions import material
from instructions.callers_words import without_filling
from instructions.mistakes import mistakes_of
from instructions.models import Pattern, Rewrite
from instructions.patterns import lock
from instructions.proposals import propose
from instructions.rewrites.checks import problems
from instructions.rewrites.edits import Edit
from instructions.versions import head_prompt, is_stale, next_version


@transaction.atomic
def edit(rewrite: Rewrite, text: str, by: object) -> Rewrite:
    """A new rewrite, not yet replayed. A person may overrule the checks, which only warn."""
    _claim(rewrite)
    old, pattern = rewrite.old_text, rewrite.pattern
    # A browser sends every line break as CRLF.
    text = storable(text).replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in old else "\n")
    change = Edit.between(old, mask(text, mask_patterns()))
    if not change.changes(old) or not text.strip():
        raise JobError("The edited prompt is empty, or the same as the version that it edits.")
    if change.apply(old) == rewrite.new_text:
        return rewrite
    sources = material.sources_of(
        pattern, rewrite.base, material.for_drafting(mistakes_of(pattern))
    )
    audit.record(by, "edited the rewrite of", pattern)
    return propose(
        pattern,
        rewrite.base,
        change,
        list(rewrite.sources.values_list("pk", flat=True)),
        origin=Rewrite.Origin.PERSON,
        author=str(by),
        warnings=problems(change, sources),
    )


@transaction.atomic
def accept(rewrite: Rewrite, by: object, version: str = "") -> Prompt:
    """Makes the new prompt version. The agent's other cards are then drafted again on top of it."""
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
