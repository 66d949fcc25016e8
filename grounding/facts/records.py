"""The facts in JSON, typed by the names of their fields."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from grounding.facts.amounts import in_unit
from grounding.facts.extraction import extract
from grounding.facts.fact import Fact, FactKind
from grounding.facts.known import Known, read_prose
from grounding.facts.units import SYMBOLS, UNITS, Unit
from grounding.text.words import words

NUMERIC = re.compile(r"-?(?:0|[1-9]\d{0,7})(?:\.\d{1,9})?")
NAMING = re.compile(
    r"(?i:name|title|label|plan|tier|product|item|type|(?:flight|order|room)_?number)$"
)
CURRENCY = re.compile(r"currency(?:_?code)?$", re.IGNORECASE)
PRICE, QUANTITY = re.compile(r"(?i:price)$"), re.compile(r"(?i:qty|quantity)$")
DAY, MONTH, YEAR = (re.compile(rf"(?<!per_)(?i:{part})$") for part in ("day", "month", "year"))
EPOCH_SECONDS = (1e9, 4e9)
MAX_VALUE_LENGTH = 60
"""A longer string is prose, with subjects of its own."""
MAX_NUMBER = 1e18


def read_record(
    value: Any, key: str = "", parent: str = "", owners: tuple[str, ...] = (), currency: str = ""
) -> Iterator[Known]:
    if isinstance(value, dict):
        owners = (*owners, *_names(value))
        currency = _currency(value) or currency
        yield from (Known(fact, key, True, owners) for fact in _date_in_parts(value))
        for name, inner in value.items():
            name = str(name)
            if not name.isidentifier():
                yield from (Known(fact, key, True, owners) for fact in _facts(name))
            yield from read_record(inner, name, key, owners, currency)
        return
    label = f"{parent} {key}"
    if isinstance(value, list):
        yield Known(Fact(FactKind.NUMBER, len(value), text=str(len(value))), f"{key} count", True)
        if len(value) > 1 and all(amounts := list(map(_line_amount, value))):
            for fact in _number(round(sum(amounts), 2), ""):
                yield Known(fact, f"{key} total", True, owners, currency)
        for inner in value:
            yield from read_record(inner, key, parent, owners, currency)
    elif isinstance(value, str) and not NUMERIC.fullmatch(value):
        if len(value) > MAX_VALUE_LENGTH:
            yield from read_prose(value)
        else:
            yield from (Known(fact, label, True, owners, currency) for fact in _facts(value))
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield from (Known(fact, label, True, owners, currency) for fact in _number(value, key))


def _numbers_under(pattern: re.Pattern[str], record: Any) -> list[float]:
    fields = record.items() if isinstance(record, dict) else ()
    found = (str(value) for key, value in fields if pattern.search(str(key)))
    return [float(value) for value in found if NUMERIC.fullmatch(value)]


def _line_amount(record: Any) -> float:
    """The price times the quantity, for a line of an order, and otherwise 0."""
    match _numbers_under(PRICE, record), _numbers_under(QUANTITY, record):
        case [price], [quantity]:
            return price * quantity
    return 0


def _date_in_parts(record: dict[Any, Any]) -> Iterator[Fact]:
    """Such as a card's `exp_month` and `exp_year`."""
    match _numbers_under(MONTH, record), _numbers_under(YEAR, record):
        case [month], [year] if 1 <= month <= 12 and (0 < year < 100 or 1900 < year < 2100):
            year += 2000 * (year < 100)
            days = _numbers_under(DAY, record)
            day = f"{days[0]:02.0f}" if days and 1 <= days[0] <= 31 else "??"
            date = f"{year:.0f}-{month:02.0f}-{day}"
            yield Fact(FactKind.DATE, date, text=date.removesuffix("-??"))


def _names(record: dict[Any, Any]) -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, str) and len(value) <= MAX_VALUE_LENGTH and NAMING.search(str(key)):
            yield value


def _currency(record: dict[Any, Any]) -> str:
    for key, value in record.items():
        if isinstance(value, str) and CURRENCY.search(str(key)):
            return SYMBOLS.get(value) or (value.upper() if len(value) == 3 else "")
    return ""


@lru_cache(maxsize=8_192)
def _facts(value: str) -> list[Fact]:
    return extract(value)


def _number(value: str | float, key: str) -> Iterator[Fact]:
    size = abs(float(value) if isinstance(value, str) else value)
    if not size < MAX_NUMBER:
        return
    if EPOCH_SECONDS[0] < (seconds := size / 1000 if size > 1e12 else size) < EPOCH_SECONDS[1]:
        yield from _facts(f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%MZ}")
    if unit := _unit(key):
        fact = in_unit([size], unit)
        yield Fact(fact.kind, fact.value, fact.unit, str(value), scale=fact.scale)
    else:
        yield Fact(FactKind.NUMBER, size, text=str(value))


@lru_cache(maxsize=2_048)
def _unit(key: str) -> Unit | None:
    """The unit in `distance_km` or `days_left`, but not in `price_per_day` or `min_age`."""
    parts = words(key)
    if not parts or "per" in parts or (len(parts) > 1 and parts[-1] in ("min", "day", "night")):
        return None
    if parts[-1] in ("year", "month", "day", "hour", "miles") or parts[0] in ("price", "fee"):
        return UNITS.get(parts[-1]) if parts[-1] in ("cents", "usd", "eur", "gbp") else None
    return UNITS.get(parts[-1]) or (UNITS.get(parts[0]) if parts[0].endswith("s") else None)
