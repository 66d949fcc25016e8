"""The facts in JSON, typed by the names of their fields."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from grounding.facts.amounts import in_unit
from grounding.facts.extraction import extract
from grounding.facts.fact import Fact, FactKind
from grounding.facts.known import Known, read_prose
from grounding.facts.units import SYMBOLS, UNITS, Unit
from grounding.facts.week import Days, days_named, days_of_times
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


class Place(NamedTuple):
    """What the records around a value say of it."""

    key: str = ""
    parent: str = ""
    owners: tuple[str, ...] = ()
    currency: str = ""
    days: Days = frozenset()

    def holds(self, facts: Iterable[Fact], label: str = "") -> Iterator[Known]:
        label = label or f"{self.parent} {self.key}"
        return (Known(fact, label, True, self.owners, self.currency, self.days) for fact in facts)


def read_record(value: Any, place: Place) -> Iterator[Known]:
    if isinstance(value, dict):
        place = place._replace(
            owners=(*place.owners, *_names(value)),
            currency=_currency(value) or place.currency,
            days=_days(value) or place.days,
        )
        yield from place.holds(_date_in_parts(value), place.key)
        for name, inner in value.items():
            days = days_named(name) or place.days
            yield from place.holds(
                _facts(name) if days or not name.isidentifier() else (), place.key
            )
            yield from read_record(inner, place._replace(key=name, parent=place.key, days=days))
    elif isinstance(value, list):
        count = Fact(FactKind.NUMBER, len(value), text=str(len(value)))
        yield Known(count, f"{place.key} count", True)
        if len(value) > 1 and all(amounts := list(map(_line_amount, value))):
            yield from place.holds(_number(round(sum(amounts), 2), ""), f"{place.key} total")
        for inner in value:
            yield from read_record(inner, place)
    elif isinstance(value, str) and not NUMERIC.fullmatch(value):
        if len(value) > MAX_VALUE_LENGTH:
            yield from read_prose(value)
            return
        given = days_of_times(value, _facts(value))
        for fact in _facts(value):
            yield from place._replace(days=given.get(fact.start, place.days)).holds([fact])
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield from place.holds(_number(value, place.key))


def _days(record: dict[str, Any]) -> Days:
    """Of a row such as `{"day": "Saturday", "opens": "10:00"}`."""
    named = (value for key, value in record.items() if key.lower() in ("day", "days", "weekday"))
    return days_named(str(next(named, ""))[:MAX_VALUE_LENGTH])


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
