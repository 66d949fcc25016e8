"""The detectors are imported inside the jobs, since every process loads this module."""

from datetime import date, timedelta
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from detection_logs.judging.models import FailedAttempt, LlmReply
from detection_logs.models import Agent, Label
from grounding.detector import Detector
from grounding.llm import Budget
from jobs.kinds import JobError, Progress, job

KEEP_REPLIES = timedelta(days=30)


@job("detect", "Judge stored turns", long=True)
def detect(
    progress: Progress,
    detector: str,
    shadow: bool = False,
    reviewed: bool = False,
    agent: str = "",
    since: str = "",
    until: str = "",
    instructions: str = "",
    budget: int | None = None,
) -> dict[str, Any]:
    from detection_logs.judging import detect as judging
    from detection_logs.judging.going_live import displaced_by, go_live

    turns = judging.judgeable_turns()
    if agent:
        if not Agent.objects.filter(name=agent).exists():
            raise JobError(f"There is no agent named {agent!r}.")
        turns = turns.filter(agent__name=agent)
    turns = turns.filter(day__range=(since or date.min, until or date.max))
    if reviewed:
        # Reviewed turns are no fair sample of the traffic, so these verdicts are never live.
        shadow = True
        turns = turns.filter(Exists(Label.objects.filter(turn=OuterRef("pk"), withdrawn=False)))

    tokens = None if budget is None else Budget(budget)
    judge = judging.open_detector(detector, budget=tokens, instructions=instructions)
    made_live = 0 if shadow else go_live(judge.name, turns, progress)
    result = judging.detect(judge, turns, shadow=shadow, progress=progress)
    if result.stopped:
        raise JobError(f"{result.stopped} The {result.judged:,} turns judged so far are stored.")
    if result.not_judged and not result.judged:
        raise JobError(f"No turn could be judged. {' '.join(result.not_judged)}")
    without = list(getattr(judge, "without", []))
    return result.as_json() | {
        "shadow": shadow,
        "made_live": made_live,
        "displaced": [] if shadow else displaced_by(judge.name, turns),
        "without": without,
    }


@job("judge_new_calls", "Judge new calls", long=True, cron="*/10 * * * *")
def judge_new_calls(progress: Progress) -> dict[str, int]:
    """One agent's broken detector does not hold up the others. They share one LLM budget."""
    from detection_logs.judging import detect as judging
    from detection_logs.judging.new_calls import judge_new_turns

    detectors: dict[str, Detector] = {}
    judged, problems = {}, []
    for agent in Agent.objects.exclude(judged_by=""):
        try:
            if agent.judged_by not in detectors:
                detectors[agent.judged_by] = judging.open_detector(agent.judged_by)
            results = list(judge_new_turns(agent, detectors[agent.judged_by], progress))
            judged[agent.name] = sum(result.judged for result in results)
            if stopped := results[-1].stopped or results[0].stopped:
                raise JobError(stopped)
        except JobError as error:
            problems.append(f"{agent}: {error}")
    if problems:
        raise JobError(" ".join(problems))
    return judged


@job("expire_llm_replies", "Remove old LLM replies", long=True, cron="50 3 * * *")
def expire_llm_replies(progress: Progress) -> None:
    for model in (LlmReply, FailedAttempt):
        model.objects.filter(at__lt=timezone.now() - KEEP_REPLIES).delete()
