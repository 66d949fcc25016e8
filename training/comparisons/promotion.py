"""Makes a proven challenger an agent's default detector, and takes that back."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError
from detection_logs.models import Agent, DailyCount, Detector, VerdictCount
from detection_logs.recount import set_default_detector
from grounding.loading import family_of
from qa.rates.slices import Slice
from training.comparisons.stats import Decision
from training.comparisons.status import Status, status_of
from training.models import Comparison, Promotion

BUILT_IN = ("facts", "local")
OPEN_FOR = timedelta(days=14)
"""After this a comparison is no longer proposed, and no longer holds up the next training."""
MAX_OPEN = 3


def incumbent_of(agent: Agent) -> Detector:
    """The agent's default, or else the detector that checked most turns on the latest day."""
    if default := agent.defaults.filter(since__lte=timezone.now()).last():
        return default.detector
    counts = DailyCount.objects.filter(Slice(agent).q(), count__gt=0).exclude(detector_id=0)
    busiest = counts.values_list("detector_id", "day").annotate(turns=Sum("count"))
    if not (found := busiest.order_by("-day", "-turns", "detector_id").first()):
        raise JobError(f"No detector is live for {agent}.")
    return Detector.objects.get(pk=found[0])


def rival_of(challenger: Detector, chosen: Agent | None) -> Detector:
    """The one incumbent of the agents whose turns the challenger has judged."""
    if chosen:
        return incumbent_of(chosen)
    judged = VerdictCount.objects.filter(detector_id=challenger.pk, count__gt=0)
    incumbents = set()
    for agent in Agent.objects.filter(pk__in=judged.values("agent_id")):
        with suppress(JobError):
            incumbents.add(incumbent_of(agent))
    if not incumbents:
        raise JobError(
            f"{challenger} has no verdicts for an agent with a live detector. "
            "Run it in shadow first."
        )
    rivals = incumbents - {challenger} or incumbents
    if len(rivals) > 1:
        raise JobError(
            f"The agents that {challenger} judged have different live detectors: "
            f"{', '.join(sorted(map(str, rivals)))}. Name an agent, or one to test against."
        )
    return rivals.pop()


def latest_comparison(challenger: Detector, agent: Agent) -> Comparison:
    incumbent = incumbent_of(agent)
    if incumbent == challenger:
        raise JobError(f"{challenger} is already the detector of {agent}.")
    found = Comparison.objects.filter(
        Q(agent=agent) | Q(agent=None), challenger=challenger, incumbent=incumbent
    )
    if not (comparison := found.last()):
        raise JobError(
            f"{challenger} has not been compared with {incumbent}, the detector of {agent}. "
            "Compare them first, on the Training page or with `misspoke compare`."
        )
    return comparison


def waiting_on(comparison: Comparison) -> list[Agent]:
    """The agents whose promotion of its challenger this comparison decides."""
    agents = []
    for agent in [comparison.agent] if comparison.agent else Agent.objects.all():
        with suppress(JobError):
            agents += [agent] * (latest_comparison(comparison.challenger, agent) == comparison)
    return agents


def undecided(agent: Agent) -> Iterator[Status]:
    """The recent comparisons that could yet change the agent's detector, the latest first."""
    recent = Comparison.objects.filter(
        Q(agent=agent) | Q(agent=None), created_at__gt=timezone.now() - OPEN_FOR
    )
    for comparison in recent.exclude(promotions__agent=agent).order_by("-pk")[:MAX_OPEN]:
        if agent in waiting_on(comparison):
            status = status_of(comparison)
            if status.outcome.decision in (Decision.PROMOTE, Decision.REVIEW):
                yield status


def proposals() -> list[tuple[Comparison, Agent]]:
    """The challengers that have proved themselves, and wait for a lead."""
    return [
        (status.comparison, agent)
        for agent in Agent.objects.order_by("name")
        for status in undecided(agent)
        if status.outcome.decision == Decision.PROMOTE
    ]


@transaction.atomic
def promote(challenger: Detector, agent: Agent, by: object) -> Promotion:
    agent = Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    comparison = latest_comparison(challenger, agent)
    status = status_of(comparison)
    if status.outcome.decision != Decision.PROMOTE:
        raise JobError(f"{challenger} stays a challenger. {status.advice}")
    promotion = Promotion.objects.create(
        agent=agent, comparison=comparison, judged_by_before=agent.judged_by, by=str(by)
    )
    _switch(agent, challenger, _how_to_run(challenger) or agent.judged_by)
    audit.record(by, "promoted", agent, f"{comparison}, on comparison {comparison.pk}")
    return promotion


@transaction.atomic
def roll_back(agent: Agent, by: object) -> Promotion:
    agent = Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    promotion = agent.promotions.filter(rolled_back_at=None).last()
    if not promotion or promotion.comparison.challenger != incumbent_of(agent):
        raise JobError(f"The detector of {agent} did not come from a promotion.")
    promotion.rolled_back_at = timezone.now()
    promotion.save()
    comparison = promotion.comparison
    _switch(agent, comparison.incumbent, promotion.judged_by_before)
    audit.record(
        by, "rolled back", agent, f"from {comparison.challenger} to {comparison.incumbent}"
    )
    return promotion


def _switch(agent: Agent, detector: Detector, judged_by: str) -> None:
    agent.judged_by = judged_by
    agent.save(update_fields=["judged_by"])
    set_default_detector(agent, detector, timezone.now())


def _how_to_run(detector: Detector) -> str:
    """Empty if Misspoke cannot run it. Of an `llm` judge, only `align` keeps the wording."""
    if run := detector.runs.last():
        return str(run.folder)
    family = family_of(detector.name)
    return family if family in BUILT_IN else ""
