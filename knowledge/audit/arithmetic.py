"""Sums and products that a document works out, and gets wrong."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from knowledge.audit.findings import Finding, FindingKind, Level, Quote
from knowledge.audit.statements import Statement

NUMBER = r"[$£€]?\d{1,12}(?:,\d{3})*(?:\.\d{1,6})?%?"
OPERATOR = r" ?[+×] ?| [-−x÷/] |(?<=%) of "
CHAIN = rf"{NUMBER}(?:(?:{OPERATOR}){NUMBER}){{1,12}}"
EQUATION = re.compile(
    rf"(?<![\w.,$£€%/-])(?<![-−+×x÷/^)] )(?<![+×^])(?P<chain>{CHAIN}) ?= ?(?P<result>{NUMBER})"
    rf"(?![.,:]?\w| ?[-−+×÷/^(] ?[$£€\d]| x | of | (?:thousand|million|billion))"
)
"""A whole equation in figures. One with brackets, words or a further step is left alone."""
UNIT_SIZES = (7, 12, 24, 60, 100, 1000)


def find_wrong_sums(statements: Iterable[Statement]) -> list[Finding]:
    quotes = defaultdict(list)
    for statement in statements:
        for found in EQUATION.finditer(statement.text):
            if (right := _correction(found["chain"], found["result"])) is not None:
                explanation = f"{found['chain']} comes to {right}, not {found['result']}."
                quotes[explanation].append(Quote.of(statement, found["result"]))
    return [
        Finding(FindingKind.CONTRADICTION, Level.HIGH, why, tuple(q)) for why, q in quotes.items()
    ]


def _correction(chain: str, result: str) -> str | None:
    terms = re.split(r" ?\+ ?| (?=[-−] )", chain)
    if len(terms) > 1 and len({term.endswith("%") for term in (*terms, result)}) > 1:
        return None  # "$100 + 10% = $110" is right, in its way.
    total = 0.0
    for term in terms:
        product = -1.0 if term[0] in "-−" else 1.0
        for divides, factor in re.findall(rf"([÷/] )?({NUMBER})", term):
            product *= 1 / (_amount(factor) or math.nan) if divides else _amount(factor)
        total += product
    scale = 100 if result.endswith("%") else 1
    places = len(result.rstrip("%").partition(".")[2])
    # A result may be rounded either way, or be in cents, hours or years where its parts are not.
    units = (1, *(size**way for size in UNIT_SIZES for way in (1, -1)))
    misses = [abs(total * unit - _amount(result)) * scale for unit in units]
    is_range = re.fullmatch(r"\d+ [-−] \d+", chain) and total < 0
    if is_range or not (misses[0] > 0.999 * 10**-places and min(misses[1:]) > 1e-9):
        return None
    return re.sub(r"[\d.,]+", f"{round(total * scale, max(places, 4)):,.12g}", result)


def _amount(number: str) -> float:
    return float(re.sub(r"[^\d.]", "", number)) / (100 if number.endswith("%") else 1)
