"""What card and social security numbers look like, whatever was said around them."""

import re
from collections.abc import Sequence
from itertools import accumulate

from grounding.personal.digits import Group, joined

TELLING_DIGITS = 8
"""Fewer than this are no secret unless one was asked for by name: a card's last four, or its id."""
SSN_LENGTH = 9
SSN_LAYOUT = [3, 2, 4]
CARD_LENGTHS = (16, 15, 19, 14, 18, 17)  # The commonest first. None has had 13 for decades.

# The networks' prefixes with their lengths. Epoch times and dates start with 1 or 20: no card does.
ISSUED = re.compile(
    r"""4(?:\d{15}|\d{18}) | (?:5\d|2[2-7]|8[12])\d{14} | 3[47]\d{13}
      | 3[0689]\d{12}(?:\d\d)? | (?:35|6\d)\d{14,17}""",
    re.VERBOSE,
)
ISSUER = re.compile(r"2[2-7]|[3-6]")
BREAKS = ({4, 8, 12, 16}, {4, 10})
"""Where the digits on a card are spaced."""


def passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def is_valid_card(digits: str) -> bool:
    return bool(ISSUED.fullmatch(digits)) and passes_luhn(digits)


def is_read_off_a_card(groups: Sequence[Group]) -> bool:
    """Spaced as cards are, or read out a digit or two at a time. A list of prices is neither."""
    typed = {len(group.digits) for group in groups[:-1] if not group.spoken}
    if {1, 2} <= typed:
        return False
    ends = list(accumulate(len(group.digits) for group in groups))
    spacing = {
        place
        for group, end in zip(groups, ends, strict=True)
        if len(group.digits) > 2 and not group.spoken
        for place in (end - len(group.digits), end)
    }
    return any(spacing <= {0, ends[-1], *breaks} for breaks in BREAKS)


def valid_card(groups: Sequence[Group]) -> Sequence[Group]:
    """The first groups, if they make a card."""
    for length in CARD_LENGTHS if groups[0].digits[0] in "234568" else ():
        first = _first_digits(groups, length)
        if is_valid_card(joined(first)) and is_read_off_a_card(first):
            return first
    return ()


def _first_digits(groups: Sequence[Group], length: int) -> Sequence[Group]:
    """The first groups, if some number of them have exactly `length` digits."""
    for count, group in enumerate(groups, start=1):
        length -= len(group.digits)
        if length <= 0:
            return groups[:count] if length == 0 else ()
    return ()
