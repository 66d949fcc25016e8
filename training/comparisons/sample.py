"""Both detectors' rates on the weighted random sample, in days that neither learned from."""

from dataclasses import dataclass
from datetime import date, timedelta

from qa.rates.evidence import Basis, Evidence
from qa.rates.report import MEANINGS, RatesReport, shadow_report
from qa.rates.slices import Slice
from qa.rates.words import interval, percent
from training.models import Comparison, Run

SHOWN = ("recall", "false_positive_rate", "precision")


@dataclass(frozen=True)
class SampleRates:
    since: date
    incumbent: RatesReport
    challenger: RatesReport

    @property
    def rows(self) -> list[tuple[str, ...]]:
        def cell(report: RatesReport, name: str) -> str:
            rate = getattr(report.rates, name)
            return f"{percent(rate.estimate)} ({interval(rate)})"

        return [
            (
                f"{MEANINGS[name].title}, of {MEANINGS[name].of}",
                *(cell(report, name) for report in (self.incumbent, self.challenger)),
            )
            for name in SHOWN
        ]


def sample_rates(comparison: Comparison) -> SampleRates | None:
    """None unless both have judged the same random sample."""
    detectors = comparison.incumbent, comparison.challenger
    learned = list(Run.objects.filter(detector__in=detectors).values_list("last_day", flat=True))
    if None in learned:  # A dataset's calls are spread over all days.
        return None
    since = max(filter(None, learned)) + timedelta(days=1) if learned else comparison.since
    if since > comparison.until:
        return None
    evidence = Evidence.of(Slice(comparison.agent, since=since, until=comparison.until))
    old, new = (shadow_report(evidence, detector) for detector in detectors)
    is_shared = Basis.NONE not in (old.basis, new.basis) and old.sampled == new.sampled
    return SampleRates(since, old, new) if is_shared else None


def errs_less(comparison: Comparison) -> bool:
    """Whether the sample gives reason to spend reviews on a proof. It is no proof itself."""

    def errors(report: RatesReport) -> float:
        rates = report.rates
        clean = 1 - (rates.prevalence.estimate or 0)
        return (rates.missed.estimate or 0) + clean * (rates.false_positive_rate.estimate or 0)

    found = sample_rates(comparison)
    return bool(found and errors(found.challenger) < errors(found.incumbent))
