"""What an agent's recent calls bring to the audit: its prompt, questions and hallucinations."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Q

from detection_logs.models import Agent, Call, Turn
from detection_logs.models.calls import FLAGGED, INFERRED_INDEX
from grounding.schema import Role
from knowledge.audit.findings import Question
from knowledge.audit.gaps import questions_in
from knowledge.audit.touches import Hallucination
from knowledge.models import ExpectedQuestion

WINDOW = timedelta(days=30)
MAX_CALLS = 2_000
MAX_HALLUCINATIONS = 5_000
BATCH = 500
HALLUCINATED = Q(final_label__hallucination=True) | Q(
    state__in=FLAGGED, final_label__hallucination=None
)
"""Reviewers have the last word. Where they have given none, the detector's stands."""


@dataclass
class Traffic:
    prompt: str = ""
    questions: list[Question] = field(default_factory=list)
    hallucinations: list[Hallucination] = field(default_factory=list)


def read_traffic(agent: Agent) -> Traffic:
    """The window ends at the agent's latest call, so that imported history counts too."""
    expected = ExpectedQuestion.objects.filter(agent=agent).order_by("pk")
    traffic = Traffic(questions=[Question(question.text) for question in expected])
    calls = Call.objects.filter(agent=agent, erased_at=None).order_by("-started_at")
    latest = calls.first()
    if latest is None or latest.day is None or latest.started_at is None:
        return traffic
    recent = calls.filter(started_at__gte=latest.started_at - WINDOW)
    prompts = recent.exclude(prompt=None).values_list("prompt__text", flat=True)
    traffic.prompt = prompts.first() or ""

    wrong = Turn.objects.filter(HALLUCINATED, agent=agent, day__gte=latest.day - WINDOW)
    rows = wrong.exclude(text="").order_by("-day").values_list("pk", "call")[:MAX_HALLUCINATIONS]
    wrong_turns = dict(rows)
    asking = set(recent.values_list("pk", flat=True)[:MAX_CALLS])
    call_ids = sorted({*asking, *wrong_turns.values()})
    for start in range(0, len(call_ids), BATCH):
        turns: dict[int, list[Turn]] = {}
        batch = Turn.objects.filter(call__in=call_ids[start : start + BATCH])
        for turn in batch.only("call", "index", "role", "text").order_by("call", "index"):
            turns.setdefault(turn.call_id, []).append(turn)
        for call_id, spoken in turns.items():
            _read_call(spoken, wrong_turns, traffic, with_questions=call_id in asking)
    return traffic


def _read_call(
    turns: list[Turn], wrong_turns: dict[int, int], traffic: Traffic, with_questions: bool
) -> None:
    exchanges: list[list[Turn]] = []
    for turn in turns:
        if turn.role == Role.CALLER or turn.index >= INFERRED_INDEX or not exchanges:
            exchanges.append([])
        exchanges[-1].append(turn)
    for exchange in exchanges:
        said = exchange[0].text if exchange[0].role == Role.CALLER else ""
        wrong = [turn for turn in exchange if turn.pk in wrong_turns]
        traffic.hallucinations += [Hallucination(turn.pk, said, turn.text) for turn in wrong]
        # "What is my balance?" is for a tool to answer, and no document should.
        looked_up = any(turn.role == Role.TOOL for turn in exchange) and not wrong
        if with_questions and not looked_up:
            made_up = wrong[0].pk if wrong else None
            call_id = exchange[0].call_id
            traffic.questions += [Question(text, call_id, made_up) for text in questions_in(said)]
