"""What is known of a pattern's share of some turns, when most of them are unreviewed."""

from dataclasses import dataclass, replace
from typing import Self

from qa.stats.intervals import Rate, exact_share


@dataclass(frozen=True)
class Stratum:
    """The flagged turns of a period, or the others."""

    confirmed: int = 0
    """Those that reviewers confirmed, and that are in the pattern."""
    alike: int = 0
    """Those that are in the pattern on a flag alone."""
    ungrouped: int = 0
    """Those that reviewers confirmed after the last grouping."""
    unreviewed: int = 0
    """All that may hold the mistake and have no answer, the alike ones included."""
    sampled: int = 0
    """Those that were drawn at random and reviewed blind."""
    hits: int = 0
    """Those of the sampled that are in the pattern, or ungrouped."""

    @property
    def least(self) -> float:
        share = exact_share(max(0, self.hits - self.ungrouped), self.sampled - self.hits).low
        return self.confirmed + max(self.alike, share * self.unreviewed)

    @property
    def most(self) -> float:
        """With no sample, every unreviewed turn may be the mistake."""
        share = exact_share(self.hits, self.sampled - self.hits).high
        return self.confirmed + self.ungrouped + max(self.alike, share * self.unreviewed)

    def cleared(self, count: int) -> Self:
        """As it would be if so many more were drawn, and found clean."""
        left = self.unreviewed - count
        alike = self.alike * left // max(1, self.unreviewed)
        return replace(self, unreviewed=left, alike=alike, sampled=self.sampled + count)


@dataclass(frozen=True)
class Period:
    turns: int
    flagged: Stratum
    others: Stratum

    @property
    def confirmed(self) -> int:
        return self.flagged.confirmed + self.others.confirmed

    @property
    def found(self) -> int:
        return self.confirmed + self.flagged.alike

    @property
    def ungrouped(self) -> int:
        return self.flagged.ungrouped + self.others.ungrouped

    @property
    def unknown(self) -> int:
        return self.flagged.unreviewed + self.others.unreviewed + self.ungrouped

    @property
    def rate(self) -> Rate:
        """The share that was found, between the least and the most that the truth may be."""
        least = min(self.turns, self.flagged.least + self.others.least)
        most = min(self.turns, self.flagged.most + self.others.most)
        return Rate(
            self.found / self.turns if self.turns else 0.0,
            exact_share(least, self.turns - least).low,
            exact_share(most, self.turns - most).high,
        )

    def reviews_to_fall_below(self, share: float, limit: int) -> tuple[int, int]:
        """How many flagged and other turns must be found clean. Zeros if no number will do."""
        flagged = others = 0
        now = self
        while now.rate.high >= share:
            options = [
                (more, other, self._cleared(more, other))
                for more, other in ((flagged + 1, others), (flagged, others + 1))
                if more <= self.flagged.unreviewed and other <= self.others.unreviewed
            ]
            if not options or flagged + others == limit:
                return 0, 0
            flagged, others, now = min(options, key=lambda option: option[2].rate.high)
        return flagged, others

    def _cleared(self, flagged: int, others: int) -> Self:
        return replace(
            self, flagged=self.flagged.cleared(flagged), others=self.others.cleared(others)
        )
