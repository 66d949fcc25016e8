"""The copies of calls' text here are titles, explanations, rewrites, their prompts and replays."""

from collections.abc import Collection
from functools import partial
from typing import Any

from django.db.models import Q, Value
from django.db.models.functions import Replace

from detection_logs.models import Call, Prompt, Turn
from detection_logs.privacy.erasure import orphaned
from detection_logs.write_path.normal_form import mask_patterns
from grounding.personal import mask, mask_fragment
from instructions.callers_words import CallersWords, other_fillings
from instructions.models import GateRun, Member, Pattern, Replay, Rewrite

ERASED_TITLE = "The call that this title quoted was erased"
MAX_OTHER_SOURCES = 50


def forget_calls(call_ids: Collection[int], expired: bool, **_: Any) -> None:
    """A draft is dropped. What a person wrote or accepted stays, and loses only the words."""
    Pattern.objects.filter(quoted_call__in=call_ids).update(title=ERASED_TITLE, quoted_call=None)
    _drop_drafts(call_ids)
    patterns = Member.objects.filter(turn__call__in=call_ids).values("pattern")
    their_prompts = orphaned(Prompt.objects.filter(call__in=call_ids)).values("pk")
    GateRun.objects.filter(base__in=their_prompts).delete()
    near = Q(sources__in=call_ids) | Q(pattern__in=patterns) | Q(base__in=their_prompts)
    if rewrites := Rewrite.objects.filter(near).distinct().select_related("base", "pattern"):
        words = CallersWords.of(call_ids)
        for rewrite in rewrites:
            _cover(rewrite, words)
    if not expired:
        Member.objects.filter(turn__call__in=call_ids).delete()


def mask_copies(call_ids: Collection[int], **_: Any) -> None:
    """These calls have been masked further since their words were copied."""
    _drop_drafts(call_ids)
    for pattern in Pattern.objects.filter(quoted_call__in=call_ids):
        Pattern.objects.filter(pk=pattern.pk).update(
            title=mask_fragment(pattern.title, mask_patterns())
        )
    for rewrite in Rewrite.objects.filter(sources__in=call_ids).distinct():
        Rewrite.objects.filter(pk=rewrite.pk).update(words=mask(rewrite.words, mask_patterns()))


def _drop_drafts(call_ids: Collection[int]) -> None:
    Replay.objects.filter(turn__call__in=call_ids).delete()
    # An LLM's account may quote any call that it read, and the next run writes it again.
    read = Q(members__turn__call__in=call_ids) | Q(rewrites__sources__in=call_ids)
    Pattern.objects.filter(read, explained_count__gt=0).update(explanation="", explained_count=0)
    drafts = Rewrite.objects.filter(sources__in=call_ids).exclude(origin=Rewrite.Origin.PERSON)
    drafts.filter(state=Rewrite.State.PROPOSED).delete()
    drafts.filter(state=Rewrite.State.REJECTED).update(words="", start=0, end=0)


def _cover(rewrite: Rewrite, words: CallersWords) -> None:
    others = list(rewrite.sources.filter(erased_at=None).values_list("pk", flat=True))
    common = list(
        Turn.objects.filter(call__in=others[:MAX_OTHER_SOURCES]).values_list("text", flat=True)
    )
    if base := rewrite.base:
        is_theirs = orphaned(Prompt.objects.filter(pk=base.pk)).exists()
        common += other_fillings(base) if is_theirs else [base.text]
    cover = partial(words.cover, common=common, template=rewrite.old_text)
    for prompt in _prompts_from(rewrite):
        Prompt.objects.filter(pk=prompt.pk).update(text=cover(prompt.text))
    if (covered := cover(rewrite.words)) != rewrite.words:
        Rewrite.objects.filter(pk=rewrite.pk).update(words=covered)
        if rewrite.result_id:
            _cover_shipped(rewrite.pattern.agent_id, rewrite.words.strip(), covered.strip())


def _prompts_from(rewrite: Rewrite) -> list[Prompt]:
    """The version that it made, and each that was accepted on top of that."""
    made = {rewrite.result_id} if rewrite.result_id else set()
    accepted = Rewrite.objects.filter(pattern__agent=rewrite.pattern.agent_id).exclude(result=None)
    for base, result in accepted.order_by("decided_at").values_list("base", "result"):
        if base in made:
            made.add(result)
    return list(Prompt.objects.filter(pk__in=made))


def _cover_shipped(agent_id: int, old: str, new: str) -> None:
    """Once a rewrite is live, its words come back in the prompts of other calls."""
    for model, column in ((Prompt, "text"), (Call, "own_prompt"), (GateRun, "text")):
        rows = model.objects.filter(agent=agent_id, **{f"{column}__contains": old})
        rows.update(**{column: Replace(column, Value(old), Value(new))})


def hold(call_ids: Collection[int]) -> set[int]:
    """Those of the calls that are not erased, locked until the transaction ends.

    A job may have read a call's text minutes before it stores what it made of it.
    """
    calls = Call.objects.filter(pk__in=call_ids, erased_at=None).order_by("key")
    return set(calls.select_for_update().values_list("pk", flat=True))
