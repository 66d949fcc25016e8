"""Where a comparison stands, given the reviews so far."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from detection_logs.models import Label, Source, Turn
from qa.final_labels.rules import BLIND
from qa.queue.comparisons import request_looks
from training.comparisons.stats import Conclusion, Decision, Interval, Limits, Period, decide
from training.models import Comparison

CHANGES = {
    (True, True): "fixed miss",
    (True, False): "new false alarm",
    (False, True): "new miss",
    (False, False): "fixed false alarm",
}


@dataclass(frozen=True)
class Status:
    comparison: Comparison
    outcome: Conclusion
    changed: list[tuple[str, Turn]]
    """Only turns whose reviews are over, so that reviewers stay blind."""
    unlabelled: list[tuple[int, Turn]]
    """With their place in the sample."""

    def needed_for(self, look: int) -> list[Turn]:
        return [turn for place, turn in self.unlabelled if place < look]

    @property
    def is_asked_for(self) -> bool:
        return all(hasattr(turn, "task") for turn in self.needed_for(self.outcome.next_look))

    def request_reviews(self) -> None:
        turns = self.needed_for(self.outcome.next_look)
        request_looks([turn.pk for turn in turns], self.comparison.challenger)

    @property
    def advice(self) -> str:
        outcome = self.outcome
        if self.comparison.only_reviewed:
            return (
                "Which turns can be compared depends on which were labelled, so they are no fair "
                "sample. Run both over all the turns of days that neither learned from, and "
                "compare afresh."
            )
        if outcome.decision == Decision.PROMOTE:
            return (
                "It can be promoted: one error rate has fallen, and the other is within its limit."
            )
        if outcome.decision == Decision.REFUSE:
            return f"It cannot be promoted: {self._objection}."
        if outcome.decision == Decision.UNPROVEN:
            return (
                f"This period is too short to show {self._unproven}. Run it in shadow for longer "
                "and compare afresh, or keep the incumbent."
            )
        advice = f"It needs reviews of {len(self.needed_for(outcome.next_look)):,} more turns"
        if outcome.likely_look > outcome.next_look:
            return f"{advice}, and probably {len(self.needed_for(outcome.likely_look)):,} in all."
        if not outcome.likely_look:
            return f"{advice}, though at the rates so far this period will not settle it."
        return f"{advice}."

    @property
    def _unproven(self) -> str:
        change = self.outcome.change
        if change.missed.high < 0:
            return "that false alarms are within their limit"
        if change.false_alarms.high < 0:
            return "that misses are within their limit"
        return "that either error rate has fallen"

    @property
    def _objection(self) -> str:
        change = self.outcome.change
        if change.missed.low > self.comparison.missed_limit:
            return "misses have risen past their limit"
        if change.false_alarms.low > self.comparison.false_alarm_limit:
            return "false alarms have risen past their limit"
        return "neither error rate has fallen"

    @property
    def figures(self) -> list[tuple[str, str]]:
        comparison, change = self.comparison, self.outcome.change
        rows = [
            ("Turns that both judged", f"{comparison.turns:,}"),
            ("Flagged by the challenger alone", f"{comparison.added:,}"),
            ("Flagged by the incumbent alone", f"{comparison.dropped:,}"),
        ]
        if not comparison.only_reviewed:
            rows.append(("Of those, reviewed at random", f"{self.outcome.looked_at:,}"))
        if self.outcome.looked_at:
            rows += [
                ("Change in misses", _points(change.missed, comparison.missed_limit)),
                (
                    "Change in false alarms",
                    _points(change.false_alarms, comparison.false_alarm_limit),
                ),
            ]
        return rows + [
            (f"Latency of {name}", _ms(each)) for name, each in comparison.latency.items()
        ]

    def as_json(self) -> dict[str, Any]:
        comparison, outcome = self.comparison, self.outcome
        plain = ("since", "until", "turns", "added", "dropped", "latency")
        return {
            "comparison": comparison.pk,
            "challenger": comparison.challenger.name,
            "incumbent": comparison.incumbent.name,
            **{name: getattr(comparison, name) for name in plain},
            "reviewed": outcome.looked_at,
            **asdict(outcome.tally),
            "change": asdict(outcome.change) if outcome.looked_at else None,
            "decision": outcome.decision,
            "reviews_needed": len(self.needed_for(outcome.next_look)),
            "advice": self.advice,
            "changed": [
                {"call": turn.call.key, "turn": turn.index, "change": change}
                for change, turn in self.changed
            ],
        }


def status_of(comparison: Comparison) -> Status:
    rows = Turn.objects.select_related("call", "final_label__label", "task")
    rows = rows.defer("call__own_prompt", "call__variables", "call__metadata")
    turns = rows.in_bulk([pk for pk, _ in comparison.sample])
    rechecks = Label.objects.filter(turn__in=turns, source=Source.RECHECK, withdrawn=False)
    rechecked = dict(rechecks.order_by("pk").values_list("turn", "hallucination"))
    reviewed: list[tuple[bool, bool | None]] = []
    changed, unlabelled = [], []
    for place, (pk, added) in enumerate(comparison.sample):
        turn = turns[pk]
        final = getattr(turn, "final_label", None)
        # Both detectors' flags get an informed look, or overlooked errors would favour one.
        glanced = added and _was_only_glanced_at(turn)
        waits = not final or final.second_look_waits or (glanced and pk not in rechecked)
        if waits and not turn.call.erased_at:
            unlabelled.append((place, turn))
            continue
        false = final.hallucination if final and not final.disputed else None
        false = rechecked.get(pk, false) if glanced else false
        if not unlabelled:
            reviewed.append((added, false))
        if false is not None and not hasattr(turn, "task"):
            changed.append((CHANGES[added, false], turn))
    outcome = decide(
        Period(comparison.turns, comparison.added, comparison.dropped),
        reviewed,
        Limits(comparison.missed_limit, comparison.false_alarm_limit),
    )
    if comparison.only_reviewed:
        outcome = replace(outcome, decision=Decision.UNPROVEN, looked_at=0, next_look=0)
    return Status(comparison, outcome, changed, unlabelled)


def _was_only_glanced_at(turn: Turn) -> bool:
    """A blind look called it clean, and nothing has pointed anyone at its words."""
    final = getattr(turn, "final_label", None)
    if not final or final.hallucination is not False or turn.flagged:
        return False
    return final.label.source in BLIND and not (final.disputed or final.second_look_waits)


def _points(change: Interval, limit: float) -> str:
    estimate, low, high = (f"{100 * value:+.2f}" for value in asdict(change).values())
    return f"{estimate} per 100 turns ({low} to {high}); the limit is {100 * limit:+.2f}"


def _ms(latency: dict[str, float]) -> str:
    if "p95_ms" in latency:
        return "{median_ms:,.0f} ms, and {p95_ms:,.0f} ms at the 95th percentile".format(**latency)
    return f"{latency['median_ms']:,.0f} ms when it was trained" if latency else "not recorded"
