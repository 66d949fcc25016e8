"""The rates of a slice, as the route, the command and the pages give them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from detection_logs.models import FLAGGED, DailyCount, Detector, State
from grounding.schema import Outcome
from qa.rates.evidence import Basis, Evidence
from qa.rates.notes import notes_on, shadow_notes
from qa.rates.shadow_detectors import Shadow
from qa.rates.slices import Slice
from qa.stats.intervals import UNKNOWN, Rate
from qa.stats.rates import Rates, calibrate, live_rates, pooled_rates, share_with_outcome
from qa.stats.sample import BLOCKED, CORRECTED


class Meaning(NamedTuple):
    title: str
    of: str


MEANINGS = {
    "heard_uncorrected": Meaning("Heard uncorrected", "checked turns"),
    "prevalence": Meaning("Hallucinated", "checked turns"),
    "missed": Meaning("Missed", "checked turns"),
    "false_negative_rate": Meaning("False-negative rate", "hallucinations"),
    "false_positive_rate": Meaning("False-positive rate", "clean turns"),
    "precision": Meaning("Precision", "flags"),
    "recall": Meaning("Recall", "hallucinations"),
}


@dataclass(frozen=True)
class Confusion:
    """Labelled turns, counted without weights."""

    tp: int
    fn: int
    fp: int
    tn: int
    misplaced: int = 0
    """Those of the misses that were flagged, on other words."""

    @classmethod
    def of(cls, rows: Iterable[tuple[bool | None, bool, bool]]) -> "Confusion":
        """From whether each turn hallucinates, is flagged, and is flagged on the false words."""
        n = Counter((false, flagged, bool(false and right)) for false, flagged, right in rows)
        misplaced = n[True, True, False]
        missed = n[True, False, False] + misplaced
        return cls(
            n[True, True, True], missed, n[False, True, False], n[False, False, False], misplaced
        )

    def __str__(self) -> str:
        beside = f" ({self.misplaced:,} with a flag on other words)" if self.misplaced else ""
        return (
            f"{self.tp:,} rightly flagged, {self.fp:,} wrongly flagged, {self.fn:,} missed{beside} "
            f"and {self.tn:,} clean"
        )

    def rate(self, name: str) -> float | None:
        """What the rate would seem to be if the labels were taken at face value."""
        tp, fn, fp, tn = self.tp, self.fn, self.fp, self.tn
        part, whole = {
            "prevalence": (tp + fn, tp + fn + fp + tn),
            "missed": (fn, tp + fn + fp + tn),
            "false_negative_rate": (fn, tp + fn),
            "false_positive_rate": (fp, fp + tn),
            "precision": (tp, tp + fp + self.misplaced),
            "recall": (tp, tp + fn),
        }.get(name, (0, 0))
        return part / whole if whole else None


@dataclass(frozen=True)
class AllTurns:
    """The headline: every agent turn, whether or not a detector checked it."""

    turns: int
    uncovered: int
    sampled: int
    basis: Basis
    prevalence: Rate
    heard_uncorrected: Rate

    @classmethod
    def of(cls, evidence: Evidence, rates: Rates | None = None) -> "AllTurns":
        whole = evidence.all_turns
        rates = rates if rates and whole is evidence else rates_of(whole)
        numbers = whole.checked, whole.uncovered, len(whole.sampled), whole.basis
        return cls(*numbers, rates.prevalence, rates.heard_uncorrected)


@dataclass(frozen=True)
class RatesReport:
    turns: int
    unchecked: int
    flagged: int
    reviewed: int
    uncovered: int
    basis: Basis
    rates: Rates
    as_reviewed: Confusion
    sampled: int
    waiting: int
    """Open second looks and disputes."""
    cannot_judge: float
    """The weighted share of the sample that nobody could judge."""
    declared: bool
    all_turns: AllTurns
    notes: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        document = asdict(self)
        document["misplaced"] = document["as_reviewed"].pop("misplaced")
        rates = document.pop("rates")
        return document | rates


def measure(part: Slice) -> RatesReport:
    """With a detector: the turns on which it was live or, if there are none, its shadow rates."""
    live = DailyCount.objects.filter(replace(part, metadata="").q(), count__gt=0)
    if part.detector and not live.exists():
        return shadow_report(Evidence.of(replace(part, detector=None)), part.detector)
    return live_report(Evidence.of(part))


def rates_of(evidence: Evidence) -> Rates:
    if evidence.basis == Basis.NONE:
        return Rates()
    return live_rates(evidence.sample, evidence.population)


def share_stopped(evidence: Evidence, outcome: Outcome) -> Rate:
    """The turns whose false words the detector blocked, or had corrected."""
    if evidence.basis == Basis.NONE:
        return UNKNOWN
    event = evidence.mask(lambda row: row.outcome == outcome)
    usual = BLOCKED if outcome == Outcome.BLOCKED else CORRECTED
    return share_with_outcome(evidence.sample, evidence.population, event, usual)


def live_report(evidence: Evidence) -> RatesReport:
    sample, rates = evidence.sample, rates_of(evidence)
    checked = [row for row in evidence.reviewed if row.state]
    return RatesReport(
        turns=evidence.checked,
        unchecked=evidence.turns(State.UNCHECKED),
        flagged=evidence.turns(*FLAGGED),
        reviewed=len(checked),
        uncovered=evidence.uncovered,
        basis=evidence.basis,
        rates=rates,
        as_reviewed=Confusion.of((row.hallucination, row.flagged, row.caught) for row in checked),
        sampled=len(evidence.sampled),
        waiting=sum(row.waiting for row in evidence.reviewed),
        cannot_judge=float(sample.weight[sample.unsure].sum() / (sample.weight.sum() or 1)),
        declared=any(row.queue_id in evidence.declared for row in evidence.sampled),
        all_turns=AllTurns.of(evidence, rates),
        notes=tuple(notes_on(evidence)),
    )


def shadow_report(everything: Evidence, detector: Detector) -> RatesReport:
    shadow = Shadow.of(detector, everything)
    evidence, says = shadow.evidence, shadow.says
    report = live_report(evidence)
    checked = [(row, shadow.opinions[row.turn_id]) for row in evidence.reviewed if row.state]
    pooled = calibrate(evidence.sample, evidence.population)
    if pooled and report.basis != Basis.NONE:
        rates = replace(
            pooled_rates(*pooled, says),
            prevalence=report.rates.prevalence,
            heard_uncorrected=report.rates.heard_uncorrected,
        )
        report = replace(report, rates=rates, flagged=round(pooled[0].weight[says.flagged].sum()))
    else:
        known = sum(opinion.flagged for _, opinion in checked)
        report = replace(report, rates=Rates(), basis=Basis.NONE, flagged=known)
    return replace(
        report,
        as_reviewed=Confusion.of((row.hallucination, *opinion[:2]) for row, opinion in checked),
        all_turns=AllTurns.of(everything),
        notes=tuple(shadow_notes(shadow, detector, estimated=report.basis != Basis.NONE)),
    )


def divisor(of: RatesReport | AllTurns | Evidence, noun: str) -> str:
    """The turns that some rates describe."""
    turns = of.checked if isinstance(of, Evidence) else of.turns
    if not of.uncovered or of.basis == Basis.NONE:
        return f"{turns:,} {noun}"
    return f"{turns - of.uncovered:,} {noun}, without {of.uncovered:,} that have not been sampled"
