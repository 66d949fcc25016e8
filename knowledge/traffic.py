"""What an agent's recent calls bring to the audit: its prompt, questions and answers."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q

from detection_logs.models import Agent, Call, Turn, Verdict
from detection_logs.models.calls import FLAGGED, INFERRED_INDEX, State
from grounding.schema import Role, Type
from knowledge.audit.engine import Traffic
from knowledge.audit.findings import Mention, Question
from knowledge.audit.gaps import questions_in
from knowledge.audit.mentions import Answer
from knowledge.models import ExpectedQuestion

WINDOW = timedelta(days=30)
MAX_CALLS = 2_000
MAX_HALLUCINATIONS = 5_000
BATCH = 500
HALLUCINATED = Q(final_label__hallucination=True) | Q(
    state__in=FLAGGED, final_label__hallucination=None
)
"""Reviewers have the last word. Where they have given none, the detector's stands."""
CONTRADICTIONS = (Type.CONTEXT_CONTRADICTION, Type.INSTRUCTION_CONTRADICTION)


def read_traffic(agent: Agent) -> Traffic:
    """The window ends at the agent's latest call, so that imported history counts too."""
    expected = ExpectedQuestion.objects.filter(agent=agent).order_by("pk")
    traffic = Traffic(questions=[Question(question.text) for question in expected])
    calls = Call.objects.filter(agent=agent, erased_at=None).order_by("-started_at")
    latest = calls.first()
    if latest is None or latest.day is None or latest.started_at is None:
        return traffic
    recent = calls.filter(started_at__gte=latest.started_at - WINDOW)
    prompts = recent.exclude(prompt=None).values_list("prompt__text", "key")
    traffic.prompt, traffic.prompt_call = prompts.first() or ("", "")

    wrong = Turn.objects.filter(HALLUCINATED, agent=agent, day__gte=latest.day - WINDOW)
    wrong = wrong.exclude(text="").order_by("-day")
    wrong_turns = dict(wrong.values_list("pk", "call")[:MAX_HALLUCINATIONS])
    # An agent that went against what it could see did not lack an answer.
    typed = Verdict.objects.filter(
        Verdict.FLAGGED, turn=OuterRef("pk"), shadow=False, type__in=CONTRADICTIONS
    )
    untyped = Q(final_label=None) | Q(final_label__label__type="")
    contradicted = wrong.filter(
        Q(final_label__label__type__in=CONTRADICTIONS) | untyped & Exists(typed)
    )
    made_up = wrong_turns.keys() - {*contradicted.values_list("pk", flat=True)[:MAX_HALLUCINATIONS]}

    call_ids = sorted({*recent.values_list("pk", flat=True)[:MAX_CALLS], *wrong_turns.values()})
    for start in range(0, len(call_ids), BATCH):
        turns: dict[int, list[Turn]] = {}
        batch = Turn.objects.filter(call__in=call_ids[start : start + BATCH]).defer("arguments")
        for turn in batch.order_by("call", "index"):
            turns.setdefault(turn.call_id, []).append(turn)
        for spoken in turns.values():
            _read_call(spoken, wrong_turns, made_up, traffic)
    return traffic


def _read_call(
    turns: list[Turn], wrong: Collection[int], made_up: Collection[int], traffic: Traffic
) -> None:
    exchanges: list[list[Turn]] = []
    for turn in turns:
        if turn.role == Role.CALLER or turn.index >= INFERRED_INDEX or not exchanges:
            exchanges.append([])
        exchanges[-1].append(turn)
    for exchange in exchanges:
        said, call_id = (
            exchange[0].text if exchange[0].role == Role.CALLER else "",
            exchange[0].call_id,
        )
        for turn in (turn for turn in exchange if turn.role == Role.AGENT):
            is_whole = turn.heard in (None, turn.text) and turn.state != State.BLOCKED
            mention = Mention(turn.pk, call_id, turn.pk in wrong, heard=is_whole)
            traffic.answers.append(Answer(mention, said, turn.text))
            if turn.heard and not is_whole:
                traffic.answers.append(Answer(Mention(turn.pk, call_id, False), said, turn.heard))
        invented = next((turn.pk for turn in exchange if turn.pk in made_up), None)
        # "What is my balance?" is for a tool to answer, and no document should.
        if invented or not any(turn.role == Role.TOOL for turn in exchange):
            traffic.questions += [Question(text, call_id, invented) for text in questions_in(said)]
