"""What a fact is."""

from dataclasses import dataclass, field
from enum import StrEnum


class FactKind(StrEnum):
    MONEY = "money"
    """An amount. The unit is a currency code, or blank if none is known."""
    PERCENT = "percent"
    DURATION = "duration"
    """In the unit `second`, `business day` or `month`."""
    MEASURE = "measure"
    """In `metre`, `gram`, `litre`, `byte`, `bit a second`, `square metre` or `degree`."""
    RATING = "rating"
    NUMBER = "number"
    """Any other number. The unit is the stem of the noun that it counts, or blank."""
    TIME = "time"
    """Minutes after midnight."""
    DATE = "date"
    """An ISO date with `?` for what was not said, such as `????-06-10`."""
    WEEKDAY = "weekday"
    """From 0 for Monday."""
    RELATIVE_DAY = "relative day"
    """Days from now: 1 for "tomorrow"."""
    PHONE = "phone"
    """The digits."""
    CODE = "code"
    """The letters and digits of an identifier or web address, in upper case."""


AMOUNTS = frozenset(
    {
        FactKind.MONEY,
        FactKind.PERCENT,
        FactKind.DURATION,
        FactKind.MEASURE,
        FactKind.RATING,
        FactKind.NUMBER,
    }
)


@dataclass(frozen=True, slots=True)
class Fact:
    """Facts are equal when their kind, value and unit are: "14 days" equals "two weeks"."""

    kind: FactKind
    value: float | str
    unit: str = ""
    text: str = field(default="", compare=False)
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)
    scale: float = field(default=1, compare=False)
    """The size of the unit that was said, in `unit`: 604,800 for "two weeks"."""
    others: tuple[float | str, ...] = field(default=(), compare=False)
    """Other readings: "nine ninety-nine" is 999 or 9.99, and "10:30" may be in the evening."""

    @property
    def readings(self) -> tuple[float | str, ...]:
        return (self.value, *self.others)

    @property
    def numbers(self) -> list[float]:
        return [reading for reading in self.readings if not isinstance(reading, str)]
