"""Plays turns under the old and the new prompt, and repeats those that could change the result."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from instructions.replays.answers import Answer
from instructions.replays.changes import Change
from instructions.replays.moments import Moment

FALSE_ALARMS = 0.05
"""The most that the chance of finding harm in an unchanged prompt can be, over all measures."""
ODDS_OF_A_CURE = 100
MIN_PAIRS = 12
"""With fewer, a small pattern could come back and not show."""
MAX_ROUNDS, MAX_CLEAN_ROUNDS = 12, 4
"""One known mistake can fail a prompt alone. One clean turn, which may be misjudged, cannot."""
MAX_REPEATED = 24
BATCH = 4

Answers = tuple[Answer, Answer]
Round = Callable[[Sequence[Moment], int], list[Answers | str]]
"""Gives both answers to each turn in one round, or else why there are none."""


class Pair(NamedTuple):
    moment: Moment
    old: Answer
    new: Answer


@dataclass(frozen=True, eq=False)
class Measure:
    """One fault that an answer may have, on some turns."""

    moments: Sequence[Moment]
    fault: str = "wrong"

    def outcome(self, pair: Pair) -> tuple[bool, bool]:
        return getattr(pair.old, self.fault), getattr(pair.new, self.fault)


@dataclass
class Trial:
    measures: Sequence[Measure]
    rounds: list[dict[Moment, Pair | None]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """Pairs, by the reason."""

    def run(self, replay: Round, progress: Callable[[int, int, str], None]) -> None:
        """If it is cut short by an error, what was played can still be read."""
        while due := list(dict.fromkeys(x for each in self.measures for x in self._due(each))):
            number, played = len(self.rounds), dict[Moment, Pair | None]()
            self.rounds.append(played)
            for start in range(0, len(due), BATCH):
                progress(start, len(due), f"Repeat {number}" if number else "First pass")
                batch = due[start : start + BATCH]
                for moment, answers in zip(batch, replay(batch, number), strict=True):
                    played[moment] = None if isinstance(answers, str) else Pair(moment, *answers)
                    self.left_out.update([answers] if isinstance(answers, str) else [])

    def change(self, measure: Measure) -> Change:
        outcomes: dict[bool, list[tuple[bool, bool]]] = {True: [], False: []}
        for played in self.rounds:
            pairs = filter(None, map(played.get, measure.moments))
            outcomes[all(x in played for x in measure.moments)] += map(measure.outcome, pairs)
        return Change.of(outcomes[True], again=outcomes[False])

    def rose(self, measure: Measure) -> bool:
        return self.change(measure).odds_of_rise >= len(self.measures) / FALSE_ALARMS

    def fell(self, measure: Measure) -> bool:
        return self.change(measure).odds_of_fall >= ODDS_OF_A_CURE

    def leans_worse(self, measure: Measure) -> bool:
        change = self.change(measure)
        return change.worse > change.better and change.odds_of_rise > 0.5

    def answered(self, measure: Measure) -> bool:
        """Whether most of its turns were answered and judged under both prompts."""
        return 2 * sum(bool(self.pairs(x)) for x in measure.moments) > len(measure.moments)

    def pairs(self, moment: Moment) -> list[Pair]:
        return [pair for played in self.rounds if (pair := played.get(moment))]

    def _due(self, measure: Measure) -> Sequence[Moment]:
        if not self.rounds:
            return measure.moments
        is_known = any(moment.mistake for moment in measure.moments)
        spent = len(self.rounds) >= (MAX_ROUNDS if is_known else MAX_CLEAN_ROUNDS)
        if spent or self.rose(measure) or self.fell(measure) or not self.answered(measure):
            return []
        change = self.change(measure)
        if change.pairs < MIN_PAIRS:
            return measure.moments
        if not (self.leans_worse(measure) or (is_known and change.odds_of_fall > 1)):
            return []
        if len(measure.moments) <= MIN_PAIRS:
            return measure.moments
        differed = (x for x in measure.moments if any(self._differences(measure, x)))
        return list(differed)[:MAX_REPEATED]

    def _differences(self, measure: Measure, moment: Moment) -> list[bool]:
        return [old != new for old, new in map(measure.outcome, self.pairs(moment))]
