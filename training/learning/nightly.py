"""Retrain, test on days that the candidate never saw, and gather the proof. It runs each night."""

from datetime import date, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from detection_logs.detectors.detect import detect, judgeable_turns, open_detector
from detection_logs.models import Agent, DailyCount, Label
from grounding.trained.card import LOCAL
from qa.models import FinalLabel
from qa.rates.slices import Slice
from training import runs
from training.comparisons.create import begin
from training.comparisons.promotion import incumbent_of, undecided
from training.comparisons.sample import errs_less
from training.comparisons.stats import Decision, Limits
from training.comparisons.status import status_of
from training.models import Run
from training.trainers.plan import LocalPlan

HELD_OUT = 1 / 3
MAX_DAYS_HELD_OUT = timedelta(days=28)
MAX_SHADOW_TURNS = 20_000
FRESH_DAYS = timedelta(days=2)


def retrain_due(progress: Progress, only: str = "") -> dict[str, str]:
    """What came of it, by agent. One agent's trouble does not hold up the others."""
    outcomes, chosen = {}, Slice.named(only).agent
    for agent in [chosen] if chosen else Agent.objects.order_by("name"):
        try:
            # So that the list of likely misses keeps up with the calls.
            if (run := _runs_of(agent).exclude(detector=None).last()) and run.folder.exists():
                _shadow(run, agent, timezone.localdate() - FRESH_DAYS, progress)
            outcomes[agent.name] = _advance(agent, progress)
        except JobError as error:
            outcomes[agent.name] = str(error)
    return outcomes


def _advance(agent: Agent, progress: Progress) -> str:
    for waiting in undecided(agent):
        if waiting.outcome.decision == Decision.PROMOTE:
            return f"{waiting.comparison.challenger} is proposed."
        if errs_less(waiting.comparison):
            waiting.request_reviews()
            return f"{waiting.comparison}: {waiting.advice}"
    if (new := _new_labels(agent)) < settings.TRAIN_AFTER_LABELS:
        return f"{new:,} of the {settings.TRAIN_AFTER_LABELS:,} new labels that it waits for."
    return train_and_test(agent, audit.SCHEDULE, progress)


def train_and_test(agent: Agent, by: str, progress: Progress) -> str:
    """What came of it."""
    until = _last_day_to_learn_from(agent)
    run = runs.new_reviews_run(LocalPlan(), Slice(agent, until=until), by)
    runs.train(run, progress)
    assert run.detector
    since = _shadow(run, agent, until + timedelta(days=1), progress, with_labelled=True)
    try:
        incumbent = incumbent_of(agent)
    except JobError:
        return (
            f"{run.detector} is trained. There is no live detector to compare it with. To use it, "
            "choose it under “Judged by” on the agent's page."
        )
    comparison = begin(run.detector, incumbent, Slice(agent, since=since), Limits())
    if not errs_less(comparison):
        return f"{comparison}: the sample shows no gain, so no reviews were asked for."
    status = status_of(comparison)
    status.request_reviews()
    return f"{comparison}: {status.advice}"


def _runs_of(agent: Agent) -> QuerySet[Run]:
    return Run.objects.filter(agent=agent, plan__method=LOCAL).order_by("pk")


def _new_labels(agent: Agent) -> int:
    """Counted in turns, since the last night on which it tried."""
    labels = Label.objects.filter(turn__agent=agent, withdrawn=False, call__erased_at=None)
    # A run that was killed has neither a detector nor an error, and does not count as a try.
    if last := _runs_of(agent).exclude(detector=None, error="").last():
        labels = labels.filter(received_at__gt=last.created_at)
    return labels.values("turn").distinct().count()


def _last_day_to_learn_from(agent: Agent) -> date:
    """The latest reviews are kept for the test, since a detector is wanted for what comes next."""
    labelled = FinalLabel.objects.filter(turn__agent=agent, turn__day__isnull=False)
    days = labelled.order_by("turn__day").values_list("turn__day", flat=True)
    if (latest := days.last()) is None:
        raise JobError("There is nothing to learn from. No turn has been reviewed.")
    if days.first() == latest:
        raise JobError("All reviews are of one day's calls. A test needs those of a later day.")
    cut = days[int(days.count() * (1 - HELD_OUT))]
    assert cut
    return min(max(cut, latest - MAX_DAYS_HELD_OUT), latest - timedelta(days=1))


def _shadow(
    run: Run, agent: Agent, since: date, progress: Progress, *, with_labelled: bool = False
) -> date:
    """Judges as many whole days as the limit allows, the latest first. Returns the earliest."""
    counts = DailyCount.objects.filter(Slice(agent, since=since).q(), count__gt=0)
    first, room = since, MAX_SHADOW_TURNS
    for day, turns in counts.values_list("day").annotate(Sum("count")).order_by("-day"):
        first = day if turns <= room or room == MAX_SHADOW_TURNS else first
        room -= turns
    # A detector that is live must not find a turn taken by its own shadow verdict.
    wanted = Q(day__gte=first) if agent.judged_by != str(run.folder) else Q(pk__in=[])
    if with_labelled:
        wanted |= Q(day__gte=since, final_label__isnull=False)
    turns = judgeable_turns().filter(wanted, agent=agent)
    detect(open_detector(str(run.folder)), turns, shadow=True, progress=progress)
    return first
