"""What a replay found, pattern by pattern, and what that comes to."""

from enum import StrEnum

from pydantic import BaseModel

from instructions.replays.changes import Change
from instructions.replays.trial import Measure, Trial

MOSTLY_GONE = 0.1
MIN_CLEAN = 10
TOLERATED_RISE = 0.1
CLEAN_MEASURES = {"new_errors": "wrong", "refusals": "refuses", "hedging": "hedges"}
FAILURES = "failures"
"""The measure of all the known mistakes together."""


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    NONE = "no verdict"


class Effect(StrEnum):
    HELPS = "helps"
    HARMS = "harms"
    UNCLEAR = "not enough evidence"


class Result(StrEnum):
    RETURNED = "returned"
    WORSE = "worse"
    NEW = "new"
    FIXED = "fixed"
    BETTER = "better"
    STILL_THERE = "still there"
    ABSENT = "absent"
    UNCHANGED = "no change shown"
    UNCLEAR = "unclear"
    BLIND = "judge is blind"
    NOT_REPLAYED = "not replayed"


HARMFUL = (Result.RETURNED, Result.WORSE, Result.NEW)
UNTESTED = (Result.BLIND, Result.NOT_REPLAYED)


class Row(BaseModel):
    turns: int
    caught: int | None = None
    """Of known mistakes, those that the judge flags as recorded. Only they are replayed."""
    change: Change = Change(0, 0, 0, 0)
    result: Result = Result.NOT_REPLAYED


class Report(BaseModel):
    verdict: Verdict = Verdict.NONE
    reason: str = ""
    patterns: dict[int, Row] = {}
    """By the pattern's id. 0 holds the mistakes that are in none."""
    overall: dict[str, Row] = {}
    notes: list[str] = []
    left_out: int = 0
    model: str = ""
    detector: str = ""
    expected_cost: str = ""
    tokens: int = 0

    @property
    def rows(self) -> list[Row]:
        return [*self.patterns.values(), *self.overall.values()]

    @property
    def effect(self) -> str:
        """Of a rewrite, which is meant to cure the mistakes that were replayed."""
        if self.verdict != Verdict.PASS:
            return Effect.HARMS if self.verdict == Verdict.FAIL else self.verdict
        clean = [self.overall[name].change for name in CLEAN_MEASURES]
        safe = all(x.estimate <= TOLERATED_RISE and x.pairs >= MIN_CLEAN for x in clean)
        cured = self.overall[FAILURES].result in (Result.FIXED, Result.BETTER)
        return Effect.HELPS if cured and safe else Effect.UNCLEAR


def fill(row: Row, measure: Measure, trial: Trial) -> None:
    row.change, row.result = trial.change(measure), _result(row, measure, trial)


def _result(row: Row, measure: Measure, trial: Trial) -> Result:
    change, is_clean = trial.change(measure), row.caught is None
    if trial.rose(measure):
        was_fixed = change.before <= MOSTLY_GONE * change.pairs
        return Result.NEW if is_clean else Result.RETURNED if was_fixed else Result.WORSE
    if is_blind(row):
        return Result.BLIND
    if not trial.answered(measure):
        return Result.NOT_REPLAYED
    if trial.fell(measure):
        is_gone = change.after <= MOSTLY_GONE * change.pairs
        return Result.FIXED if is_gone and not is_clean else Result.BETTER
    if change.odds_of_rise > 3:
        return Result.UNCLEAR
    if is_clean:
        return Result.UNCHANGED
    return Result.STILL_THERE if change.after else Result.ABSENT


def is_blind(row: Row) -> bool:
    return row.caught is not None and 2 * row.caught < row.turns
