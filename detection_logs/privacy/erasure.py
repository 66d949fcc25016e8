"""Removes the text of calls. Their rows stay, with everything that the counts depend on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from backoffice import audit
from backoffice.visibility import current_limit, unlimited
from detection_logs import sql
from detection_logs.call_parts import family_keys
from detection_logs.importers.models import Evaluation
from detection_logs.models import Call, Label, Prompt, Refusal, Toolset, Turn, Verdict
from detection_logs.signals import calls_erased
from detection_logs.write_path.limited_senders import stored_keys

CALLS_PER_BATCH = 100
MAX_IDS_NAMED = 20


class UnknownCalls(Exception):
    def __init__(self, keys: list[str]) -> None:
        more = len(keys) - MAX_IDS_NAMED
        named = ", ".join(map(repr, keys[:MAX_IDS_NAMED])) + (f" and {more:,} more" * (more > 0))
        super().__init__(f"No call has arrived under {named}. Nothing was erased.")
        self.keys = keys


@dataclass
class Erased:
    erased: int = 0
    already_erased: int = 0
    unknown: list[str] = field(default_factory=list)
    """The ids that were reserved."""


def erase(keys: Iterable[str], *, by: object, reserve: bool = False) -> Erased:
    """Erase on request. An expired call is erased again, since a request reaches further.

    An id that has not arrived is most likely mistyped. With `reserve` it gets a tombstone, so that
    its call never will.
    """
    if current_limit() is not None:
        if reserve:
            raise PermissionDenied("An id may be any agent's, so you cannot reserve one.")
        own = stored_keys(ids := set(keys))
        if unknown_ids := sorted(ids - own.keys()):
            raise UnknownCalls(unknown_ids)
        with unlimited():
            return erase(own.values(), by=by)
    wanted = sorted(set(keys))
    batches = [wanted[at : at + CALLS_PER_BATCH] for at in range(0, len(wanted), CALLS_PER_BATCH)]
    result, agents = Erased(unknown=[key for each in batches for key in _unknown(each)]), set()
    if result.unknown and not reserve:
        raise UnknownCalls(result.unknown)
    unknown = set(result.unknown)
    for batch in batches:
        with transaction.atomic():
            for call in remove_text(batch, expired=False):
                audit.record(by, "reserved" if call.key in unknown else "erased", call)
                result.already_erased += bool(call.erased_at)
                result.erased += not (call.erased_at or call.key in unknown)
                if call.agent_id:
                    agents.add(call.agent_id)
            early = Call.objects.filter(sent_as__in=batch, agent=None).values_list("key", flat=True)
            parts = {key for each in batch for key in family_keys(each)} - set(batch)
            if others := [
                *early,
                *Call.objects.filter(key__in=parts).values_list("key", flat=True),
            ]:
                agents |= {c.agent_id for c in remove_text(others, expired=False) if c.agent_id}
    remove_leftovers(agents)
    return result


def _unknown(keys: list[str]) -> list[str]:
    """A call is known once anything of it has come: a verdict, a kept payload, a refused piece."""
    known = set(Call.objects.filter(key__in=keys).values_list("key", flat=True))
    for model in (Refusal, Evaluation):
        known.update(model.objects.filter(call_key__in=keys).values_list("call_key", flat=True))
    return [key for key in keys if key not in known]


@transaction.atomic
def remove_text(keys: Collection[str], *, expired: bool) -> list[Call]:
    """Erase one batch, and return its calls as they were."""
    sql.lock_calls(keys)
    calls = list(Call.objects.filter(key__in=keys).defer("metadata", "variables").order_by("key"))
    ids = [call.pk for call in calls]
    Call.objects.filter(pk__in=ids, erased_at=None).update(erased_at=timezone.now())
    # A receiver may need the words, to find where they were copied to.
    calls_erased.send(Call, call_ids=ids, expired=expired)

    Call.objects.filter(pk__in=ids).update(
        own_prompt="", recording_url="", metadata={}, variables={}, toolset=None
    )
    Turn.objects.filter(call__in=ids).update(text="", heard=None, name="", arguments=None)
    verdicts, labels = Verdict.objects.filter(call__in=ids), Label.objects.filter(call__in=ids)
    for opinions in (verdicts, labels):
        opinions.filter(turn=None).delete()  # Their turn can no longer come.
    verdicts.update(text="", span="", span_start=None, reason="", correction="")
    labels.update(quote="", spans=[], note="", correction="")
    Refusal.objects.filter(call_key__in=keys).delete()
    orphaned(Prompt.objects.filter(call__in=ids)).update(text="")
    _empty_unused(Toolset.objects.filter(pk__in={call.toolset_id or 0 for call in calls}))
    return calls


def remove_leftovers(agent_ids: Collection[int]) -> None:
    """What no call owns: the prompt or tools of a refused piece, and the database's own log."""
    orphaned(Prompt.objects.filter(agent__in=agent_ids)).update(text="")
    _empty_unused(Toolset.objects.exclude(text=""))
    transaction.on_commit(sql.empty_log)


def _empty_unused(toolsets: QuerySet[Toolset]) -> None:
    """The row stays, since a call that is being written may refer to it. The next refills it."""
    toolsets.filter(~Exists(Call.objects.filter(toolset=OuterRef("pk")))).update(text="")


def orphaned(prompts: QuerySet[Prompt]) -> QuerySet[Prompt]:
    """Those whose text came with a call, and that no remaining call sent."""
    senders = Call.objects.filter(
        prompt=OuterRef("pk"), prompt_sent=True, own_prompt="", erased_at=None
    )
    return prompts.filter(~Exists(senders), registered=False).exclude(text="")
