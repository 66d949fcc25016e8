"""Leftover placeholders, and numbers with a wrong or missing unit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knowledge.audit.findings import Finding, FindingKind, Level, Quote
from knowledge.audit.statements import Statement

_MONEY = r"[$£€]\d+(?:,\d{3})*(?:\.\d+)?"
_TIME = r"(?:(?:business|calendar|working) )?(?:second|minute|hour|day|night|week|month|year)s"
_COUNTED = (
    r"times|points|miles|people|persons|users|contacts|guests|members|employees|items|attempts"
    r"|characters|digits|kg|lbs|km|[MG]B|Mbps|percent"
)
_BARE = r"\d{1,3}(?=[.;](?!\d)|$|,? (?:is|and|before|after|from|with|when|if)\b)"
MONEY_AS_TIME = re.compile(rf"{_MONEY}(?=(?: ?(?:[/–-]|to|or) ?\d+)* {_TIME}\b(?!'))")
SCRIPT = re.compile(r"[:,] ['\"“]")
CODE_SPAN = re.compile(r"`[^`]*`")


class Rule(NamedTuple):
    pattern: re.Pattern[str]
    level: Level
    problem: str


def _rule(pattern: str, level: Level, problem: str) -> Rule:
    return Rule(re.compile(pattern), level, problem)


PLACEHOLDER = _rule(
    r"\{\{[^{}]{1,60}\}\}|\$\{\w{1,60}\}|[$£€]\{\w{1,60}\}|[$£€]\[[^\[\]]{1,60}\]"
    r"|\[\[[a-z]+_\w{1,60}\]\]"
    r"|(?i:[\[<](?:insert|todo|tbd|placeholder|fill in|add \w+ here|value not)\b[^\]>]{0,60}[\]>])"
    r"|\[[A-Z]{3,}(?:[ _][A-Z]+){0,4}\]|\[(?:amount|price|date|number|phone(?: number)?)\]"
    r"|\b(?:TODO|TBD|TBC|FIXME)\b|(?i:\blorem ipsum)"
    r"|[$£€](?:X+|_{2,}|\?+|NaN|null|None|undefined)(?!\w)"
    r"|\bX{2,3}(?:%| (?:hours|days|weeks|months))|#(?:REF!|N/A|VALUE!)|\[object Object\]",
    Level.HIGH,
    "is a placeholder that was never filled in",
)
RULES = (
    Rule(MONEY_AS_TIME, Level.MEDIUM, "has a currency sign, but is a length of time"),
    _rule(
        rf"{_MONEY}(?: (?:{_COUNTED})\b(?![' -]*(?:fee|bonus|credit|discount))| ?%)",
        Level.MEDIUM,
        "has both a currency sign and another unit",
    ),
    _rule(
        rf"(?i)\b(?:on day|aged?|score(?: required| requirement)?(?::| of| is)?"
        rf"(?: at least)?) {_MONEY}",
        Level.MEDIUM,
        "has a currency sign, but is no amount of money",
    ),
    _rule(
        rf"(?i)^[^:]*\((?:in )?{_TIME}\): {_MONEY}$",
        Level.MEDIUM,
        "has a currency sign, but its label says that it is a length of time",
    ),
    _rule(
        rf"(?i)\d ?%%|[$£€][$£€]\d+|\d+ ({_TIME}) \1\b|\d+% {_TIME}\b",
        Level.MEDIUM,
        "has two units",
    ),
    _rule(
        r"(?i)\b(?:(?:period|window|term|duration|wait|delay) (?:of|is)|within"
        r"|(?:waived|valid|runs|lasts?|free|held|retained|kept|covered|locked) for"
        rf"|expires? (?:in|after)|(?<!the )lasts) {_BARE}",
        Level.MEDIUM,
        "has no unit",
    ),
    _rule(
        rf"(?i)\b(?:(?:fee|price|copay|deposit) (?:of|is)|costs) (?!0\b){_BARE}",
        Level.LOW,
        "is a price with no currency",
    ),
)


def find_malformed(statements: Iterable[Statement], templates: set[str]) -> list[Finding]:
    """One finding for each fault in a document, with every line that repeats it.

    `templates` are the ids of prompts, whose placeholders are filled in for each call.
    """
    quotes: dict[tuple[str, Rule], dict[tuple[int, str], Quote]] = defaultdict(dict)
    for statement in statements:
        for rule, fault in _faults(statement, statement.document in templates):
            quotes[statement.document, rule].setdefault(
                (statement.line, statement.quote), Quote.of(statement, fault)
            )
    return [_finding(rule, tuple(found.values())) for (_, rule), found in quotes.items()]


def _faults(statement: Statement, is_template: bool) -> Iterator[tuple[Rule, str]]:
    text = CODE_SPAN.sub("", statement.text)
    for rule in (PLACEHOLDER, *RULES):
        fault = rule.pattern.search(text)
        if fault and not (rule is PLACEHOLDER and _is_slot(fault, is_template)):
            yield rule, fault[0]


def _is_slot(fault: re.Match[str], is_template: bool) -> bool:
    """Prompts, and the scripts that documents quote, leave gaps on purpose."""
    in_script = SCRIPT.search(fault.string, 0, fault.start())
    return bool(is_template or in_script) and fault[0].lstrip("$£€").startswith(("{", "["))


def _finding(rule: Rule, quotes: tuple[Quote, ...]) -> Finding:
    more = f" The document has {len(quotes)} such lines." if len(quotes) > 1 else ""
    return Finding(
        FindingKind.MALFORMED, rule.level, f"“{quotes[0].value}” {rule.problem}.{more}", quotes
    )
