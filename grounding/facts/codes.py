"""Readers of phone numbers and of codes, written or spelt aloud."""

import re

from grounding.facts.amounts import UNIT
from grounding.facts.fact import Fact, FactKind
from grounding.facts.numerals import JOIN

NATO = (
    "alpha|alfa|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliett?|kilo|lima|mike|november"
    "|oscar|papa|quebec|romeo|sierra|tango|uniform|victor|whiskey|x-?ray|yankee|zulu"
)
PHONE = re.compile(
    r"\+\d(?:[ ().-]{0,2}\d){7,14}(?!\d)|(?:1[ .-])?\(?\d{3}\)?[ .-]{0,2}\d{3}[ .-]\d{4}(?!\d)"
    r"|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}(?!\d)|(?:1-)?8\d\d-[A-Z\d]{3,4}-?[A-Z\d]{3,5}\b"
    r"|\d{3}-(?![1-9]\d\d0)\d{4}(?![\d-])"
)
SPOKEN_DIGITS = re.compile(rf"(?:\d,? )?\d+(?:{JOIN}\d+)+(?:,? \d+(?:{JOIN}\d+)+){{0,6}}")
ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?((?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,4}"
    r"(?:com|org|net|gov|edu|io|co|uk)\b(?:/[\w/%.=?&#-]{0,200}[\w/])?)",
    re.IGNORECASE,
)
WRITTEN = re.compile(r"[A-Za-z\d]{1,64}(?:(?:_|-(?![a-z]))[A-Za-z\d]{1,64}){0,8}")
RANK_OR_DECADE = re.compile(r"\d+(?:st|nd|rd|th|s|x)(?![a-z\d])", re.IGNORECASE)
AMOUNT_WITH_UNIT = re.compile(r"\d+k?(?![\d_])")
_SIGN = (
    rf"(?:[A-Z](?: as in \w+| for [A-Z]\w+)?(?![\w'’])|(?i:{NATO}|dash|hyphen|underscore)\b"
    rf"|\d+(?:{JOIN}\d+)*\b(?![:.,]\d|[%{JOIN}]| ?(?i:[ap]\.? ?m\b|o['’]clock)))"
)
SIGN = re.compile(rf"(?:, |[ -])?({_SIGN})")
EVERYDAY_SIGNS = {"golf", "hotel", "india", "kilo", "november", "oscar", "uniform", "whiskey"}
MAX_SIGNS = 40


def squash(text: str) -> str:
    return "".join(filter(str.isalnum, text)).upper()


def read_phone(text: str, start: int) -> Fact | None:
    said = PHONE.match(text, start) or SPOKEN_DIGITS.match(text, start)
    if not said or len(digits := squash(said[0])) < 7:
        return None
    if JOIN in said[0] and not all(len(part) <= 3 for part in re.findall(r"\d+", said[0])):
        return None
    return Fact(FactKind.PHONE, digits, start=start, end=said.end())


def read_written_code(text: str, start: int) -> Fact | None:
    if address := ADDRESS.match(text, start):
        return Fact(FactKind.CODE, squash(address[1]), start=start, end=address.end())
    said = WRITTEN.match(text, start)
    if not said or RANK_OR_DECADE.match(said[0]):
        return None
    code = squash(said[0])
    if code.isalpha() or (code.isdigit() and (len(code) < 9 or said[0].count("-") == 1)):
        return None
    amount = AMOUNT_WITH_UNIT.match(text, start)
    if amount and (amount[0].endswith("k") or UNIT.match(text, amount.end())):
        return None
    return Fact(FactKind.CODE, code, start=start, end=said.end())


def read_spelt_code(text: str, start: int) -> Fact | None:
    """Such as "K seven Q P X two", "twelve A" or "bravo five dash oscar"."""
    signs: list[re.Match[str]] = []
    end = start
    while len(signs) < MAX_SIGNS and (sign := SIGN.match(text, end)):
        end = sign.end()
        if sign[1][0].isdigit() and UNIT.match(text, end) and not SIGN.match(text, end):
            break
        # After "twelve A" a comma ends the code. In "K, seven, Q" it is only a pause.
        if sign[0].startswith(",") and not _pauses(signs, sign):
            break
        signs.append(sign)
    while signs and (not _spelt(signs[-1][1]) or _is_pronoun(signs[-1])):
        signs.pop()
    code = "".join(_spelt(sign[1]) for sign in signs)
    if len(signs) < 2 or code.isdigit() or (code.isalpha() and len(code) < 3):
        return None
    if len(signs) == 2 and not code.isalpha() and _is_prose(signs):
        return None
    return Fact(FactKind.CODE, code, start=start, end=signs[-1].end())


def _spelt(sign: str) -> str:
    if sign[0].isdigit():
        return sign.replace(JOIN, "")
    return "" if sign.lower() in ("dash", "hyphen", "underscore") else sign[0].upper()


def _pauses(signs: list[re.Match[str]], sign: re.Match[str]) -> bool:
    if len(signs) == 1 or signs[-1][0].startswith(","):
        return True
    return (
        not _spelt(sign[1]) or not _spelt(signs[-1][1]) or bool(SIGN.match(sign.string, sign.end()))
    )


def _is_pronoun(sign: re.Match[str]) -> bool:
    return sign[1] == "I" and bool(re.match(r" [a-z]", sign.string[sign.end() : sign.end() + 2]))


def _is_prose(signs: list[re.Match[str]]) -> bool:
    """Such as "A 20 euro fee", "Delta 410", "2 hotel rooms" or "plan B, 2 of them"."""
    first, second = signs
    worded = first[1][1:].isalpha() or second[1].lower() in EVERYDAY_SIGNS
    return first[1] == "A" or second[0].startswith(",") or worded
