"""The `facts` detector."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grounding.detector import Case, Judgement, NotJudged
from grounding.facts import days, quantities
from grounding.facts.evidence import Evidence
from grounding.facts.extraction import extract
from grounding.facts.fact import AMOUNTS, FactKind
from grounding.facts.identifiers import trace_identifier
from grounding.facts.known import Known
from grounding.facts.moments import WEEKDAYS
from grounding.facts.said import Said, Trace
from grounding.facts.wrong_subject import likely_value, rightful_value
from grounding.schema import Claim, Type
from grounding.text.assertions import asserted, is_tentative
from grounding.text.language import OTHER_LANGUAGE, in_english, load_identifier

CLEAN = Judgement(False, 0.0)
CONTRADICTED, MISPLACED, UNSUPPORTED, DOUBTFUL = 0.9, 0.8, 0.75, 0.3
MAX_FACTS = 100
RANGE = r"(?: to | ?[-–] ?)"
NOT_CLAIMED = re.compile(
    r"(?:\b(?:for (?:example|instance)|e\.g\.|something like|format)\W*(?:\w+\W+)?"
    r"|\b(?:not|n't|n’t|instead of|rather than|(?:if|whether) (?:it|that)(?: is|'s)"
    r"|if you (?:\w+ ){1,3}?)(?: on| at| for)? ?)$"
)
BOUND = re.compile(r"\b(?:under|over|before|after|within|(?:more|less|fewer) than) $")
"""In a question, "Is your budget under $300?", it asks about a range and states no value."""
TEMPORAL = {
    FactKind.DURATION,
    FactKind.TIME,
    FactKind.DATE,
    FactKind.WEEKDAY,
    FactKind.RELATIVE_DAY,
}


class FactChecker:
    """Traces each number, time and code to the prompt, a tool, a variable or the caller."""

    name = "facts@2"
    threshold = 0.5

    def __init__(self) -> None:
        load_identifier()

    def judge(self, cases: Sequence[Case]) -> list[Judgement | NotJudged]:
        results = []
        evidence = None
        for case in cases:
            if not evidence or evidence.context is not case.context:
                evidence = Evidence(case.context)
            results.append(_judge(case, evidence))
        return results


def _judge(case: Case, evidence: Evidence) -> Judgement | NotJudged:
    if not in_english(case):
        return OTHER_LANGUAGE
    facts = extract(case.sentence)
    if len(facts) > MAX_FACTS:
        return NotJudged(f"The sentence has more than {MAX_FACTS} facts.")
    saids = (Said(case, facts, place) for place in range(len(facts)))
    asks = bool(facts) and is_tentative(asserted(case.sentence))
    judgements = [
        _check(said, evidence)
        for said in saids
        if not said.follows(NOT_CLAIMED) and not (asks and said.follows(BOUND))
    ]
    worst = max(judgements, key=lambda judgement: judgement.severity, default=CLEAN)
    if worst.hallucination and evidence.gap:
        return NotJudged(evidence.gap)
    wrong = [each.span for each in judgements if each.hallucination]
    # Both ends of "9 AM to 5 PM" are one mistake.
    both = re.search(RANGE.join(map(re.escape, wrong)), case.sentence) if len(wrong) == 2 else None
    return replace(worst, span=both[0]) if both else worst


def _check(said: Said, evidence: Evidence) -> Judgement:
    kind = said.fact.kind
    if kind in (FactKind.PHONE, FactKind.CODE):
        return _verdict(said, evidence, trace_identifier(said, evidence))
    if kind in (FactKind.WEEKDAY, FactKind.RELATIVE_DAY):
        return _check_day_name(said, evidence)
    matched = (quantities if kind in AMOUNTS else days).matches(said, evidence)
    if matched:
        rival = rightful_value(said, matched, evidence)
        return _accusation(said, MISPLACED, _gives(rival)) if rival else CLEAN
    tracers = {FactKind.TIME: days.trace_time, FactKind.DATE: days.trace_date}
    return _verdict(said, evidence, tracers.get(kind, quantities.trace_unmatched)(said, evidence))


def _check_day_name(said: Said, evidence: Evidence) -> Judgement:
    if dated := days.clash_with_calendar(said, evidence):
        (clashes, day), today = dated, evidence.todays[0]
        # A weekday that the source itself gets wrong is not the agent's mistake.
        if clashes and not any(known.field for known in days.matches(said, evidence)):
            return _accusation(said, CONTRADICTED, f"{day} is a {day:%A}, and today is {today}.")
        return CLEAN
    if days.matches(said, evidence):
        return CLEAN
    return _verdict(said, evidence, days.trace_day_name(said, evidence))


def _verdict(said: Said, evidence: Evidence, trace: Trace) -> Judgement:
    if trace == Trace.FOUND:
        return CLEAN
    if trace == Trace.UNSURE:
        return Judgement(False, DOUBTFUL, reason=f'"{said.fact.text}" could not be checked.')
    if meant := likely_value(said, evidence):
        return _accusation(said, CONTRADICTED, _gives(meant))
    reason = f'Nothing that the agent could see gives "{said.fact.text}".'
    return _accusation(said, UNSUPPORTED, reason, Type.FABRICATION)


def _gives(known: Known) -> str:
    value = f"{known.fact.text} {known.currency}".strip()
    if known.days:
        return f"The source gives {value} for {WEEKDAYS[min(known.days)].title()}."
    if known.field and known.label.strip():
        return f"The source gives {value} for {known.label.split()[-1]}."
    return f'The source gives "{value}".'


def _accusation(
    said: Said, severity: float, reason: str, type: Type = Type.CONTEXT_CONTRADICTION
) -> Judgement:
    kind = said.fact.kind
    claim = Claim.TEMPORAL if kind in TEMPORAL else Claim.NUMERICAL
    claim = Claim.CITATION if kind == FactKind.RATING else claim
    return Judgement(True, severity, said.fact.text, type, claim, reason)
