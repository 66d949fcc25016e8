"""The true rates of simulated turns, for the demo to show beside the estimates."""

from django.conf import settings
from django.db.models import Sum

from dashboards.models import SimulatedTruth
from detection_logs.models import FLAGGED, State
from qa.rates.evidence import Evidence
from qa.rates.report import MEANINGS, Confusion
from qa.rates.slices import Slice


def simulated_truth(part: Slice, evidence: Evidence) -> dict[str, float | None]:
    """By the names of the rates, and "blocked" and "corrected". Empty outside the demo."""
    if not settings.SIMULATED or not evidence.checked:
        return {}
    rows = SimulatedTruth.objects.filter(part.q()).values_list("state").annotate(Sum("count"))
    false = dict.fromkeys(State.values, 0) | dict(rows)
    tp, fn = sum(false[state] for state in FLAGGED), false[State.UNFLAGGED]
    counts = Confusion(tp, fn, evidence.turns(*FLAGGED) - tp, evidence.turns(State.UNFLAGGED) - fn)
    return {name: counts.rate(name) for name in MEANINGS} | {
        "heard_uncorrected": (fn + false[State.PASSED]) / evidence.checked,
        "blocked": false[State.BLOCKED] / evidence.checked,
        "corrected": false[State.CORRECTED] / evidence.checked,
    }
