"""The rates of a slice, with what a reader must know about them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from detection_logs.models import FLAGGED, DailyCount, Detector, State
from qa.evidence import Basis, Evidence, Opinion
from qa.slices import Slice
from qa.stats.rates import Rates, calibrate, live_rates, pooled_rates

FEW_MISSES = 5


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

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool | None, bool]]) -> "Confusion":
        """From pairs of the reviewers' judgement and the detector's flag."""
        n = Counter(pairs)
        return cls(n[True, True], n[True, False], n[False, True], n[False, False])

    def __str__(self) -> str:
        return (
            f"{self.tp:,} rightly flagged, {self.fp:,} wrongly flagged, {self.fn:,} missed and "
            f"{self.tn:,} clean"
        )

    def rate(self, name: str) -> float | None:
        """What the rate would seem to be if the labels were taken at face value."""
        tp, fn, fp, tn = self.tp, self.fn, self.fp, self.tn
        part, whole = {
            "prevalence": (tp + fn, tp + fn + fp + tn),
            "missed": (fn, tp + fn + fp + tn),
            "false_negative_rate": (fn, tp + fn),
            "false_positive_rate": (fp, fp + tn),
            "precision": (tp, tp + fp),
            "recall": (tp, tp + fn),
        }.get(name, (0, 0))
        return part / whole if whole else None


@dataclass(frozen=True)
class Report:
    turns: int
    unchecked: int
    flagged: int
    reviewed: int
    uncovered: int
    basis: Basis
    rates: Rates
    as_reviewed: Confusion
    sampled: int
    cannot_judge: float
    """The weighted share of the sample that nobody could judge."""
    declared: bool
    notes: tuple[str, ...] = ()

    @property
    def divisor(self) -> str:
        """The turns that the rates describe."""
        if not self.uncovered or self.basis == Basis.NONE:
            return f"{self.turns:,} checked turns"
        return (
            f"{self.turns - self.uncovered:,} checked turns, without {self.uncovered:,} that are "
            "in no started queue"
        )

    def as_json(self) -> dict[str, Any]:
        document = asdict(self)
        rates = document.pop("rates")
        return document | rates


def measure(part: Slice) -> Report:
    """With a detector: the turns on which it was live or, if there are none, its shadow rates."""
    if part.detector and not DailyCount.objects.filter(part.q(), count__gt=0).exists():
        return shadow_report(Evidence.of(replace(part, detector=None)), part.detector)
    return live_report(Evidence.of(part))


def live_report(evidence: Evidence) -> Report:
    sample, basis = evidence.sample, evidence.basis
    checked = [row for row in evidence.reviewed if row.state]
    report = Report(
        turns=evidence.checked,
        unchecked=evidence.turns(State.UNCHECKED),
        flagged=evidence.turns(*FLAGGED),
        reviewed=len(checked),
        uncovered=evidence.checked - evidence.population.turns,
        basis=basis,
        rates=Rates() if basis == Basis.NONE else live_rates(sample, evidence.population),
        as_reviewed=Confusion.of((row.hallucination, row.flagged) for row in checked),
        sampled=len(evidence.sampled),
        cannot_judge=float(sample.weight[sample.unsure].sum() / (sample.weight.sum() or 1)),
        declared=any(row.queue_id in evidence.declared for row in evidence.sampled),
    )
    misses = int((sample.hallucination & ~sample.flagged).sum())
    return replace(report, notes=tuple(_notes(report, misses)))


def shadow_evidence(evidence: Evidence, detector: Detector) -> tuple[Evidence, dict[int, Opinion]]:
    """The queues in which the detector judged every sampled turn, and what it said."""
    if not evidence.checked:  # With no live detector, only a census can measure it.
        evidence = replace(
            evidence,
            counted=[row._replace(state=State.UNFLAGGED) for row in evidence.counted],
            reviewed=[row._replace(state=State.UNFLAGGED) for row in evidence.reviewed],
        )
    opinions = evidence.opinions(detector.pk)
    unfinished = {row.queue_id for row in evidence.sampled if row.turn_id not in opinions}
    judged = replace(
        evidence,
        covered=[row for row in evidence.covered if row.queue_id not in unfinished],
        reviewed=[
            row._replace(weight=0) if row.queue_id in unfinished else row
            for row in evidence.reviewed
            if row.turn_id in opinions
        ],
    )
    return judged, opinions


def shadow_report(everything: Evidence, detector: Detector) -> Report:
    evidence, opinions = shadow_evidence(everything, detector)
    lacking = [row for row in everything.sampled if row.turn_id not in opinions]
    report = live_report(evidence)
    says = evidence.mask(lambda row: opinions[row.turn_id].flagged)
    pairs = ((r.hallucination, opinions[r.turn_id].flagged) for r in evidence.reviewed if r.state)
    report = replace(report, as_reviewed=Confusion.of(pairs), notes=())
    pooled = calibrate(evidence.sample, evidence.population)
    if pooled and report.basis != Basis.NONE:
        rates = replace(
            pooled_rates(*pooled, says),
            prevalence=report.rates.prevalence,
            heard_uncorrected=report.rates.heard_uncorrected,
        )
        report = replace(report, rates=rates, flagged=round(pooled[0].weight[says].sum()))
    else:
        known = sum(opinions[row.turn_id].flagged for row in evidence.reviewed if row.state)
        report = replace(report, rates=Rates(), basis=Basis.NONE, flagged=known)
    how = (
        "counted on the reviewed turns alone"
        if report.basis == Basis.NONE
        else "estimated from the reviewed turns"
    )
    notes = [f"{detector} is not the live detector of these turns. Its flags are {how}."]
    if lacking:
        notes.append(
            f"It has not judged {len(lacking):,} sampled turns, so their queues are left out. "
            "Have it judge the reviewed turns."
        )
    misses = int((evidence.sample.hallucination & ~says).sum())
    return replace(report, notes=(*notes, *_notes(report, misses)))


def _notes(report: Report, misses: int) -> Iterable[str]:
    if not report.turns:
        yield (
            "No detector has checked these turns. Send its verdicts, or run ours with "
            "`misspoke detect --detector facts`."
            if report.unchecked
            else "There are no agent turns here. Send calls to /api/v1/calls, or run "
            "`misspoke ingest FILE`."
        )
        return
    if report.basis == Basis.NONE:
        yield (
            "There is no sample yet. Review the first 10 turns of each agent's queue, skipped ones "
            "too. If none are waiting, run `misspoke draw`. Labels on turns that somebody chose "
            "cannot give a true rate."
        )
        return
    if report.basis == Basis.CENSUS:
        yield (
            "Every checked turn has a label, so the rates are exact for these turns. They describe "
            "production only if the stored turns are all of it, or a random part."
        )
    elif misses < FEW_MISSES:
        yield (
            f"The sample holds fewer than {FEW_MISSES} misses, so the estimates that count them "
            "tend to run low. Go by the intervals."
        )
    if report.uncovered:
        yield f"{report.uncovered:,} checked turns are in no started queue and are left out."
    if report.declared:
        yield "Some labels were imported, and declared to have been drawn at random."
    if report.cannot_judge:
        yield (
            f"Reviewers could not judge {report.cannot_judge:.1%} of the turns. The intervals "
            "assume that the detector errs on those at most three times as often as on the rest."
        )
    yield "Rates are as the reviewers judge: what both they and the detector miss stays unseen."
