"""The units that we know, by every name that they go under."""

from typing import NamedTuple

from grounding.facts.fact import FactKind

MINUTE, HOUR, DAY = 60, 3_600, 86_400


class Unit(NamedTuple):
    kind: FactKind
    base: str
    scale: float = 1


SYMBOLS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}

_NAMES = {
    "dollar|buck|usd|us dollar|u.s. dollar": Unit(FactKind.MONEY, "USD"),
    "cad|canadian dollar": Unit(FactKind.MONEY, "CAD"),
    "aud|australian dollar": Unit(FactKind.MONEY, "AUD"),
    "euro|eur|€": Unit(FactKind.MONEY, "EUR"),
    "gbp|quid|pounds sterling|british pound": Unit(FactKind.MONEY, "GBP"),
    "yen|jpy": Unit(FactKind.MONEY, "JPY"),
    "rupee|inr": Unit(FactKind.MONEY, "INR"),
    "franc|chf": Unit(FactKind.MONEY, "CHF"),
    "peso|mxn": Unit(FactKind.MONEY, "MXN"),
    "cent|pence": Unit(FactKind.MONEY, "", 0.01),
    "%|percent|per cent|percentage|percentage point|pct": Unit(FactKind.PERCENT, ""),
    "star": Unit(FactKind.RATING, ""),
    "second|sec": Unit(FactKind.DURATION, "second"),
    "minute|min": Unit(FactKind.DURATION, "second", MINUTE),
    "hour|hr|h": Unit(FactKind.DURATION, "second", HOUR),
    "day|calendar day|night": Unit(FactKind.DURATION, "second", DAY),
    "week": Unit(FactKind.DURATION, "second", 7 * DAY),
    "business day|working day": Unit(FactKind.DURATION, "business day"),
    "month": Unit(FactKind.DURATION, "month"),
    "year|yr": Unit(FactKind.DURATION, "month", 12),
    "mm|millimetre|millimeter": Unit(FactKind.MEASURE, "metre", 0.001),
    "cm|centimetre|centimeter": Unit(FactKind.MEASURE, "metre", 0.01),
    "metre|meter": Unit(FactKind.MEASURE, "metre"),
    "km|kilometre|kilometer": Unit(FactKind.MEASURE, "metre", 1_000),
    "inch|inches": Unit(FactKind.MEASURE, "metre", 0.0254),
    "foot|feet|ft": Unit(FactKind.MEASURE, "metre", 0.3048),
    "mile|mi": Unit(FactKind.MEASURE, "metre", 1_609.344),
    "square metre|square meter|sqm|sq m|m²": Unit(FactKind.MEASURE, "square metre"),
    "square foot|square feet|sqft|sq ft": Unit(FactKind.MEASURE, "square metre", 0.092903),
    "mg|milligram": Unit(FactKind.MEASURE, "gram", 0.001),
    "gram": Unit(FactKind.MEASURE, "gram"),
    "kg|kilo|kilogram": Unit(FactKind.MEASURE, "gram", 1_000),
    "oz|ounce": Unit(FactKind.MEASURE, "gram", 28.3495),
    "lb|pound": Unit(FactKind.MEASURE, "gram", 453.592),
    "ml|millilitre|milliliter": Unit(FactKind.MEASURE, "litre", 0.001),
    "litre|liter": Unit(FactKind.MEASURE, "litre"),
    "gallon": Unit(FactKind.MEASURE, "litre", 3.78541),
    "mb|megabyte": Unit(FactKind.MEASURE, "byte", 1e6),
    "gb|gig|gigabyte": Unit(FactKind.MEASURE, "byte", 1e9),
    "tb|terabyte": Unit(FactKind.MEASURE, "byte", 1e12),
    "mbps|megabit": Unit(FactKind.MEASURE, "bit a second", 1e6),
    "gbps|gigabit": Unit(FactKind.MEASURE, "bit a second", 1e9),
    "degree|°|°c|°f": Unit(FactKind.MEASURE, "degree"),
}
UNITS = {
    name + plural: unit
    for names, unit in _NAMES.items()
    for name in names.split("|")
    for plural in ("", "s")
}
POUND = UNITS["pound"]
"""Said aloud, this may as well be money."""

DOLLARS = frozenset({"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"})


def same_currency(one: str, other: str) -> bool:
    """A blank is any currency, and "$" reads as USD but may be any of those that use the sign."""
    pair = {one, other}
    return len(pair) == 1 or "" in pair or ("USD" in pair and pair <= DOLLARS)
