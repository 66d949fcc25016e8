"""Keeps a sender that is limited to some agents from touching, or learning of, any other call.

Ids are the sender's, so two clients may use the same one. What cannot go under its own id is
stored apart, under a key that is made from the id and the agents:

- a call whose id another agent has taken;
- a verdict or label whose call has not arrived, since that call may turn out to be another's.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b

from django.db.models import Q

from backoffice.visibility import current_limit, limited_to, unlimited
from detection_logs import sql
from detection_logs.models import Agent, Call
from detection_logs.spellings import NOT_YOURS, agent_spellings
from detection_logs.write_path.draft import Draft, lock_drafts
from detection_logs.write_path.validation import Item, Refused, call_key
from grounding import schema


def stored_keys(ids: Collection[str]) -> dict[str, str]:
    """By id, the keys under which the current limit has a call, or opinions that wait for one."""
    if (limit := current_limit()) is None:
        return {id: id for id in ids}
    own = Q(agent__in=limit) | Q(only_for=limit)
    with unlimited():
        calls = Call.objects.filter(own, Q(key__in=ids) | Q(sent_as__in=ids))
        rows = list(calls.values_list("agent", "sent_as", "key"))
    return {id or key: key for _, id, key in sorted(rows, key=lambda row: bool(row[0]))}


def are_own(items: Sequence[Item], limit: list[int]) -> bool:
    """Whether they are all about calls of these agents. That needs no lock, as it cannot change."""
    if any(isinstance(item, schema.Call) or item.turn is None for item in items):
        return False  # Words may turn out to be another agent's, after a transfer.
    keys = {call_key(item) for item in items}
    return sum(call.agent_id in limit for call in sql.select(Call, key=keys)) == len(keys)


def admit(items: Sequence[Item], limit: list[int]) -> list[Item | Refused]:
    """Each item under the key that it may write to. The lock makes an arriving call wait for us."""
    ids = {call_key(item) for item in items}
    sql.lock_calls(ids)
    with limited_to(limit):
        spellings, agents = agent_spellings(), dict(Agent.objects.values_list("name", "pk"))
    rows = [*sql.select(Call, key=ids), *sql.select(Call, sent_as=ids)]
    own = {row.sent_as or row.key: row.key for row in rows if row.agent_id in limit}
    free = {row.key for row in rows if not (row.agent_id or row.only_for)}
    early = {call_key(item) for item in items if not isinstance(item, schema.Call)} - own.keys()
    keys = own | {id: _apart(id, limit) for id in sorted(early)}
    admitted: list[Item | Refused] = []
    for item in items:
        if not isinstance(item, schema.Call):
            admitted.append(item.model_copy(update={"call": keys[item.call]}))
        elif agent := agents.get(spellings.of(item.agent)):
            key = own.get(item.id) or (item.id if item.id in free else _apart(item.id, [agent]))
            admitted.append(item.model_copy(update={"id": key}))
        else:
            admitted.append(Refused("agent", NOT_YOURS))
    return admitted


def _apart(id: str, agent_ids: list[int]) -> str:
    key = f"{id[:170]}@{blake2b(ascii((id, agent_ids)).encode(), digest_size=8).hexdigest()}"
    if sql.lock_calls([key]):
        Call.objects.filter(key=key).update(sent_as=id, only_for=agent_ids)
    return key


def adopt_early_opinions(arrived: Iterable[Draft], batch: Mapping[str, Draft]) -> None:
    """Moves to calls that have just arrived what waited apart for them."""
    by_id = {draft.call.sent_as or draft.call.key: draft for draft in arrived}
    for stub in sql.select(Call, sent_as=by_id):
        draft = by_id[stub.sent_as or ""]
        if stub.agent_id or stub == draft.call or draft.call.agent_id not in (stub.only_for or []):
            continue
        early = batch.get(stub.key) or lock_drafts([stub.key], None)[stub.key]
        for place in early.verdicts.keys() - draft.verdicts.keys():
            draft.verdicts[place] = early.verdicts.pop(place)
            draft.set(draft.verdicts[place], call_id=draft.call.pk)
        for label in early.labels:
            draft.set(label, call_id=draft.call.pk)
        draft.labels[:0], early.labels = early.labels, []
        # The call brought the rest again. Left here, their words would outlive its erasure.
        stub.verdicts.filter(pk__in=[verdict.pk for verdict in early.verdicts.values()]).delete()
        early.verdicts = {}
