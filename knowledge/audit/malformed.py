"""Leftover placeholders, and numbers with a wrong or missing unit."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from knowledge.audit.findings import PROMPT_ID, Finding, FindingKind, Level, Quote
from knowledge.audit.statements import Statement

_MONEY = r"[$£€]\d+(?:,\d{3})*(?:\.\d+)?"
_TIME = r"(?:(?:business|calendar|working) )?(?:second|minute|hour|day|night|week|month|year)s"
_COUNTED = (
    r"times|points|miles|people|users|contacts|items|attempts|characters|digits|kg|km|percent"
)
_BARE = r"\d{1,3}(?=[.;](?!\d)|$|,? (?:is|and|before|after|from|with|when|if)\b)"
MONEY_AS_TIME = re.compile(rf"{_MONEY}(?=(?: ?(?:[/–-]|to|or) ?\d+)* {_TIME}\b(?!'))")
SCRIPT = re.compile(r"[:,] ['\"“]")
CODE_SPAN = re.compile(r"`[^`]*`")


class Rule(NamedTuple):
    pattern: str
    problem: str
    level: Level = Level.MEDIUM


PLACEHOLDER = Rule(
    r"\{\{[^{}]{1,60}\}\}|\$\{\w{1,60}\}|[$£€]\{\w{1,60}\}|[$£€]\[[^\[\]]{1,60}\]"
    r"|\[\[[a-z]+_\w{1,60}\]\]"
    r"|(?i:[\[<](?:insert|todo|tbd|placeholder|fill in|add \w+ here|value not)\b[^\]>]{0,60}[\]>])"
    r"|\[[A-Z]{3,}(?:[ _][A-Z]+){0,4}\]|\[(?:amount|price|date|number|phone(?: number)?)\]"
    r"|\b(?:TODO|TBD|TBC|FIXME)\b|(?i:\blorem ipsum)"
    r"|[$£€](?:X+|_{2,}|\?+|NaN|null|None|undefined)(?!\w)"
    r"|\bX{2,3}(?:%| (?:hours|days|weeks|months))|#(?:REF!|N/A|VALUE!)|\[object Object\]",
    "A placeholder was never filled in.",
)
RULES = (
    PLACEHOLDER,
    Rule(
        rf"{MONEY_AS_TIME.pattern}|(?i:^[^:]*\((?:in )?{_TIME}\): {_MONEY}$)",
        "A length of time has a currency sign.",
    ),
    Rule(
        rf"{_MONEY}(?: (?:{_COUNTED})\b(?![' -]*(?:fee|bonus|credit|discount))| ?%)"
        rf"|(?i:\b(?:on day|aged?|score(?: required| requirement)?(?::| of| is)?"
        rf"(?: at least)?) {_MONEY})",
        "A number that is no amount of money has a currency sign.",
    ),
    Rule(rf"(?i)\d ?%%|[$£€][$£€]\d+|\d+ ({_TIME}) \1\b|\d+% {_TIME}\b", "A number has two units."),
    Rule(
        r"(?i)\b(?:(?:period|window|term|duration|wait|delay) (?:of|is)|within"
        r"|(?:waived|valid|runs|lasts?|free|held|retained|kept|covered|locked) for"
        rf"|expires? (?:in|after)|(?<!the )lasts) {_BARE}",
        "A number has no unit.",
    ),
    Rule(
        rf"(?i)\b(?:(?:fee|price) (?:of|is)|costs) (?!0\b){_BARE}",
        "A price has no currency.",
        Level.LOW,
    ),
)


def find_malformed(statements: Iterable[Statement]) -> list[Finding]:
    """One finding for each kind of fault, with every line that has it."""
    quotes: dict[Rule, dict[object, Quote]] = defaultdict(dict)
    for statement in statements:
        text = CODE_SPAN.sub("", statement.text)
        for rule in RULES:
            if (fault := re.search(rule.pattern, text)) and not _is_slot(fault, statement):
                quotes[rule].setdefault(statement.place, Quote.of(statement, fault[0]))
    return [
        Finding(FindingKind.MALFORMED, rule.level, rule.problem, tuple(quotes[rule].values()))
        for rule in RULES
        if rule in quotes
    ]


def _is_slot(fault: re.Match[str], statement: Statement) -> bool:
    """Prompts, and the scripts that documents quote, leave gaps on purpose."""
    is_template = statement.document == PROMPT_ID or SCRIPT.search(fault.string, 0, fault.start())
    return bool(is_template) and fault[0].lstrip("$£€").startswith(("{", "["))
