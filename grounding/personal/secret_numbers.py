"""Tells card and social security numbers from the other long numbers of a call."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from grounding.personal.digits import Group, joined, runs
from grounding.personal.pieces import Kind, Piece

SSN_LENGTH = 9
CARD_LENGTHS = (16, 15, 19, 14, 13, 18, 17)  # The commonest first.
CUE_REACH = 60

# The networks' prefixes with their lengths. Epoch times and dates start with 1 or 20: no card does.
ISSUED = re.compile(
    r"""4(?:\d{12}|\d{15}|\d{18}) | (?:5\d|2[2-7]|8[12])\d{14} | 3[47]\d{13}
      | 3[0689]\d{12}(?:\d\d)? | (?:35|6\d)\d{14,17}""",
    re.VERBOSE,
)
CARD_LAYOUTS = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 1)}
SSN_LAYOUT = (3, 2, 4)

CARD_CUE = re.compile(r"card|visa|amex|american express|discover|debit|(?<![a-z])(?:cc|pan)\b")
SSN_CUE = re.compile(r"social|(?<![a-z])(?:ssn|itin(?!e)|ss ?#)|tax.?(?:payer.?)?id")
_OTHER = (
    "order|tracking|confirmation|reference|ref|invoice|ticket|booking|reservation|serial|imei|"
    "routing|claim|case|policy|member|item|product|sku|transaction|phone|zip|timestamp"
)
_LINK = r"(?:\W{1,4}(?:is|was))?\W{0,6}$"
NAMED_OTHERWISE = re.compile(
    rf"(?<![a-z])(?:{_OTHER})(?P<firmly>[ _-]?(?:numbers?|num|no|ids?|code|#))?{_LINK}"
)
# A number is part of something else after "$", "+", "0." or "a1-", and before ".5" or "ab".
JOINED_BEFORE = re.compile(r"(?:[$€£+]|\d[.:/]|[A-Za-z]\d*-|[A-Za-z])$")
JOINED_AFTER = re.compile(r"[A-Za-z%]|[.:]\d|-[A-Za-z]+\d")


def secret_numbers(text: str, label: str = "") -> Iterator[Piece]:
    """The cards and SSNs of `text`, in order. `label` is the key under which it was found."""
    for run in runs(text):
        if sum(len(group.digits) for group in run) >= SSN_LENGTH:
            yield from _in_run(text, run, label)


def passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _in_run(text: str, run: list[Group], label: str) -> Iterator[Piece]:
    """A run may hold more than the number: a false start before it, an expiry date after it."""
    before = f"{label} {text[max(0, run[0].start - CUE_REACH) : run[0].start]}".lower()
    near = f"{before} {text[run[-1].end : run[-1].end + CUE_REACH // 3].lower()}"
    card_cue, ssn_cue = bool(CARD_CUE.search(near)), bool(SSN_CUE.search(near))
    other = NAMED_OTHERWISE.search(before)
    if other and (other["firmly"] or not (card_cue or ssn_cue)):
        return
    position = first = 0
    while position < len(run):
        ahead = run[position : position + max(CARD_LENGTHS) + 1]
        opens = position == first
        kind, groups = Kind.CARD, _card(text, ahead, opens, card_cue)
        if not groups:
            kind, groups = Kind.SSN, _ssn(text, ahead, opens, ssn_cue)
        if groups:
            start, end = groups[0].start, groups[-1].end
            yield Piece(kind, start, end, text[start:end])
            first = position + len(groups)
        position += len(groups) or 1


def _card(text: str, ahead: Sequence[Group], opens: bool, cued: bool) -> Sequence[Group]:
    if ahead[0].digits[0] in "0179" or not (opens or cued or len(ahead[0].digits) >= 4):
        return ()
    for length in CARD_LENGTHS:
        groups = _take(ahead, length)
        digits = joined(groups)
        if not (ISSUED.fullmatch(digits) and passes_luhn(digits)):
            continue
        layout = _layout(groups)
        read_out = opens and (max(layout) <= 2 or any(group.spoken for group in groups))
        typed = len(groups) == 1 or layout in CARD_LAYOUTS
        if cued and not _is_fraction(text, groups):
            return groups
        if (read_out or typed) and _stands_alone(text, groups):
            return groups
    return ()


def _ssn(text: str, ahead: Sequence[Group], opens: bool, cued: bool) -> Sequence[Group]:
    groups = _take(ahead, SSN_LENGTH) if opens or len(ahead[0].digits) == 3 else ()
    if not groups:
        return ()
    whole = opens and len(groups) == len(ahead)
    if cued and opens and not _is_fraction(text, groups):
        return groups
    if not _stands_alone(text, groups):
        return ()
    gaps = {text[left.end : right.start] for left, right in pairwise(groups)}
    if _layout(groups) == SSN_LAYOUT and not any("," in gap for gap in gaps):
        start, end = groups[0].start, groups[-1].end
        touching = "-" in (text[start - 1 : start], text[end : end + 1])
        return groups if whole or (gaps == {"-"} and not touching) else ()
    # The question that asked for it is in another turn, so nine digits read out count as one.
    one_by_one = all(len(set(group.digits)) == 1 and group.spoken for group in groups)
    return groups if whole and one_by_one and len(groups) > 5 else ()


def _take(groups: Sequence[Group], length: int) -> Sequence[Group]:
    """The first groups, if some number of them have exactly `length` digits."""
    for count, group in enumerate(groups, start=1):
        length -= len(group.digits)
        if length <= 0:
            return groups[:count] if length == 0 else ()
    return ()


def _layout(groups: Sequence[Group]) -> tuple[int, ...]:
    return tuple(len(group.digits) for group in groups)


def _is_fraction(text: str, groups: Sequence[Group]) -> bool:
    start = groups[0].start
    return start > 1 and text[start - 1] == "." and text[start - 2].isdigit()


def _stands_alone(text: str, groups: Sequence[Group]) -> bool:
    start, end = groups[0].start, groups[-1].end
    return not (
        JOINED_BEFORE.search(text[max(0, start - 8) : start]) or JOINED_AFTER.match(text, end)
    )
