from typing import Annotated, Any

from pydantic import Field

from backoffice.jobs.kinds import JobError, Progress, job
from detection_logs.detectors.registry import DetectorArgument
from detection_logs.job_arguments import AgentName

TURNS, MAX_TURNS = 40, 200
DECIDE = "instructions.change_pattern"
Turns = Annotated[
    int,
    Field(ge=1, le=MAX_TURNS, description="The most failures to replay, with as many clean turns."),
]


@job("suggest", "Find patterns and draft rewrites", needs=DECIDE, long=True, cron="0 3 * * *")
def suggest(
    progress: Progress,
    agent: AgentName = "",
    llm: Annotated[bool, Field(title="Use the LLM, where one is set")] = True,
    detector: DetectorArgument = "",
    turns: Turns = TURNS,
) -> dict[str, Any]:
    from detection_logs.models import Agent
    from instructions.models import Pattern
    from instructions.suggest import Run
    from qa.rates.slices import BadSlice, Slice

    try:
        chosen = Slice.named(agent).agent
    except BadSlice as error:
        raise JobError(str(error)) from error
    agents = [chosen] if chosen else list(Agent.objects.all())
    run = Run(progress, llm, detector, turns)
    run.suggest(agents)
    found = Pattern.objects.filter(agent__in=agents, state=Pattern.State.OPEN)
    return {"open_patterns": found.count(), "left_out": sorted(run.left_out)}


@job("replay", "Replay a rewrite", needs=DECIDE, listed=False, long=True)
def replay(
    progress: Progress, rewrite: int, detector: DetectorArgument = "", turns: Turns = TURNS
) -> dict[str, str]:
    from instructions import proposals
    from instructions.models import Rewrite

    found = Rewrite.objects.filter(pk=rewrite).first()
    if not found or not found.old_text:
        raise JobError("The rewrite has been replaced, or has no prompt to replay.")
    proposals.replay(found, progress, detector, turns)
    return {"effect": found.effect}


@job("gate", "Replay a new prompt", needs=DECIDE, listed=False, long=True)
def gate(progress: Progress, run: int) -> dict[str, str]:
    from instructions.gate.runs import perform
    from instructions.models import GateRun

    if not (found := GateRun.objects.filter(pk=run).first()):
        raise JobError("The run has been deleted.")
    return {"verdict": perform(found, progress).verdict}
