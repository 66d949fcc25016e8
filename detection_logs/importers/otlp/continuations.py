"""Finds the call that a request goes on with, when the sender names no conversation.

Each request then has a trace of its own, and only its history says where it belongs. Two calls in
which the very same words were said so far cannot be told apart, and need not be.
"""

from collections.abc import Sequence
from hashlib import sha256

from detection_logs.importers.models import Answer
from detection_logs.importers.otlp.inferences import Inference
from detection_logs.models import Call
from grounding.schema import Role


def name_calls(inferences: Sequence[Inference]) -> dict[str, str]:
    """Sets each unnamed call's id. Returns by call the digest of all that has now been said."""
    unnamed = [(each, _digests(each)) for each in inferences if not each.is_named]
    if not unnamed:
        return {}
    wanted = {digest for _, digests in unnamed for digest in digests[:-1]}
    rows = Answer.objects.filter(said__in=wanted).select_related("call").order_by("pk")
    ends = {row.call.shown_id: row.said for row in rows}
    traces = Call.objects.filter(key__in={each.call.id for each, _ in unnamed}, agent__isnull=False)
    begun = set(traces.values_list("key", flat=True))
    for inference, (*earlier, now) in unnamed:
        if inference.call.id not in begun:
            fits = (id for end in reversed(earlier) for id in reversed(ends) if ends[id] == end)
            inference.call.id = next(fits, inference.call.id)
        begun.add(inference.call.id)
        ends.pop(inference.call.id, None)
        ends[inference.call.id] = now
    return {each.call.id: ends[each.call.id] for each, _ in unnamed}


def _digests(inference: Inference) -> list[str]:
    """Of the speech up to where the last request may have ended, and then of all of it."""
    turns, said = inference.call.turns, sha256(inference.call.agent.encode())
    ends: list[str] = []
    for at, turn in enumerate(turns):
        if turn.role != Role.TOOL:
            said.update(ascii((turn.role.value, turn.text)).encode())
        if turn.role != Role.CALLER and at != inference.answer:
            ends.append(said.hexdigest())
    return [*list(dict.fromkeys(ends))[-2:], said.hexdigest()]
