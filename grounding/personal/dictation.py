"""A number that one speaker gives in parts, and whether the parts add up to a secret."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from grounding.personal import cards
from grounding.personal.cues import Cue, Topic
from grounding.personal.digits import Group, joined

SHORTEST_SECRET = 3
MAX_WORDS_BETWEEN_PARTS, MAX_TURNS_BETWEEN_PARTS = 4, 3
MAX_WORDS_BETWEEN_QUARTERS = 8
# A transcriber drops and adds digits, so a card may be heard as any of these lengths.
HEARD_LENGTHS = range(14, 23)


@dataclass(slots=True)
class Part:
    text: int
    """The place of its text in the conversation."""
    start: int
    end: int
    groups: list[Group]
    """Empty if it was masked earlier."""
    cue: Cue | None
    """What the conversation takes it for."""
    named: bool
    """Its own sentence says so."""
    free: bool
    secret: bool
    """Whatever the other parts are."""

    @property
    def length(self) -> int:
        return sum(len(group.digits) for group in self.groups)

    @property
    def is_distinct(self) -> bool:
        """Enough like a part of a card to belong with another after other words."""
        return self.length % 4 == 0 or (self.free and self.length > 1)


class Secret(NamedTuple):
    topic: Topic
    parts: Sequence[Part]


@dataclass(slots=True)
class Dictation:
    parts: list[Part] = field(default_factory=list)
    turn: int = 0
    words_since: int = 0
    """What its speaker has said after its last part, fillers aside."""

    @property
    def may_grow(self) -> bool:
        return self.parts[-1].free and not self.parts[-1].named

    def is_recent(self, turn: int) -> bool:
        return turn - self.turn < MAX_TURNS_BETWEEN_PARTS

    def goes_on_with(self, part: Part, turn: int) -> bool:
        last = self.parts[-1]
        are_quarters = last.length == part.length == 4 and last.free and part.free
        most = MAX_WORDS_BETWEEN_QUARTERS if are_quarters else MAX_WORDS_BETWEEN_PARTS
        if self.words_since > most or not self.is_recent(turn - 1):
            return False
        if last.named or part.named:
            is_alike = (last.text, last.named, last.cue) == (part.text, part.named, part.cue)
            return is_alike and not self.words_since
        if self.words_since and not (last.is_distinct and part.is_distinct):
            return False
        return last.cue is None or part.cue is None or last.cue.topic == part.cue.topic

    def add(self, part: Part, turn: int) -> None:
        self.parts.append(part)
        self.turn, self.words_since = turn, 0

    def secrets(self, call_speaks_of: Callable[[Topic], bool]) -> Iterator[Secret]:
        if topic := _by_context(self.parts, call_speaks_of):
            yield Secret(topic, self.parts)
        else:
            yield from _by_form(self.parts)


def _by_context(parts: list[Part], call_speaks_of: Callable[[Topic], bool]) -> Topic | None:
    """The less that was said about a secret, the more the digits must look like one."""
    groups = [group for part in parts for group in part.groups]
    digits, free = joined(groups), sum(part.length for part in parts if part.free)
    cue = next((part.cue for part in reversed(parts) if part.cue), None)
    if cue and cue.is_secret:
        by_name = cue.firm and (len(digits) >= cards.TELLING_DIGITS or free >= SHORTEST_SECRET)
        is_card = cue.topic == Topic.CARD and free >= cards.TELLING_DIGITS
        is_ssn = cue.topic == Topic.SSN and len(digits) == cards.SSN_LENGTH
        if by_name or is_card or is_ssn or any(part.secret for part in parts):
            return cue.topic
    elif cue and (cue.topic == Topic.ID or parts[0].named):
        return None
    if len(digits) == cards.SSN_LENGTH and len(parts) == 1 and call_speaks_of(Topic.SSN):
        return Topic.SSN
    if len(digits) not in HEARD_LENGTHS or not cards.ISSUER.match(digits):
        return None
    if not cards.is_read_off_a_card(groups):
        return Topic.CARD if len(digits) <= 16 and cards.is_valid_card(digits) else None
    stands_alone = not cue and len(groups) > 1 and len(digits) == free == 16
    return Topic.CARD if stands_alone or call_speaks_of(Topic.CARD) else None


def _by_form(parts: list[Part]) -> Iterator[Secret]:
    """A valid card, or nine digits laid out as a social security number, whatever was asked."""
    first = parts[0]
    if not first.named:
        if _is_laid_out_as_ssn(parts):
            yield Secret(Topic.SSN, parts)
    elif first.cue == Cue(Topic.ID, True) and len(first.groups) != 4:
        # One id in thirty passes for a card. Only one that is spaced like a card is taken for it.
        parts = [part for part in parts[1:] if part.length >= cards.TELLING_DIGITS]
    elif first.cue and first.cue.topic == Topic.DETAIL and len(parts) > 1:
        return
    owned = [(part, group) for part in parts for group in part.groups]
    position = 0
    while position < len(owned):
        part, group = owned[position]
        opens = group is part.groups[0] and (position == 0 or part.length >= 4)
        count = 0
        if opens or len(group.digits) >= (min(cards.CARD_LENGTHS) if part.cue else 4):
            ahead = owned[position : position + max(cards.CARD_LENGTHS)]
            count = len(cards.valid_card([group for _, group in ahead]))
        if count:
            by_part = groupby(owned[position : position + count], key=lambda pair: id(pair[0]))
            yield Secret(Topic.CARD, [_cut_down(list(pairs)) for _, pairs in by_part])
        position += count or 1


def _is_laid_out_as_ssn(parts: list[Part]) -> bool:
    groups = [group for part in parts for group in part.groups]
    if len(parts) == 1:
        return [len(group.digits) for group in groups if not group.spoken] == cards.SSN_LAYOUT
    is_said = all(group.spoken for group in groups) and parts[0].cue is None
    return is_said and [part.length for part in parts] == cards.SSN_LAYOUT


def _cut_down(taken: list[tuple[Part, Group]]) -> Part:
    groups = [group for _, group in taken]
    return replace(taken[0][0], start=groups[0].start, end=groups[-1].end, groups=groups)
