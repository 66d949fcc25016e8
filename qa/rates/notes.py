"""What a reader must know about some rates, in plain sentences."""

from collections.abc import Iterator

from detection_logs.models import Detector
from qa.rates.evidence import Basis, Evidence
from qa.rates.shadow_detectors import Shadow
from qa.rates.words import counted, percent
from qa.stats.design import SMALLEST_SAMPLE, Mask

FEW_MISSES = 5


def notes_on(evidence: Evidence, caught: Mask | None = None) -> Iterator[str]:
    """`caught` is for a detector other than the live one."""
    whole = evidence.all_turns
    if not whole.checked:
        yield (
            "There are no agent turns here. Upload a file of calls, send them to /api/v1/calls, "
            "or run `misspoke ingest FILE`."
        )
        return
    yield from _on_detectors(evidence)
    if evidence.basis == whole.basis == Basis.NONE:
        yield (
            f"There is no sample yet. Review the first {SMALLEST_SAMPLE} turns of each agent's "
            "queue, skipped ones too. If none are waiting, use Draw or `misspoke draw`. Labels "
            "on turns that somebody chose cannot give a true rate."
        )
        return
    if evidence.basis == Basis.NONE:
        evidence = whole
    sample = evidence.sample
    if evidence.basis == Basis.CENSUS:
        which = "agent" if whole.basis == Basis.CENSUS else "checked"
        yield (
            f"Every {which} turn has a label, so no sampling went into their rates. These describe "
            "production only if the stored turns are all of it, or a random part."
        )
    elif (sample.hallucination & ~(sample.caught if caught is None else caught)).sum() < FEW_MISSES:
        yield (
            f"The sample holds fewer than {FEW_MISSES} misses, so the estimates that count them "
            "tend to run low. Go by the intervals."
        )
    if whole.basis == Basis.NONE:
        yield "The unchecked turns have no sample, so there is no rate for all turns. Draw them."
    elif whole.uncovered:
        yield (
            f"These rates leave out {counted(whole.uncovered, 'turn')} that no sample speaks for: "
            "not drawn or reviewed yet, or erased before that could happen."
        )
    yield from _on_labels(evidence, waiting=int(whole.mask(lambda row: row.waiting).sum()))


def shadow_notes(shadow: Shadow, detector: Detector, *, estimated: bool) -> Iterator[str]:
    how = (
        "estimated from the reviewed turns" if estimated else "counted on the reviewed turns alone"
    )
    yield f"{detector} is not the live detector of these turns. Its flags are {how}."
    if shadow.lacking:
        yield (
            f"It has not judged {counted(shadow.lacking, 'sampled turn')}, so their queues are "
            "left out. Have it judge the reviewed turns."
        )
    yield from notes_on(shadow.evidence, shadow.says.on_the_words)


def _on_detectors(evidence: Evidence) -> Iterator[str]:
    if not evidence.checked:
        yield (
            "No detector has checked these turns, so only the rates of all turns can be measured. "
            "Send a detector's verdicts, or use ours. Ops can start “Judge stored turns” from "
            "Ingest health, or run `misspoke detect --detector facts`."
        )
    elif evidence.measured < evidence.checked:
        ids = {row.detector_id for row in evidence.counted if not evidence.is_measured(row)}
        names = " and ".join(map(str, Detector.objects.filter(pk__in=ids)))
        yield (
            f"{names} logs only its hits: all its verdicts are flags, so nobody can tell which "
            "other turns it saw. Its own rates are not estimated, but those of all turns hold. If "
            "it sees every turn, choose it under “Logs only its hits” on the agent's page, or "
            "send `checked_by` with each call."
        )


def _on_labels(evidence: Evidence, waiting: int) -> Iterator[str]:
    sample = evidence.sample
    if waiting:
        yield (
            f"Waiting for a second look or a lead's ruling: {counted(waiting, 'turn')}. The first "
            "label stands meanwhile, and the intervals are wide enough for either outcome."
        )
    if any(row.queue_id in evidence.declared for row in evidence.sampled):
        yield "Some labels were imported, and declared to have been drawn at random."
    if unsure := sample.weight[sample.unsure & ~sample.waiting].sum() / sample.weight.sum():
        yield (
            f"Reviewers could not judge {percent(unsure)} of the turns. The intervals assume that "
            "the detector errs on those at most three times as often as on the rest."
        )
    applied = [each for each in evidence.population.sensitivity.values() if each.applies]
    found, catches = sum(each.found for each in applied), sum(each.catches for each in applied)
    if found < catches and sample.agent.any():
        yield (
            f"Blind first looks found {found:,} of the {catches:,} hallucinations that the "
            "detector caught. The rates assume that they overlook as much elsewhere."
        )
    yield (
        "Errors that every reviewer and the detector miss stay unseen, so take the missed rate as "
        "a lower bound."
    )
