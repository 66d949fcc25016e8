"""The detectors are imported inside the jobs, since every process loads this module."""

from datetime import date, timedelta
from typing import Annotated, Any

from django.db.models import Exists, OuterRef
from django.utils import timezone
from pydantic import Field

from backoffice.jobs.kinds import UPKEEP, JobError, Progress, job
from detection_logs.detectors.models import FailedAttempt, LlmReply
from detection_logs.detectors.registry import DetectorArgument
from detection_logs.job_arguments import AgentName, Since, Until
from detection_logs.models import Agent, Label
from grounding.detector import Detector
from grounding.llm import Budget

JUDGE = "detection_logs.change_detector"
KEEP_REPLIES = timedelta(days=30)


@job("detect", "Judge stored turns", needs=JUDGE, long=True)
def detect(
    progress: Progress,
    detector: DetectorArgument,
    shadow: Annotated[bool, Field(title="In shadow, as a second opinion")] = False,
    reviewed: Annotated[bool, Field(title="Only the labelled turns, in shadow")] = False,
    agent: AgentName = "",
    since: Since = None,
    until: Until = None,
    instructions: Annotated[str, Field(description="Your own wording for the llm judge.")] = "",
    budget: Annotated[int | None, Field(ge=0, description="Tokens that llm may spend.")] = None,
) -> dict[str, Any]:
    from detection_logs.detectors import detect as judging
    from detection_logs.detectors.live_runs import judge_live_or_in_shadow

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
    if shadow:
        result = judging.detect(judge, turns, shadow=True, progress=progress)
    else:
        result = judge_live_or_in_shadow(judge, turns, progress)
    if result.stopped:
        raise JobError(f"{result.stopped} The {result.judged:,} turns judged so far are stored.")
    if result.not_judged and not result.stored:
        raise JobError(f"No turn could be judged. {' '.join(result.not_judged)}")
    without = list(getattr(judge, "without", []))
    return result.as_json() | {"shadow": shadow or result.is_all_shadow, "without": without}


@job("judge_new_calls", "Judge new calls", needs=JUDGE, long=True, cron="*/10 * * * *")
def judge_new_calls(progress: Progress) -> dict[str, int]:
    """One agent's broken detector does not hold up the others. They share one LLM budget."""
    from detection_logs.detectors import detect as judging
    from detection_logs.detectors.live_runs import judge_live_or_in_shadow
    from detection_logs.detectors.new_calls import new_turns

    detectors: dict[str, Detector] = {}
    judged, problems = {}, []
    for agent in Agent.objects.exclude(judged_by=""):
        try:
            if agent.judged_by not in detectors:
                detectors[agent.judged_by] = judging.open_detector(agent.judged_by)
            detector = detectors[agent.judged_by]
            turns = new_turns(agent, detector.name)
            result = judge_live_or_in_shadow(detector, turns, progress, chosen_for=agent)
            judged[agent.name] = result.judged
            if result.stopped:
                raise JobError(result.stopped)
        except JobError as error:
            problems.append(f"{agent}: {error}")
    if problems:
        raise JobError(" ".join(problems))
    return judged


@job("expire_llm_replies", "Remove old LLM replies", needs=UPKEEP, long=True, cron="50 3 * * *")
def expire_llm_replies(progress: Progress) -> None:
    for model in (LlmReply, FailedAttempt):
        model.objects.filter(at__lt=timezone.now() - KEEP_REPLIES).delete()
