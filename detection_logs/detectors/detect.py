"""Judges stored turns in batches. A turn with a verdict is done, so a run resumes by itself."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from backoffice.jobs.kinds import JobError, Progress, no_progress
from detection_logs.detectors.contexts import contexts_of
from detection_logs.detectors.histories import History
from detection_logs.detectors.llm import job_client
from detection_logs.detectors.models import FailedAttempt
from detection_logs.models import Turn, Verdict
from detection_logs.models.calls import INFERRED_INDEX
from detection_logs.write_path import write
from grounding import load_detector
from grounding.cases import CallContext, cases_of
from grounding.detector import Case, Detector, Judgement, NotJudged, UnknownDetector
from grounding.judge.llm_judge import LlmJudge
from grounding.llm import Budget, NotConfigured
from grounding.loading import asks_llm
from grounding.models.embeddings import ModelUnavailable
from grounding.schema import LoneVerdict, Role

BATCH_SIZE = 25


@dataclass
class DetectResult:
    """Counted in agent turns."""

    detector: str
    judged: int = 0
    flagged: int = 0
    not_judged: Counter[str] = field(default_factory=Counter)
    """By the reason."""
    stopped: str = ""
    """Why the run ended before its last turn."""
    stored: int = 0
    """Those that got a verdict, if only on some of their sentences."""
    in_shadow: int = 0
    made_live: int = 0
    """Those whose earlier shadow verdicts now count."""
    beside: list[str] = field(default_factory=list)
    """The agents for which it ran in shadow, since they have another live detector."""

    @property
    def is_all_shadow(self) -> bool:
        return bool(self.beside) and self.in_shadow == self.stored and not self.made_live

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"not_judged": self.not_judged.total(), "reasons": self.not_judged}


def open_detector(spec: str, *, budget: Budget | None = None, instructions: str = "") -> Detector:
    """As `load_detector`, with the LLM's cache in the database and any failure as a `JobError`."""
    try:
        if instructions and spec != "llm":
            raise JobError(f"Only the llm detector takes instructions, not {spec!r}.")
        client = job_client(budget=budget) if asks_llm(spec) else None
        if client and instructions:
            return LlmJudge(client, instructions)
        return load_detector(spec, client=client)
    except (UnknownDetector, NotConfigured, ModelUnavailable) as error:
        raise JobError(str(error)) from error


def judgeable_turns() -> QuerySet[Turn]:
    """Agent turns that are in a transcript and still have their text."""
    return Turn.objects.filter(role=Role.AGENT, index__lt=INFERRED_INDEX, call__erased_at=None)


def has_verdict(detector: str, **conditions: Any) -> Exists:
    verdicts = Verdict.objects.filter(turn=OuterRef("pk"), detector__name=detector, **conditions)
    return Exists(verdicts)


def detect(
    detector: Detector,
    turns: QuerySet[Turn],
    *,
    shadow: bool,
    progress: Progress = no_progress,
    result: DetectResult | None = None,
) -> DetectResult:
    """Store the detector's verdicts, clean ones too, on those of `turns` that lack some."""
    result = result or DetectResult(detector.name)
    failed = FailedAttempt.objects.filter(turn=OuterRef("pk"), detector=detector.name)
    # The rest of a turn's verdicts must be of the same kind as those that it has.
    unfinished = Q(Exists(failed), has_verdict(detector.name, shadow=shadow))
    due = turns.filter(Q(~has_verdict(detector.name)) | unfinished)
    total = result.judged + result.not_judged.total() + due.count()
    progress(result.judged, total, detector.name)
    histories: dict[int, History] = {}
    # Turns that failed before come last, or enough of them would stop every run at its start.
    retried = Exists(failed.filter(at__lt=timezone.now()))
    for batch in chain(batches(due.filter(~retried)), batches(due.filter(retried))):
        _judge(detector, batch, contexts_of(batch, histories), shadow, result)
        progress(result.judged + result.not_judged.total(), total, detector.name)
        if result.stopped:
            break
    return result


def batches(turns: QuerySet[Turn]) -> Iterator[list[Turn]]:
    rows, after = turns.select_related("call").order_by("pk"), 0
    while batch := list(rows.filter(pk__gt=after)[:BATCH_SIZE]):
        yield batch
        after = batch[-1].pk


def _judge(
    detector: Detector,
    turns: list[Turn],
    contexts: list[CallContext],
    shadow: bool,
    result: DetectResult,
) -> None:
    cases = [cases_of(context, turn.text) for context, turn in zip(contexts, turns, strict=True)]
    answers = iter(detector.judge([case for sentences in cases for case in sentences]))
    halt = detector.client.halt if isinstance(detector, LlmJudge) else None
    verdicts, failed = [], []
    for turn, sentences in zip(turns, cases, strict=True):
        common = {"call": turn.call.key, "turn": turn.index, "shadow": shadow}
        common |= {"detector": detector.name, "threshold": detector.threshold}
        found, failure = _verdicts([(case, next(answers)) for case in sentences], common)
        # A sentence that failed was not flagged, and its turn is checked all the same. Keeping such
        # turns only when another sentence was flagged would fill the checked turns with flags.
        if failure:
            result.not_judged[failure.reason] += 1
            failed.append(FailedAttempt(turn=turn, detector=detector.name))
        else:
            result.judged += 1
        if found and not (failure and halt):
            verdicts += found
            result.stored += 1
            result.in_shadow += shadow
            result.flagged += any(verdict.flagged for verdict in found)
    # If another run stored these turns meanwhile, ours are unchanged or refused. Either is fine.
    write(verdicts)
    attempts = FailedAttempt.objects.filter(turn__in=turns, detector=detector.name)
    attempts.exclude(turn__in=[attempt.turn_id for attempt in failed]).delete()
    result.stopped = detector.halt if isinstance(detector, LlmJudge) else ""
    if not halt:
        FailedAttempt.objects.bulk_create(failed)


def _verdicts(
    answers: list[tuple[Case, Judgement | NotJudged]], common: dict[str, Any]
) -> tuple[list[LoneVerdict], NotJudged | None]:
    if not answers:  # The agent said nothing.
        return [LoneVerdict(hallucination=False, severity=0, **common)], None
    verdicts = [
        LoneVerdict(chunk=chunk, text=case.sentence, **vars(answer), **common)
        for chunk, (case, answer) in enumerate(answers)
        if isinstance(answer, Judgement)
    ]
    return verdicts, next((each for _, each in answers if isinstance(each, NotJudged)), None)
