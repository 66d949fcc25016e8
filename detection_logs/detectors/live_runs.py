"""Runs one of our detectors live where that displaces no other, and in shadow elsewhere."""

from django.db import transaction
from django.db.models import Q, QuerySet

from backoffice.jobs.kinds import Progress
from detection_logs.detectors.detect import DetectResult, batches, detect, has_verdict
from detection_logs.models import Agent, DailyCount, Detector, Turn
from detection_logs.write_path.draft import lock_drafts
from detection_logs.write_path.names import Names
from detection_logs.write_path.save import save
from detection_logs.write_path.turn_states import Counts, derive
from grounding.detector import Detector as Judge
from grounding.loading import family_of, is_ours

NOWHERE = Q(pk__in=[])


def judge_live_or_in_shadow(
    judge: Judge, turns: QuerySet[Turn], progress: Progress, chosen_for: Agent | None = None
) -> DetectResult:
    """`chosen_for` is the agent whose setting names this detector, and whose turns these are."""
    result = DetectResult(judge.name)
    for agent in [chosen_for] if chosen_for else Agent.objects.all():
        own = turns.filter(agent=agent)
        may_be_live = _may_be_live(judge.name, agent, is_chosen=bool(chosen_for))
        live, others = own.filter(may_be_live), own.exclude(may_be_live)
        for batch in batches(live.filter(has_verdict(judge.name, shadow=True))):
            _make_live(Detector.objects.get(name=judge.name), batch)
            result.made_live += len(batch)
            progress(result.made_live, None, "Making shadow verdicts live")
        result.beside += [agent.name] if others.exists() else []
        for part, shadow in ((live, False), (others, True)):
            if not result.stopped:
                detect(judge, part, shadow=shadow, progress=progress, result=result)
    return result


def _may_be_live(name: str, agent: Agent, *, is_chosen: bool) -> Q:
    """Where the agent's default says so, or else if the agent has never had another detector.

    A turn with no verdict is no sign of that: the team's may be late, or log only its hits.
    """
    counts = DailyCount.objects.filter(agent_id=agent.pk, count__gt=0)
    ever_live = Detector.objects.filter(pk__in=counts.values("detector_id"))
    has_rival = agent.logs_only_hits_id or any(
        not is_ours(each.name) or not (is_chosen or family_of(each.name) == family_of(name))
        for each in ever_live
    )
    where = NOWHERE if has_rival else Q(detector=None) | Q(detector__name=name)
    for default in agent.defaults.select_related("detector"):
        since = Q(call__started_at__gte=default.since)
        where = where | since if default.detector.name == name else where & ~since
    return where


@transaction.atomic
def _make_live(detector: Detector, turns: list[Turn]) -> None:
    """A live run need not pay for these verdicts again."""
    drafts = list(lock_drafts({turn.call.key for turn in turns}, None).values())
    before, names, wanted = Counts.of(drafts), Names([]), {turn.pk for turn in turns}
    for draft in drafts:
        for verdict in draft.verdicts.values():
            if verdict.detector_id == detector.pk and verdict.turn_id in wanted:
                draft.set(verdict, shadow=False)
        derive(draft, names)
    save(drafts, before)
