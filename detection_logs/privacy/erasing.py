"""Removes the text of calls. Their rows stay, with everything that the counts depend on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from detection_logs import sql
from detection_logs.models import Call, Label, Prompt, Refusal, Turn, Verdict
from detection_logs.signals import calls_erased
from jobs import audit

CALLS_PER_BATCH = 100


@dataclass
class Erased:
    erased: int = 0
    already_erased: int = 0
    unknown: list[str] = field(default_factory=list)
    """Ids that have not arrived. They get a tombstone too, so they never will."""


def erase(keys: Iterable[str], *, by: object) -> Erased:
    """Erase on request. An expired call is erased again, since a request reaches further."""
    result, agents = Erased(), set()
    wanted = sorted(set(keys))
    for start in range(0, len(wanted), CALLS_PER_BATCH):
        with transaction.atomic():
            for call in remove_text(wanted[start : start + CALLS_PER_BATCH], expired=False):
                audit.record(by, "erased", call)
                if call.agent_id is None:
                    result.unknown.append(call.key)
                    continue
                agents.add(call.agent_id)
                if call.erased_at:
                    result.already_erased += 1
                else:
                    result.erased += 1
    remove_leftovers(agents)
    return result


@transaction.atomic
def remove_text(keys: Collection[str], *, expired: bool) -> list[Call]:
    """Erase one batch, and return its calls as they were."""
    sql.lock_calls(keys)
    calls = list(Call.objects.filter(key__in=keys).defer("metadata", "variables").order_by("key"))
    ids = [call.pk for call in calls]
    Call.objects.filter(pk__in=ids, erased_at=None).update(
        erased_at=timezone.now(), own_prompt="", recording_url="", metadata={}, variables={}
    )
    Turn.objects.filter(call__in=ids).update(text="", heard=None, name="", arguments=None)
    verdicts, labels = Verdict.objects.filter(call__in=ids), Label.objects.filter(call__in=ids)
    for opinions in (verdicts, labels):
        opinions.filter(turn=None).delete()  # Their turn can no longer come.
    verdicts.update(text="", span="", span_start=None, reason="", correction="")
    labels.update(quote="", spans=[], note="", correction="")
    Refusal.objects.filter(call_key__in=keys).delete()

    # A version takes its text from the first call that sends one, filled in for that caller.
    if expired:
        _blank(Prompt.objects.filter(call__in=ids), unless=_has_call(erased_at=None))
    else:
        sent = Prompt.objects.filter(call__in=[call.pk for call in calls if call.prompt_sent])
        _blank(sent, unless=_has_call(erased_at=None, prompt_sent=True))
    calls_erased.send(Call, call_ids=ids, expired=expired)
    return calls


def remove_leftovers(agent_ids: Collection[int]) -> None:
    """What no call owns: the prompt of a refused piece, and the database's own log."""
    in_use = _has_call(erased_at=None) & _has_call(prompt_sent=True)
    _blank(Prompt.objects.filter(agent__in=agent_ids), unless=in_use)
    transaction.on_commit(sql.empty_log)


def _has_call(**conditions: object) -> Q:
    """Such a call reads the version's text, and has none of its own."""
    return Q(Exists(Call.objects.filter(prompt=OuterRef("pk"), own_prompt="", **conditions)))


def _blank(prompts: QuerySet[Prompt], *, unless: Q) -> None:
    prompts.filter(~unless, registered=False).exclude(text="").update(text="")
