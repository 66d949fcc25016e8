"""Keeps patterns from run to run, and merges and dismisses them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, timedelta
from functools import cached_property

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError
from detection_logs.models import Agent, DailyCount, Turn
from grounding.models.embeddings import Embedder, ModelUnavailable, load_embedder
from instructions.erasure import hold
from instructions.groups.mistakes import MIN_CALLS, Mistake
from instructions.groups.titles import title_of
from instructions.mistakes import (
    BATCH,
    CONFIRMED,
    UNREVIEWED,
    mistakes_of,
    mistakes_of_agent,
    turns_of,
)
from instructions.models import Member, Pattern, Rewrite
from qa.final_labels.who_heard import PLAYED
from qa.rates.evidence import Basis, Evidence
from qa.rates.slices import Slice
from qa.stats.rates import frequency

RECENT = timedelta(days=30)
SETTLED = (Pattern.State.ACCEPTED, Pattern.State.DISMISSED)


def lock(agent_id: int) -> None:
    """Changes to one agent's patterns take turns. Ingest, which only refers to it, goes on."""
    Agent.objects.select_for_update(no_key=True).get(pk=agent_id)


@dataclass
class Grouper:
    left_out: set[str] = field(default_factory=set)
    """What could not be done, and why."""

    def regroup(self, agent: Agent) -> None:
        from instructions.groups import clusters  # It takes seconds to import.

        began, mistakes = timezone.now(), mistakes_of_agent(agent)
        embedder = self.embedder if len(mistakes) >= MIN_CALLS else None
        store_groups(agent, clusters.group(mistakes, embedder))
        Pattern.objects.filter(agent=agent).update(grouped_at=began)
        describe(agent)

    @cached_property
    def embedder(self) -> Embedder | None:
        try:
            return load_embedder()
        except ModelUnavailable as error:
            self.left_out.add(f"Only shared words were compared, not meanings. {error}")
            return None


@transaction.atomic
def store_groups(agent: Agent, groups: Sequence[Sequence[Mistake]]) -> None:
    """A group continues the pattern that most of its known turns are in.

    Several groups may continue one pattern, which is how a merge lasts.
    """
    lock(agent.pk)
    members = Member.objects.filter(pattern__agent=agent)
    cleared = Turn.objects.filter(membership__pattern__agent=agent).exclude(CONFIRMED | UNREVIEWED)
    # Erasure finds an explanation through its pattern's members.
    explained = Pattern.objects.filter(members__turn__in=cleared)
    explained.update(explanation="", explained_count=0)
    members.filter(turn__in=cleared).delete()
    known = dict(members.values_list("turn", "pattern"))
    patterns = Pattern.objects.filter(agent=agent)
    decided = Q(state__in=SETTLED) | Q(rewrites__decided_at__isnull=False)
    decided |= Q(rewrites__origin=Rewrite.Origin.PERSON)
    kept = set(patterns.filter(decided).values_list("pk", flat=True))
    sizes, moves = Counter(known.values()), []
    for group in groups:
        votes = Counter(known[m.turn_id] for m in group if m.turn_id in known)
        heirs = [pk for pk, count in votes.most_common() if count > 1 or sizes[pk] == 1]
        pattern_id = heirs[0] if heirs else Pattern.objects.create(agent=agent).pk
        moves += [
            Member(turn_id=m.turn_id, pattern_id=pattern_id)
            for m in group
            if (now := known.get(m.turn_id)) != pattern_id and now not in kept
        ]
    left = {known[move.turn_id] for move in moves if move.turn_id in known}
    patterns.filter(pk__in=left).update(explanation="", explained_count=0)
    Member.objects.bulk_create(
        moves, BATCH, update_conflicts=True, update_fields=["pattern"], unique_fields=["turn"]
    )
    undecided = patterns.filter(state=Pattern.State.OPEN).exclude(pk__in=kept)
    undecided.alias(size=Count("members")).filter(size__lt=MIN_CALLS).delete()


def last_day(agent_id: int) -> date | None:
    """Periods end at the agent's latest call, so that imported history reads well too."""
    counts = DailyCount.objects.filter(agent_id=agent_id, count__gt=0)
    return counts.aggregate(last=Max("day"))["last"]


def first_recent_day(agent_id: int) -> date:
    return (last_day(agent_id) or date.max) - RECENT + timedelta(days=1)


def heard_since(day: date) -> Q:
    return Q(day__gte=day) & PLAYED


