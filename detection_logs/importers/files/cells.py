"""Reads a cell as people type it. What cannot be read raises a ValueError that names the remedy."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from detection_logs.importers.messages.vocabulary import ROLES, key_of
from detection_logs.importers.transcript import decoded
from detection_logs.write_path.validation import shown

OUR_WORDS = ("yes", "no", "cannot_judge", "caller", "agent", "tool")
# Spreadsheets write TRUE and FALSE in their user's language.
YES = "yes y true t 1 1.0 1,0 ja wahr oui vrai sí si sim vero waar verdadero verdadeiro"
NO = "no n false f 0 0.0 0,0 nein nee falsch non faux não falso onwaar"
ANSWERS = {
    **dict.fromkeys(YES.split(), True),
    **dict.fromkeys(NO.split(), False),
    **dict.fromkeys(["cannot_judge", "can't_judge", "unsure", "?"], None),
}
NOTHING = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"}
FORMULA_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#SPILL!", "#ERROR!")
BULLET = re.compile(r"\A(?:[-*•]|\d\d?[.)])\s+")
QUOTED = re.compile(r'\A["“„«]([^"“”«»]+)["”“»]\Z')

EXCEL_DAY_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
MAX_DATE_LENGTH = 80
NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})(?![\d./])")


def plain(text: str) -> str:
    """Without case or padding, and with one underscore between words."""
    text = unicodedata.normalize("NFKC", text).replace("\u200b", "").replace("\ufeff", "")
    return "_".join(text.casefold().replace("_", " ").split())


def keyword(text: str) -> str:
    return plain(text).rstrip(".!")


def answer(text: str, ours: Mapping[str, str]) -> bool | None:
    word = ours.get(plain(text), keyword(text))
    if word not in ANSWERS:
        raise ValueError(
            f"{shown(text)} is neither yes nor no. Say which with --value yes=WORD or no=WORD."
        )
    return ANSWERS[word]


def role(text: str, ours: Mapping[str, str]) -> str:
    word = ours.get(plain(text), key_of(plain(text)))
    if ROLES.get(word) not in OUR_WORDS:
        raise ValueError(
            f"{shown(text)} is not caller, agent or tool. Say which with --value agent=WORD."
        )
    return ROLES[word]


def share(text: str) -> float:
    """A share is at most 1, so a comma can only be a decimal one."""
    text = unicodedata.normalize("NFKC", text)
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        raise ValueError(f"{shown(text)} should be a number from 0 to 1.") from None
    return round(number / 100, 12) if text.endswith("%") else number


def whole(text: str) -> int:
    if found := re.fullmatch(r"\+?(\d{1,12})([.,]00?)?", text):
        return int(found[1])
    if re.fullmatch(r"\d(\.\d+)?E\+0\d", text, re.IGNORECASE) and float(text).is_integer():
        return int(float(text))
    if re.fullmatch(r"[1-9]\d{0,2}([\s']\d{3}){1,3}", text):  # 5,200 and 5.200 are ambiguous.
        return int(re.sub(r"\D", "", text))
    raise ValueError(f"{shown(text)} should be a whole number, written with digits alone.")


def words(text: str) -> str:
    if text in FORMULA_ERRORS:
        raise ValueError(
            f"A spreadsheet took these words for a formula, and left {text}. Export them again, "
            "into a column that is formatted as text."
        )
    return text


def quotes(text: str) -> list[str]:
    """One to a line, with or without bullets and quotation marks, or a JSON list."""
    if text.startswith("[") and isinstance(listed := decoded(text), list):
        if not all(isinstance(each, str) for each in listed):
            raise ValueError(f"{shown(text)} should be a list of quotes.")
        return listed
    lines = [BULLET.sub("", line.strip()) for line in words(text).splitlines()]
    return [QUOTED.sub(r"\1", line) for line in lines if line]


def identifier(text: str) -> str:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d\d", text, re.IGNORECASE):
        raise ValueError(f"A spreadsheet has rounded this id to {text}. Format the column as text.")
    return text


@lru_cache(maxsize=1024)  # Every row of a call repeats its time.
def moment(text: str, order: str = "") -> datetime:
    """`order` is dmy, mdy or ymd. A time with no zone stays naive."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return EXCEL_DAY_ZERO + timedelta(seconds=round(days * 86_400))
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds >= 1e10 else seconds, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if found := NUMERIC_DATE.search(text[:MAX_DATE_LENGTH]):
        orders = [order] if order else possible_orders(text)
        days_meant = {day for one in orders if (day := _day(found, one))}
        if len(days_meant) > 1:
            raise ValueError(
                f"{shown(text)} can be read in more than one way. "
                f"Give --date-order {' or '.join(orders)}."
            )
        if not days_meant:
            raise ValueError(f"{shown(text)} is not a date{order and f' in the order {order}'}.")
        return _parse(text.replace(found[0], days_meant.pop(), 1), text)
    return _parse(text, text)


def possible_orders(text: str) -> list[str]:
    """The orders in which a date in numbers is a real day. Dots always have the day first."""
    if not (found := NUMERIC_DATE.search(text[:MAX_DATE_LENGTH])):
        return []
    orders = ["dmy"] if found[2] == "." else ["dmy", "mdy", *(["ymd"] * (found[2] == "-"))]
    return [order for order in orders if _day(found, order)]


def _day(found: re.Match[str], order: str) -> str | None:
    parts = dict(zip(order, map(int, found.group(1, 3, 4)), strict=False))
    try:
        year = parts["y"] + 2000 * (parts["y"] < 100)
        return datetime(year, parts["m"], parts["d"], tzinfo=UTC).date().isoformat()
    except (ValueError, KeyError):
        return None


def _parse(text: str, original: str) -> datetime:
    # dateutil reads UTC+2 as two hours behind, and takes what is missing from its default.
    text = re.sub(r"(UTC|GMT)(?=[+-]\d)", "", unicodedata.normalize("NFKC", text))
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    try:
        if len(text) <= MAX_DATE_LENGTH:
            one, other = (parser.parse(text, default=day, tzinfos=_zone) for day in defaults)
            if one == other:
                return one
    except (ValueError, ArithmeticError):
        pass
    raise ValueError(
        f"{shown(original)} is not a whole date with a known zone. "
        "Write it as 2026-12-01 10:00, or as 2026-12-01 10:00 -05:00."
    )


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("Abbreviations such as CST name several zones.")
    return offset
