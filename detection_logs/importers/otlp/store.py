"""Stores inferences as calls, and evaluations as verdicts once their span is known."""

from collections.abc import Collection, Iterable, Sequence

from django.db import transaction
from django.db.models import Q

from backoffice.visibility import limited_to
from detection_logs import sql
from detection_logs.importers.models import Answer, Evaluation
from detection_logs.importers.otlp.evaluations import RESULT, read_evaluation
from detection_logs.importers.otlp.inferences import (
    Inference,
    is_inference,
    other_dialect,
    read_inference,
)
from detection_logs.importers.otlp.message_matching import EARLIER_REPLY, Conversation
from detection_logs.importers.otlp.records import Record
from detection_logs.models import INFERRED_INDEX, Call, Refusal, Turn
from detection_logs.refusals import count_repeated, keep_refusals
from detection_logs.write_path import Refused, write, write_raw
from detection_logs.write_path.limited_senders import stored_keys
from detection_logs.write_path.normal_form import clean, mask_patterns
from grounding.fields import storable
from grounding.limits import MAX_ID_LENGTH
from grounding.personal import mask
from grounding.schema import Role

RECORDS_PER_BATCH = 500


def store(records: Iterable[Record], sender: str) -> list[str]:
    """The reason for each record that was refused. Records of other kinds are ignored."""
    inferences, evaluations, refusals = [], [], []
    patterns, unread = mask_patterns(), set()
    for record in records:
        try:
            if is_inference(record):
                inferences.append(read_inference(record))
                clean(inferences[-1].call, patterns)
            elif record.event == RESULT and (evaluation := read_evaluation(record)):
                evaluation.verdict["reason"] = mask(evaluation.verdict["reason"], patterns)
                evaluations.append(evaluation)
            elif found := other_dialect(record):
                unread.add(".".join(found.split(".")[:2]))
        except Refused as refused:
            key = storable(str(record.attributes.get("gen_ai.conversation.id", "")))
            refusals.append(_refusal(key[:MAX_ID_LENGTH], refused.field, refused.message))
    for name in sorted(unread)[:3]:
        message = f"Messages in {storable(name)[:40]} are not read. Send gen_ai.output.messages."
        count_repeated(sender, message)
    inferences.sort(key=lambda inference: inference.record.end)
    # Each side commits and then looks for the other, so two at once cannot both miss.
    for start in range(0, len(inferences), RECORDS_PER_BATCH):
        batch = inferences[start : start + RECORDS_PER_BATCH]
        refusals += _store_inferences(batch)
        _link([i.record.span for i in batch], [i.response for i in batch], sender)
    for start in range(0, len(evaluations), RECORDS_PER_BATCH):
        waiting = _wait(evaluations[start : start + RECORDS_PER_BATCH])
        _link([e.span for e in waiting], [e.response for e in waiting], sender)
    keep_refusals(sender, refusals)
    return [f"{refusal.field}: {refusal.message}" for refusal in refusals]


@transaction.atomic
def _store_inferences(inferences: Sequence[Inference]) -> list[Refusal]:
    keys = {inference.call.id for inference in inferences}
    sql.lock_calls(keys)
    conversations = _conversations(_calls(keys))
    taken, answers, refusals = [], [], []
    for inference in inferences:
        sent = inference.call
        conversation = conversations.setdefault(sent.id, Conversation(sent.agent, sent.started_at))
        try:
            index = conversation.take(inference)
        except Refused as refused:
            refusals.append(_refusal(sent.id, refused.field, refused.message))
            continue
        taken.append(sent)
        if span := inference.record.span or inference.response[-64:]:
            answers.append(
                (sent.id, Answer(span=span, response=inference.response, turn_index=index))
            )
    report, calls = write(taken), _calls(keys)
    for id, answer in answers:
        answer.call_id = calls[id].pk if id in calls else 0
    placed = [answer for _, answer in answers if answer.call_id]
    Answer.objects.bulk_create(sorted(placed, key=str), ignore_conflicts=True)
    return refusals + [_refusal(taken[at].id, *problem) for at, *problem in report.errors]


def _calls(ids: Collection[str]) -> dict[str, Call]:
    found = Call.objects.filter(key__in=stored_keys(ids).values())
    return {call.shown_id: call for call in found.select_related("agent", "prompt")}


def _conversations(calls: dict[str, Call]) -> dict[str, Conversation]:
    known = {
        key: Conversation(call.agent.name, call.started_at, bool(call.prompt_id), call.prompt_text)
        for key, call in calls.items()
        if call.agent and call.started_at and not call.erased_at
    }
    by_pk = {calls[key].pk: conversation for key, conversation in known.items()}
    turns = Turn.objects.filter(call__in=by_pk, index__lt=INFERRED_INDEX).order_by("index")
    for pk, role, name, text in turns.values_list("call", "role", "name", "text"):
        by_pk[pk].turns.append((Role.AGENT if name == EARLIER_REPLY else role, text))
    return known


def _wait(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    named = Call.objects.filter(key__in={evaluation.call_key for evaluation in evaluations})
    erased = set(named.exclude(erased_at=None).values_list("key", flat=True))
    return Evaluation.objects.bulk_create(e for e in evaluations if e.call_key not in erased)


@limited_to(None)
def _link(spans: Iterable[str], responses: Iterable[str], sender: str) -> None:
    waiting = list(Evaluation.objects.filter(_naming(spans, responses)))
    named = _naming((e.span for e in waiting), (e.response for e in waiting))
    answers = list(Answer.objects.filter(named).select_related("call").order_by("pk"))
    by_span = {answer.span: answer for answer in answers}
    by_response = {answer.response: answer for answer in answers if answer.response}
    verdicts, linked = [], []
    for evaluation in waiting:
        answer = by_span.get(evaluation.span) or by_response.get(evaluation.response)
        if answer and (evaluation.only_for is None or answer.call.agent_id in evaluation.only_for):
            linked.append(evaluation.pk)
            if answer.turn_index is not None:
                verdicts.append(
                    evaluation.verdict | {"call": answer.call.key, "turn": answer.turn_index}
                )
    write_raw(verdicts, sender=sender)
    Evaluation.objects.filter(pk__in=linked).delete()


def _naming(spans: Iterable[str], responses: Iterable[str]) -> Q:
    return Q(span__in={*spans} - {""}) | Q(response__in={*responses} - {""})


def _refusal(call_key: str, field: str, message: str) -> Refusal:
    return Refusal(call_key=call_key, field=field, message=message)
