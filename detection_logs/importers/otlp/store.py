"""Stores inferences as calls, and evaluations as verdicts once their span is known."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.db import transaction
from django.db.models import Q

from backoffice.visibility import limited_to
from detection_logs import sql
from detection_logs.importers.models import Answer, Evaluation, HeldRecord
from detection_logs.importers.otlp import relatives
from detection_logs.importers.otlp.continuations import name_calls
from detection_logs.importers.otlp.dialects import is_model_call
from detection_logs.importers.otlp.evaluations import RESULT, read_evaluation
from detection_logs.importers.otlp.inferences import Inference, is_inference, read_inference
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
CONTENT_IN_LOGS = "opentelemetry.instrumentation.openai_v2"
NO_MESSAGES = (
    "Spans of model calls came with no messages in a form that Misspoke reads. "
    "Turn on the capture of message content."
)
NEVER_COMPLETED = "Spans or events waited ten minutes for the rest of their turn, which never came."


@dataclass
class Stored:
    stored: int = 0
    unchanged: int = 0
    refused: list[tuple[Record, Refused]] = field(default_factory=list)

    @property
    def reasons(self) -> list[str]:
        return [str(refused) for _, refused in self.refused]


def receive(records: list[Record], sender: str) -> Stored:
    """One OTLP export."""
    with relatives.completed(records) as ready:
        stored = store(ready, sender)
    silent = {each.span for each in ready if is_model_call(each.attributes) and not each.event}
    silent -= {each.span for each in ready if is_inference(each) or each.scope == CONTENT_IN_LOGS}
    if unread := len(silent - _known(silent)):
        count_repeated(sender, NO_MESSAGES, count=unread)
    return stored


def store_overdue() -> None:
    for limit, group in groupby(relatives.overdue(), lambda row: row.only_for):
        rows = list(group)
        records = list(filter(None, map(relatives.without_its_turn, rows)))
        with limited_to(limit):
            store(records, "OpenTelemetry")
            if lost := len(rows) - len(records):
                count_repeated("OpenTelemetry", NEVER_COMPLETED, count=lost)
        HeldRecord.objects.filter(pk__in=[row.pk for row in rows]).delete()


def store(records: Iterable[Record], sender: str) -> Stored:
    """Records of other kinds are ignored."""
    inferences, evaluations, result, patterns = [], [], Stored(), mask_patterns()
    for record in records:
        try:
            if is_inference(record):
                inferences.append(read_inference(record))
                clean(inferences[-1].call, patterns)
            elif record.event == RESULT and (evaluation := read_evaluation(record)):
                remark = "note" if record.reviewer else "reason"
                evaluation.verdict[remark] = mask(evaluation.verdict[remark], patterns)
                evaluations.append(evaluation)
        except Refused as refused:
            result.refused.append((record, refused))
    inferences.sort(key=lambda inference: inference.record.end)
    # Each side commits and then looks for the other, so two at once cannot both miss.
    for start in range(0, len(inferences), RECORDS_PER_BATCH):
        batch = inferences[start : start + RECORDS_PER_BATCH]
        _store_inferences(batch, result)
        _link([i.record.span for i in batch], [i.response for i in batch], sender, result)
    for start in range(0, len(evaluations), RECORDS_PER_BATCH):
        waiting = _wait(evaluations[start : start + RECORDS_PER_BATCH])
        _link([e.span for e in waiting], [e.response for e in waiting], sender, result)
    keep_refusals(sender, [_refusal(*each) for each in result.refused])
    return result


@transaction.atomic
def _store_inferences(batch: Sequence[Inference], result: Stored) -> None:
    known = _known({inference.record.span for inference in batch})
    inferences = [inference for inference in batch if inference.record.span not in known]
    result.unchanged += len(batch) - len(inferences)
    said = name_calls(inferences)
    keys = {inference.call.id for inference in inferences}
    sql.lock_calls(keys)
    conversations = _conversations(_calls(keys))
    taken, answers = [], []
    for inference in inferences:
        sent = inference.call
        conversation = conversations.setdefault(sent.id, Conversation(sent.agent, sent.started_at))
        try:
            index = conversation.take(inference)
        except Refused as refused:
            result.refused.append((inference.record, refused))
            continue
        taken.append(inference)
        span = inference.record.span or inference.response[-64:]
        answers.append(Answer(span=span, response=inference.response, turn_index=index))
    report, calls = write([inference.call for inference in taken]), _calls(keys)
    result.stored += report.stored
    result.unchanged += report.unchanged
    result.refused += [(taken[at].record, Refused(*problem)) for at, *problem in report.errors]
    failed, placed = {error.item for error in report.errors}, []
    for at, (inference, answer) in reversed(list(enumerate(zip(taken, answers, strict=True)))):
        if answer.span and at not in failed and (call := calls.get(inference.call.id)):
            answer.call, answer.said = call, "" if call.erased_at else said.pop(call.shown_id, "")
            placed.append(answer)
    if moved_on := [answer.call for answer in placed if answer.said]:
        Answer.objects.filter(call__in=moved_on).exclude(said="").update(said="")
    Answer.objects.bulk_create(sorted(placed, key=str), ignore_conflicts=True)


def _known(spans: Collection[str]) -> set[str]:
    return set(Answer.objects.filter(span__in=spans).values_list("span", flat=True))


def _calls(ids: Collection[str]) -> dict[str, Call]:
    found = Call.objects.filter(key__in=stored_keys(ids).values())
    return {call.shown_id: call for call in found.select_related("agent", "prompt")}


def _conversations(calls: dict[str, Call]) -> dict[str, Conversation]:
    known = {
        key: Conversation(
            call.agent.name,
            call.started_at,
            bool(call.prompt_id),
            call.prompt_text,
            bool(call.toolset_id),
        )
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
def _link(spans: Iterable[str], responses: Iterable[str], sender: str, result: Stored) -> None:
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
    report = write_raw(verdicts, sender=sender)
    result.stored += report.stored
    result.unchanged += report.unchanged
    Evaluation.objects.filter(pk__in=linked).delete()


def _naming(spans: Iterable[str], responses: Iterable[str]) -> Q:
    return Q(span__in={*spans} - {""}) | Q(response__in={*responses} - {""})


def _refusal(record: Record, refused: Refused) -> Refusal:
    names = ("gen_ai.conversation.id", "session.id", "conversation.id")
    key = next(filter(None, map(record.attributes.get, names)), record.trace_id)
    call_key = storable(str(key))[:MAX_ID_LENGTH]
    return Refusal(call_key=call_key, field=refused.field, message=refused.message)
