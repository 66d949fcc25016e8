"""Starts a run of the gate, and does it."""

from collections import defaultdict
from collections.abc import Callable

from django.db import transaction
from django.db.models import Max

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from detection_logs.models import Agent, Prompt, Turn
from grounding.limits import MAX_ID_LENGTH, MAX_TEXT_BYTES
from instructions.mistakes import CONFIRMED, read_mistakes
from instructions.models import GateRun, Pattern
from instructions.patterns import Grouper
from instructions.recordings import Recordings
from instructions.replays.report import Report
from instructions.replays.suite import Suite
from instructions.stored_replays import replayer_for, store_pairs
from instructions.versions import as_stored, head_prompt, live_prompt

CLEAN_TURNS = 40
MAX_MISTAKES = 5_000
RUNS_KEPT = 100
"""For each agent."""


def create(
    agent: Agent, text: str, by: object, *, against: str = "", model: str = "", detector: str = ""
) -> GateRun:
    if not text.strip():
        raise JobError("The new prompt is empty.")
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise JobError(f"A prompt has at most {MAX_TEXT_BYTES:,} bytes.")
    if len(model) > MAX_ID_LENGTH:
        raise JobError(f"A model's name has at most {MAX_ID_LENGTH} characters.")
    base = _base(agent, against)
    text = as_stored(text, like=base.text)
    run = GateRun.objects.create(
        agent=agent,
        base=base,
        # An editor's last line break is no change, and equal prompts share their answers.
        text=base.text if text.strip() == base.text.strip() else text,
        model=model,
        detector=detector,
        started_by=str(by),
    )
    old = GateRun.objects.filter(agent=agent).values_list("pk", flat=True)[RUNS_KEPT:]
    GateRun.objects.filter(pk__in=list(old)).delete()
    audit.record(by, "replayed a prompt for", agent, str(run))
    return run


def _base(agent: Agent, version: str) -> Prompt:
    base = agent.prompts.filter(version=version).first() if version else live_prompt(agent.pk)
    if version and not base:
        raise JobError(f"{agent} has no prompt with the version {version!r}.")
    if not base or not base.text:
        raise JobError(
            f"The text of the prompt that {agent} uses is unknown, so there is nothing to compare "
            "with. Send it with the calls as `prompt`, or add it under Prompts."
        )
    return base


def perform(run: GateRun, progress: Progress, announce: Callable[[str], object] = str) -> Report:
    """`announce` is told the expected cost before anything is spent."""
    try:
        suite, notes = _suite(run.agent, progress)
        prompts, models = (run.base.text, run.text), {"model": run.model, "detector": run.detector}
        replayer = replayer_for(run.agent, prompts, suite, progress, **models, budget=None)
    except JobError as error:
        _save(run, report := Report(reason=str(error)))
        return report
    head = head_prompt(run.agent_id)
    if head and run.base == live_prompt(run.agent_id) and head.text not in prompts:
        notes.append(f"{head} was accepted and has no calls yet, so this compares with {run.base}.")
    replayer.report.notes += notes
    _save(run, replayer.report, ended=False)
    announce(replayer.report.expected_cost)
    report = replayer.run()
    with transaction.atomic():
        if _save(run, report):
            store_pairs(replayer.telling_pairs(), run=run)
    return report


def _save(run: GateRun, report: Report, *, ended: bool = True) -> bool:
    run.verdict, run.report = report.verdict if ended else "", report.model_dump(mode="json")
    return bool(GateRun.objects.filter(pk=run.pk).update(verdict=run.verdict, report=run.report))


def _suite(agent: Agent, progress: Progress) -> tuple[Suite, list[str]]:
    """With notes on what it lacks."""
    confirmed = Turn.objects.filter(CONFIRMED, agent=agent, call__erased_at=None)
    patterns, grouper = Pattern.objects.filter(agent=agent), Grouper()
    grouped_at = patterns.aggregate(at=Max("grouped_at"))["at"]
    if not grouped_at or confirmed.filter(final_label__updated_at__gt=grouped_at).exists():
        progress(0, None, "Grouping the hallucinations")
        grouper.regroup(agent)
    newest = confirmed.order_by("-day", "-pk").values_list("pk", "membership__pattern")
    pattern_of, recordings = dict(newest[:MAX_MISTAKES]), Recordings(agent.pk)
    groups, moments = defaultdict(list), recordings.of_mistakes(read_mistakes(list(pattern_of)))
    for moment in moments:
        groups[pattern_of[moment.turn_id] or 0].append(moment)
    notes = sorted(grouper.left_out)
    if missing := confirmed.count() - len(moments):
        notes.append(
            f"Confirmed hallucinations that are in no transcript, or older than the newest "
            f"{MAX_MISTAKES:,}, and were left out: {missing:,}."
        )
    fixed = patterns.filter(state=Pattern.State.ACCEPTED).values_list("pk", flat=True)
    ordered = {key: groups[key] for key in sorted(groups, key=lambda x: (not x, -len(groups[x])))}
    return Suite(ordered, recordings.clean(CLEAN_TURNS), frozenset(fixed)), notes
