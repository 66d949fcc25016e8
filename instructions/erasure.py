"""The copies of calls' text here are titles, rewrites and replayed answers."""

from collections.abc import Collection
from typing import Any

from detection_logs.models import Call
from instructions.models import Member, Pattern, Replay, Rewrite

ERASED_TITLE = "The call that this title quoted was erased"


def forget_calls(call_ids: Collection[int], expired: bool, **_: Any) -> None:
    """An accepted rewrite stays: a person has made its words part of the prompt."""
    Pattern.objects.filter(quoted_call__in=call_ids).update(title=ERASED_TITLE, quoted_call=None)
    Replay.objects.filter(turn__call__in=call_ids).delete()
    drawn = Rewrite.objects.filter(sources__in=call_ids)
    drawn.filter(state=Rewrite.State.PROPOSED).delete()
    drawn.filter(state=Rewrite.State.REJECTED).update(words="", start=0, end=0)
    if not expired:
        Member.objects.filter(turn__call__in=call_ids).delete()


def hold(call_ids: Collection[int]) -> set[int]:
    """Those of the calls that are not erased, locked until the transaction ends.

    A job may have read a call's text minutes before it stores what it made of it.
    """
    calls = Call.objects.filter(pk__in=call_ids, erased_at=None).order_by("key")
    return set(calls.select_for_update().values_list("pk", flat=True))
