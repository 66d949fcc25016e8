"""The detector page's rates by type, claim, position in the call and metadata."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dashboards.blocks import Block, Table, TableCell, count_cell, rate_cell
from dashboards.filters import DashboardContext
from dashboards.search.filters import POSITIONS
from detection_logs.models import Verdict
from detection_logs.models.calls import choices
from grounding.schema import Claim, Type
from qa.rates.groups import metadata_values
from qa.stats.intervals import share
from qa.stats.rates import calibrate, frequency, pooled_rates
from qa.stats.sample import Population, Sample

MAX_VALUES = 20
Pooled = tuple[Sample, Population]


def blocks(context: DashboardContext) -> Iterator[Block]:
    evidence = context.evidence
    if not (pooled := calibrate(evidence.sample, evidence.population)):
        return
    yield _kinds(context, pooled)
    indexes = np.array([row.turn_index for row in evidence.sampled])
    positions = [
        (title, (indexes >= span.start) & (indexes < span.stop), {"position": name})
        for name, (title, span) in POSITIONS.items()
    ]
    yield _parts(context, pooled, "By position in the call", positions)
    if key := context.options["split"]:
        yield _parts(context, pooled, f"By {key}", _by_metadata(context, key))


def _kinds(context: DashboardContext, pooled: Pooled) -> Table:
    evidence, (sample, population) = context.evidence, pooled
    flags = Verdict.objects.filter(Verdict.FLAGGED, shadow=False)
    cleared = flags.filter(turn__final_label__hallucination=False)
    clean, accused = ~sample.hallucination, set()
    for turn, detector, *kinds in cleared.values_list("turn", "detector", "type", "claim"):
        accused |= {(turn, detector, kind) for kind in kinds}
    rows = []
    for field, names in (("type", Type), ("claim", Claim)):
        for value, title in choices(names):
            true = np.array([getattr(r, field) == value for r in evidence.sampled], bool)
            true &= sample.hallucination
            said = [(r.turn_id, r.detector_id, value) in accused for r in evidence.sampled]
            false = np.array(said, bool) & sample.flagged
            if true.any() or false.any():
                turns = {field: value, "label": "hallucination"}
                missed = pooled_rates(sample[true], population).false_negative_rate
                raised = share(
                    sample.weight[clean],
                    false[clean],
                    sample.unsure[clean],
                    population.heaviest,
                    heaviest_event=population.flagged.heaviest,
                )
                rows.append(
                    [
                        TableCell(title, aside=field),
                        rate_cell(
                            frequency(evidence.sample, evidence.population, true),
                            context.turns(**turns),
                        ),
                        rate_cell(missed, context.turns(**turns, flag="missed")),
                        rate_cell(
                            raised, context.turns(**{field: value}, flag="flagged", label="clean")
                        ),
                    ]
                )
    return Table(
        "By type and claim",
        ["", "Hallucinated", "False-negative rate", "False-positive rate"],
        rows,
        "Of checked turns, of the hallucinations of that kind, and of clean turns. A false "
        "positive has the kind that the detector gave it.",
        empty="No sampled label or flag names a type or a claim.",
    )


def _by_metadata(context: DashboardContext, key: str) -> list[tuple[str, Any, dict[str, str]]]:
    by_turn = metadata_values(context.part, key)
    values = [by_turn.get(row.turn_id, "") for row in context.evidence.sampled]
    return [
        (value or "Not given", np.array(values) == value, {"metadata": value and f"{key}={value}"})
        for value, _ in Counter(values).most_common(MAX_VALUES)
    ]


def _parts(
    context: DashboardContext,
    pooled: Pooled,
    title: str,
    parts: Sequence[tuple[str, Any, Mapping[str, str]]],
) -> Table:
    sample, population = pooled
    rows = []
    for name, within, search in parts:
        if within.any():
            rates = pooled_rates(sample[within], population)
            missed = context.turns(**search, flag="missed", label="hallucination")
            false = context.turns(**search, flag="flagged", label="clean")
            rows.append(
                [
                    TableCell(name),
                    count_cell(int(within.sum()), context.turns(**search, label="any")),
                    rate_cell(rates.prevalence, context.turns(**search, label="hallucination")),
                    rate_cell(rates.false_negative_rate, missed),
                    rate_cell(rates.false_positive_rate, false),
                ]
            )
    header = ["", "Sampled turns", "Hallucinated", "False-negative rate", "False-positive rate"]
    return Table(
        title, header, rows, "Of that part's checked turns, hallucinations and clean turns."
    )
