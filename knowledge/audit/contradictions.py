"""Contradictions that need no LLM: one subject, attribute and condition, with two values."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from knowledge.audit.claims import Claim
from knowledge.audit.comparison import Comparison
from knowledge.audit.findings import Finding, FindingKind, Level, Quote
from knowledge.audit.values import read_values

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Of a logistic model. `python -m benchmarks.fit_audit` writes it."""
HIGH = 2
"""The log odds from which a pair is `high`."""


def find_contradictions(comparison: Comparison) -> list[Finding]:
    weights, found = json.loads(WEIGHTS_FILE.read_bytes()), []
    # The model is fitted on thickly planted conflicts. In a large collection they are rarer.
    bar = 0.15 * math.log(max(comparison.size / 100, 1))
    for pair in comparison.disagreements():
        signals = {"bias": 1, **comparison.signals(*pair)}
        if (odds := sum(weights[name] * signal for name, signal in signals.items())) >= bar:
            quotes = tuple(
                Quote.of(each.statement, each.value.text, side)
                for side, claim in enumerate(pair)
                for each in (claim, *comparison.backers(claim))
            )
            level = Level.HIGH if odds >= HIGH else Level.MEDIUM
            found.append((odds, Finding(FindingKind.CONTRADICTION, level, _explain(*pair), quotes)))
    return merge(finding for _, finding in sorted(found, key=lambda each: -each[0]))


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """Findings that dispute the same words make one, which the first of them explains."""
    merged: list[Finding] = []
    rows: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for finding in findings:
        known = (
            n for q in finding.quotes for value, n in rows[q.key].items() if _alike(value, q.value)
        )
        if (row := next(known, len(merged))) == len(merged):
            merged.append(replace(finding, quotes=()))
        quotes = {(quote.key, quote.side): quote for quote in merged[row].quotes}
        for side in finding.sides:
            same = (old.side for old in quotes.values() for new in side if _agree(old, new))
            number = next(same, len({number for _, number in quotes}))
            for quote in side:
                quotes.setdefault((quote.key, number), replace(quote, side=number))
                rows[quote.key].setdefault(quote.value, row)
        mentions = merged[row].mentions | finding.mentions
        merged[row] = replace(merged[row], quotes=tuple(quotes.values()), mentions=mentions)
    return merged


def _alike(one: str, other: str) -> bool:
    mine, theirs = read_values(one), read_values(other)
    return any(a.agrees(b) for a in mine for b in theirs) or not (mine and theirs)


def _agree(old: Quote, new: Quote) -> bool:
    has_values = read_values(old.value) and read_values(new.value)
    return _alike(old.value, new.value) and bool(
        has_values or old.key == new.key or old.value == new.value != ""
    )


def _explain(one: Claim, other: Claim) -> str:
    short, long = sorted([one, other], key=lambda claim: len(claim.terms))
    shared = [word for term, word in short.terms.items() if term in long.context]
    names = [" ".join(name).title() for name in sorted(one.scope | other.scope)]
    subject = ", ".join([*names, " ".join(shared or short.terms.values())]).strip(", ")
    first, second = (f"“{claim.statement.title or claim.document}”" for claim in (one, other))
    if one.document == other.document:
        first = first if one.statement.line else f"the title {first}"
        second = f"its line {other.statement.line}"
    says = f"{first} says {one.value.text}, but {second} says {other.value.text}."
    return f"{subject[:1].upper()}{subject[1:]}: {says}".lstrip(": ")
