"""The units that we know, by every name that they go under."""

from typing import NamedTuple

from grounding.facts.fact import Kind

MINUTE, HOUR, DAY = 60, 3_600, 86_400


class Unit(NamedTuple):
    kind: Kind
    base: str
    scale: float = 1


SYMBOLS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}

_NAMES = {
    "dollar|buck|usd|us dollar|u.s. dollar": Unit(Kind.MONEY, "USD"),
    "cad|canadian dollar": Unit(Kind.MONEY, "CAD"),
    "aud|australian dollar": Unit(Kind.MONEY, "AUD"),
    "euro|eur|€": Unit(Kind.MONEY, "EUR"),
    "gbp|quid|pounds sterling|british pound": Unit(Kind.MONEY, "GBP"),
    "yen|jpy": Unit(Kind.MONEY, "JPY"),
    "rupee|inr": Unit(Kind.MONEY, "INR"),
    "franc|chf": Unit(Kind.MONEY, "CHF"),
    "peso|mxn": Unit(Kind.MONEY, "MXN"),
    "cent|pence": Unit(Kind.MONEY, "", 0.01),
    "%|percent|per cent|percentage|percentage point|pct": Unit(Kind.PERCENT, ""),
    "star": Unit(Kind.RATING, ""),
    "second|sec": Unit(Kind.DURATION, "second"),
    "minute|min": Unit(Kind.DURATION, "second", MINUTE),
    "hour|hr|h": Unit(Kind.DURATION, "second", HOUR),
    "day|calendar day|night": Unit(Kind.DURATION, "second", DAY),
    "week": Unit(Kind.DURATION, "second", 7 * DAY),
    "business day|working day": Unit(Kind.DURATION, "business day"),
    "month": Unit(Kind.DURATION, "month"),
    "year|yr": Unit(Kind.DURATION, "month", 12),
    "mm|millimetre|millimeter": Unit(Kind.MEASURE, "metre", 0.001),
    "cm|centimetre|centimeter": Unit(Kind.MEASURE, "metre", 0.01),
    "metre|meter": Unit(Kind.MEASURE, "metre"),
    "km|kilometre|kilometer": Unit(Kind.MEASURE, "metre", 1_000),
    "inch|inches": Unit(Kind.MEASURE, "metre", 0.0254),
    "foot|feet|ft": Unit(Kind.MEASURE, "metre", 0.3048),
    "mile|mi": Unit(Kind.MEASURE, "metre", 1_609.344),
    "square metre|square meter|sqm|sq m|m²": Unit(Kind.MEASURE, "square metre"),
    "square foot|square feet|sqft|sq ft": Unit(Kind.MEASURE, "square metre", 0.092903),
    "mg|milligram": Unit(Kind.MEASURE, "gram", 0.001),
    "gram": Unit(Kind.MEASURE, "gram"),
    "kg|kilo|kilogram": Unit(Kind.MEASURE, "gram", 1_000),
    "oz|ounce": Unit(Kind.MEASURE, "gram", 28.3495),
    "lb|pound": Unit(Kind.MEASURE, "gram", 453.592),
    "ml|millilitre|milliliter": Unit(Kind.MEASURE, "litre", 0.001),
    "litre|liter": Unit(Kind.MEASURE, "litre"),
    "gallon": Unit(Kind.MEASURE, "litre", 3.78541),
    "mb|megabyte": Unit(Kind.MEASURE, "byte", 1e6),
    "gb|gig|gigabyte": Unit(Kind.MEASURE, "byte", 1e9),
    "tb|terabyte": Unit(Kind.MEASURE, "byte", 1e12),
    "mbps|megabit": Unit(Kind.MEASURE, "bit a second", 1e6),
    "gbps|gigabit": Unit(Kind.MEASURE, "bit a second", 1e9),
    "degree|°|°c|°f": Unit(Kind.MEASURE, "degree"),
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
