"""Opens the models for a replay, and keeps the answers that it gave."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.detect import open_detector
from detection_logs.detectors.llm import job_client
from detection_logs.models import Agent, Turn
from grounding.llm import Budget, NotConfigured
from instructions.erasure import hold
from instructions.models import Replay
from instructions.replays.answers import Judge
from instructions.replays.replayer import Replayer
from instructions.replays.suite import Suite
from instructions.replays.trial import Pair


def replayer_for(
    agent: Agent,
    prompts: tuple[str, str],
    suite: Suite,
    progress: Progress,
    *,
    model: str = "",
    detector: str = "",
    budget: Budget | None = None,
) -> Replayer:
    try:
        budget = budget or Budget.from_environment()
        player = job_client(model=model or agent.llm_model, budget=budget)
    except NotConfigured as error:
        raise JobError(str(error)) from error
    judge = Judge(open_detector(detector or agent.judged_by or "llm", budget=budget), prompts)
    return Replayer(player, judge, budget, suite, progress)


def store_pairs(pairs: Sequence[Pair], **owner: Any) -> None:
    """Within a transaction. `owner` names the rewrite or the run."""
    turns = Turn.objects.filter(pk__in=[pair.moment.turn_id for pair in pairs])
    calls = dict(turns.values_list("pk", "call"))
    kept = hold(calls.values())
    Replay.objects.filter(**owner).delete()
    Replay.objects.bulk_create(
        Replay(
            turn_id=moment.turn_id,
            failure=bool(moment.mistake),
            old=asdict(old),
            new=asdict(new),
            **owner,
        )
        for moment, old, new in pairs
        if calls.get(moment.turn_id) in kept
    )
