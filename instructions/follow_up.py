"""Whether an accepted rewrite made its pattern go away, and the reviews that would tell."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from django.db.models import Count, Min, Q, QuerySet, Sum
from django.utils import timezone

from backoffice import audit
from detection_logs.models import FLAGGED, DailyCount, Prompt, Source, Turn
from instructions.mistakes import CONFIRMED, turns_of
from instructions.models import Pattern, Rewrite
from instructions.patterns import RECENT, last_day
from instructions.periods import Period, Stratum
from qa.models import Task

LATELY = timedelta(days=14)
MIN_TO_REOPEN = 3
BACK = 0.5
"""The share of its old rate at which a pattern is back."""
MAX_REVIEWS = 500
IS_FLAGGED = Q(state__in=FLAGGED)


@dataclass(frozen=True)
class FollowUp:
    pattern: Pattern
    since: date
    mended: Q
    """Finds the turns, and the daily counts, under a prompt that has the edit."""

    @cached_property
    def is_caught(self) -> bool:
        """Whether the detector flags most of the pattern. If not, its silence says nothing."""
        members = turns_of(self.pattern)
        return 2 * members.filter(IS_FLAGGED).count() > members.count()

    @cached_property
    def before(self) -> Period:
        return self._period(~self.mended & Q(day__range=(self.since - RECENT, self.since)))

    @cached_property
    def after(self) -> Period:
        return self._period(self.mended)

    @cached_property
    def lately(self) -> Period:
        return self._period(self._is_recent)

    @property
    def is_back(self) -> bool:
        return self._is_frequent(self.lately.confirmed)

    @property
    def may_be_back(self) -> bool:
        return self._is_frequent(self.lately.found)

    @property
    def has_fallen(self) -> bool:
        return self.after.rate.high < self.before.rate.low

    @cached_property
    def wanted(self) -> list[tuple[Q, int]]:
        """The kinds of turn whose review could settle it, and how many of each."""
        if self.is_back:
            return []
        if self.may_be_back:
            alike = self._is_recent & Q(membership__pattern=self.pattern)
            return [(alike, min(MAX_REVIEWS, self.lately.flagged.alike))]
        flagged, others = self.after.reviews_to_fall_below(self.before.rate.low, MAX_REVIEWS)
        return [(self.mended & IS_FLAGGED, flagged), (self.mended & ~IS_FLAGGED, others)]

    @property
    def reviews_wanted(self) -> int:
        return sum(count for _, count in self.wanted)

    @cached_property
    def reviews_waiting(self) -> int:
        return sum(min(count, self.waiting(kind)) for kind, count in self.wanted if count)

    def unlabelled(self, kind: Q) -> QuerySet[Turn]:
        return self._turns(kind).filter(final_label=None, call__erased_at=None)

    def waiting(self, kind: Q) -> int:
        return self.unlabelled(kind).filter(task__isnull=False).count()

    @cached_property
    def _is_recent(self) -> Q:
        start = (last_day(self.pattern.agent_id) or self.since) - LATELY
        # Under any version: a later one may have dropped the edit.
        return Q(day__gt=start) & (self.mended | Q(day__gt=self.since + LATELY))

    def _is_frequent(self, count: int) -> bool:
        old_share = self.before.rate.estimate or 0
        return count >= max(MIN_TO_REOPEN, BACK * old_share * self.lately.turns)

    def _turns(self, where: Q) -> QuerySet[Turn]:
        return Turn.objects.filter(where, agent=self.pattern.agent_id, day__isnull=False)

    def _period(self, where: Q) -> Period:
        where &= Q(state__gt=0) if self.is_caught else Q()
        counts = DailyCount.objects.filter(where, agent_id=self.pattern.agent_id)
        sizes = counts.aggregate(
            all=Sum("count", default=0), flagged=Sum("count", filter=IS_FLAGGED, default=0)
        )
        suspects = 0 if self.is_caught else sizes["all"] - sizes["flagged"]
        return Period(
            sizes["all"],
            self._stratum(where & IS_FLAGGED, sizes["flagged"]),
            self._stratum(where & ~IS_FLAGGED, suspects),
        )

    def _stratum(self, where: Q, suspects: int) -> Stratum:
        pattern, blind = self.pattern, Q(final_label__first_look__isnull=False)
        own = Q(membership__pattern=pattern)
        new = Q(membership=None, final_label__updated_at__gt=pattern.grouped_at or pattern.found_at)
        answered = self._turns(where).filter(final_label__hallucination__isnull=False)
        counts = answered.aggregate(
            all=Count("pk"),
            confirmed=Count("pk", filter=CONFIRMED & own),
            ungrouped=Count("pk", filter=CONFIRMED & new),
            sampled=Count("pk", filter=blind),
            hits=Count("pk", filter=blind & CONFIRMED & (own | new)),
        )
        alike = turns_of(pattern).filter(where).count() - counts["confirmed"]
        return Stratum(alike=alike, unreviewed=max(0, suspects - counts.pop("all")), **counts)


def follow_up(rewrite: Rewrite) -> FollowUp | None:
    """None until calls arrive under the new version, or under any other that has the edit."""
    pattern, words = rewrite.pattern, rewrite.words.strip()
    has_edit = Q(pk=rewrite.result_id) | Q(text=rewrite.new_text)
    if words and words not in rewrite.old_text:
        has_edit |= Q(text__contains=words)
    mended = Q(prompt_id__in=Prompt.objects.filter(has_edit, agent=pattern.agent_id).values("pk"))
    days = DailyCount.objects.filter(mended, agent_id=pattern.agent_id, count__gt=0)
    since = days.aggregate(first=Min("day"))["first"]
    return FollowUp(pattern, since, mended) if since else None


def _of_pattern(pattern: Pattern) -> FollowUp | None:
    accepted = pattern.rewrites.filter(state=Rewrite.State.ACCEPTED).first()
    return follow_up(accepted) if accepted else None


def ask_for_reviews(pattern: Pattern, by: object) -> int:
    """Queue blind looks at turns drawn at random. Like a comparison's, they change no live rate."""
    followed, turn_ids = _of_pattern(pattern), list[int]()
    if not followed:
        return 0
    for kind, count in followed.wanted:
        free = followed.unlabelled(kind).filter(task=None).order_by("?")
        turn_ids += free.values_list("pk", flat=True)[: max(0, count - followed.waiting(kind))]
    looks = [Task(turn_id=pk, agent=pattern.agent, source=Source.COMPARISON) for pk in turn_ids]
    Task.objects.bulk_create(looks, ignore_conflicts=True)
    audit.record(by, "asked for reviews of", pattern, f"{len(looks)} turns")
    return len(looks)


def reopen_if_back(pattern: Pattern) -> None:
    if (followed := _of_pattern(pattern)) and followed.may_be_back:
        pattern.state, pattern.reopened_at = Pattern.State.OPEN, timezone.now()
        pattern.save(update_fields=["state", "reopened_at"])
        audit.record(audit.SCHEDULE, "reopened", pattern)