def describe(agent: Agent) -> None:
    """Bring each pattern's title, counts and frequency up to date."""
    since = first_recent_day(agent.pk)
    everything = Evidence.of(Slice(agent=agent, since=since))
    evidence = everything.widest
    counted = Q(day__gte=since) & (Q() if evidence is everything.all_turns else Q(state__gt=0))
    reviewed = Member.objects.filter(pattern__agent=agent, turn__final_label__hallucination=True)
    pattern_of = dict(reviewed.values_list("turn", "pattern"))
    for pattern in Pattern.objects.filter(agent=agent).exclude(state=Pattern.State.MERGED):
        fields = turns_of(pattern).aggregate(
            confirmed=Count("pk", filter=CONFIRMED),
            unreviewed=Count("pk", filter=UNREVIEWED),
            heard=Count("pk", filter=heard_since(since)),
            known=Count("pk", filter=counted & CONFIRMED),
        )
        fields["frequency"] = _frequency(evidence, pattern_of, pattern.pk, fields.pop("known"))
        Pattern.objects.filter(pk=pattern.pk).update(**fields)
        # A title stays as it is, so that people can refer to it.
        if not pattern.quoted_call_id and (mistakes := mistakes_of(pattern)):
            _store_title(pattern, *title_of(mistakes))


def _frequency(
    evidence: Evidence, pattern_of: dict[int, int], pk: int, known: int
) -> dict[str, float] | None:
    """The sample may hold fewer of its turns than the `known` that reviewers have confirmed."""
    if evidence.basis == Basis.NONE:
        return None
    event = evidence.mask(lambda row: pattern_of.get(row.turn_id) == pk)
    rate = frequency(evidence.sample, evidence.population, event)
    if rate.estimate is None:
        return None
    least = min(1, known / max(1, sum(row.turns for row in evidence.counted if row.state)))
    return {name: max(share, least) for name, share in asdict(rate).items()}


@transaction.atomic
def _store_title(pattern: Pattern, title: str, call_id: int) -> None:
    if hold([call_id]):
        Pattern.objects.filter(pk=pattern.pk).update(title=title, quoted_call=call_id)


def merge(patterns: Sequence[Pattern], by: object) -> Pattern:
    """Into the one with an accepted rewrite, or else the largest."""
    patterns = [pattern for pattern in patterns if pattern.state != Pattern.State.MERGED]
    if len(patterns) < 2 or len({pattern.agent_id for pattern in patterns}) > 1:
        raise JobError("To merge, choose two or more patterns of one agent.")
    target = max(patterns, key=lambda each: (each.state == Pattern.State.ACCEPTED, each.count))
    others = [pattern.pk for pattern in patterns if pattern != target]
    with transaction.atomic():
        lock(target.agent_id)
        Member.objects.filter(pattern__in=others).update(pattern=target)
        _gather_rewrites(target, others)
        Pattern.objects.filter(Q(pk__in=others) | Q(merged_into__in=others)).update(
            state=Pattern.State.MERGED,
            merged_into=target,
            confirmed=0,
            unreviewed=0,
            heard=0,
            explanation="",
        )
        audit.record(by, "merged", target, f"From patterns {', '.join(map(str, others))}")
    describe(target.agent)
    return target


def _gather_rewrites(target: Pattern, others: list[int]) -> None:
    """All that people wrote or accepted moves. Their latest edit is the one that is proposed."""
    rewrites = Rewrite.objects.filter(pattern__in=[target.pk, *others])
    edits = rewrites.filter(origin=Rewrite.Origin.PERSON)
    undecided = edits if target.state == Pattern.State.OPEN else edits.filter(pattern=target)
    if latest := undecided.filter(state=Rewrite.State.PROPOSED).first():
        set_aside(rewrites.exclude(pk=latest.pk))
    else:
        set_aside(rewrites.exclude(pattern=target))
    (edits | rewrites.filter(state=Rewrite.State.ACCEPTED)).update(pattern=target)


def set_aside(rewrites: QuerySet[Rewrite]) -> None:
    """Of those that are undecided, a draft is deleted and a person's edit is kept."""
    undecided = rewrites.filter(state=Rewrite.State.PROPOSED)
    undecided.filter(origin=Rewrite.Origin.PERSON).update(state=Rewrite.State.SET_ASIDE)
    undecided.delete()


@transaction.atomic
def dismiss(patterns: Iterable[Pattern], by: object) -> None:
    """It goes on collecting its turns, so that they do not come back as a new pattern."""
    for pattern in patterns:
        rows = Pattern.objects.filter(pk=pattern.pk).exclude(state=Pattern.State.MERGED)
        if rows.update(state=Pattern.State.DISMISSED):
            audit.record(by, "dismissed", pattern)


@transaction.atomic
def restore(pattern: Pattern, by: object) -> None:
    rows = Pattern.objects.filter(pk=pattern.pk, state=Pattern.State.DISMISSED)
    accepted = pattern.rewrite and pattern.rewrite.state == Rewrite.State.ACCEPTED
    if rows.update(state=Pattern.State.ACCEPTED if accepted else Pattern.State.OPEN):
        audit.record(by, "restored", pattern)
