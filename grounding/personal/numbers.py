"""Reads a text as sentences of cues and numbers, leaving out prices, dates and codes."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from grounding.personal.cards import is_valid_card
from grounding.personal.cues import GLUE, MONTH, REQUESTS, Cue, cues, secret_words
from grounding.personal.digits import Group, groups, joined, number_words
from grounding.personal.plain_text import WORD, words_of

_DAY = "[0-3]?[0-9]"
_YEAR = "(?:19|20)[0-9][0-9]"
_WHOLE_FORMS = (
    rf"{_YEAR}[-/]{_DAY}[-/]{_DAY}|{_DAY}[-/.]{_DAY}[-/.](?:{_YEAR}|[0-9][0-9])",
    r"(?:0?[1-9]|1[0-2])/(?:20)?[0-9][0-9]?",  # An expiry date.
    r"[0-2]?[0-9](?::[0-5][0-9]){1,2}(?:\.[0-9]+)?",  # A time.
    r"[0-9]{1,9}\.[0-9][0-9]?|[0-9]{1,3}\.[0-9]+",
    r"(?:1[ .-])?(?:\([0-9]{3}\) ?|[0-9]{3}[.-])[0-9]{3}[.-][0-9]{4}",  # A phone.
)
_FORMS = (
    rf"(?<![0-9][-/.:])(?:{'|'.join(_WHOLE_FORMS)})(?![-/.:]?[0-9])",
    r"\$ ?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?",
    r"\+[1-9][0-9]{0,2}(?:[ ().-]{0,2}[0-9]){6,12}(?![0-9])",
    rf"(?:(?<=\bin )|(?<=since )|(?<=until )){_YEAR}\b(?! [0-9])",
    # An item of a list:
    r"(?:^(?=1[.)])|(?<=\n)|(?<=  ))[0-9][0-9]?[.)] (?=[*\"]{0,3}[a-z])|\([0-9]\) ",
)
NO_SECRET = re.compile(rf"(?=[0-9$+(])(?<![0-9])(?:{'|'.join(_FORMS)})")
CODE = re.compile(r"(?<![a-z0-9_-])[a-z_-]*+[0-9][a-z0-9_-]*+")
UNIT = re.compile(
    r"[ -]?(?:[%$]|(?:dollars?|bucks|cents?|euros?|pounds?|usd|eur|gbp|d[oó]lares|pesos|reais"
    r"|percent|million|billion|points|miles|digits?|characters?|times|tries|attempts|people|adults?|guests?|bags?"
    r"|(?:business )?days?|nights?|weeks?|months?|years?|hours?|minutes?|sec(?:ond)?s?|moment"
    rf"|{MONTH}|may|[ap]\.?m|o'clock|d[ií]as|minutos|momento|more|of|cards?)\b)"
)
PRONOUN = re.compile(r"\b(?:this|that|the|which|(?:an)?other|new|same|no|wrong|next|last|first) $")
IN_ONE_BREATH = re.compile(r"[ ()-]{1,3}|[^\w\s]|_")
MASKED = re.compile(r"(?<![^\W_])(?<!\*)\*++(?![^\W\d_])(?<![0-9]\*)")
SHOWN_END = re.compile(r"\*{4}[ -]?$")
SENTENCE_END = re.compile(r"[?!\n]|(?<!\.)\.(?=\s|$)")
MAX_QUANTITY_DIGITS = 7


@dataclass(slots=True)
class Number:
    """Digits given in one breath. One that was masked earlier has no groups."""

    start: int
    end: int
    groups: list[Group]

    @property
    def digits(self) -> str:
        return joined(self.groups)


@dataclass(slots=True)
class Sentence:
    start: int
    end: int
    asks: bool
    items: list[Cue | Number]


Item = TypeVar("Item", Group, Number)


def sentences(folded: str, *, may_ask: bool) -> Iterator[Sentence]:
    bare = _bare_groups(folded)
    masks = [Number(*m.span(), []) for m in MASKED.finditer(folded)] if "*" in folded else []
    start = 0
    for end in [*(match.end() for match in SENTENCE_END.finditer(folded)), len(folded)]:
        if end > start:
            words = words_of(folded[start:end])
            asks = may_ask and (folded[end - 1] == "?" or bool(REQUESTS.search(folded, start, end)))
            said, masked = _between(bare, start, end), _between(masks, start, end)
            named = list(cues(folded, start, end)) if said or asks or secret_words(words) else []
            items: list[Cue | Number] = [*named, *_numbers(folded, said, named), *masked]
            yield Sentence(start, end, asks, sorted(items, key=attrgetter("start")))
            start = end


def _between(items: list[Item], start: int, end: int) -> list[Item]:
    first, last = (bisect_left(items, at, key=attrgetter("start")) for at in (start, end))
    return items[first:last]


def _numbers(folded: str, said: list[Group], named: list[Cue]) -> list[Number]:
    found: list[Number] = []
    # The "four" of "last four" is no number.
    for group in _outside(said, [(cue.start, cue.end) for cue in named]):
        if _is_pronoun(folded, group):
            continue
        if found and IN_ONE_BREATH.fullmatch(folded, found[-1].end, group.start):
            found[-1].end = group.end
            found[-1].groups.append(group)
        else:
            found.append(Number(group.start, group.end, [group]))
    return [number for number in found if _may_be_secret(folded, number)]


def content_words(text: str) -> int:
    return sum(word not in GLUE for word in words_of(text))


def stands_free(folded: str, number: Number) -> bool:
    """Whether no word beside it says what it counts or names: "it's 737", not "gate 737"."""
    before = folded[max(0, number.start - 30) : number.start].rpartition(" ")[0]
    before = before.rpartition(" ")[2] if folded[number.start - 1 : number.start] == " " else ""
    after = folded[number.end : number.end + 30].partition(" ")
    beside = [WORD.fullmatch(before), None if after[0] else WORD.match(after[2])]
    return all(word is None or word[0] in GLUE or secret_words([word[0]]) for word in beside)


def _bare_groups(folded: str) -> list[Group]:
    if not (found := groups(folded)):
        return []
    spans = [match.span() for match in NO_SECRET.finditer(folded)]
    spans += [match.span() for match in CODE.finditer(folded) if _is_code(match[0])]
    return _outside(found, spans)


def _outside(found: list[Group], spans: list[tuple[int, int]]) -> list[Group]:
    edges: list[int] = []
    for start, end in sorted(spans):
        if edges and start <= edges[-1]:
            edges[-1] = max(end, edges[-1])
        else:
            edges += [start, end]
    return [group for group in found if bisect_right(edges, group.start) % 2 == 0]


def _is_code(token: str) -> bool:
    """Digits joined to letters, as in "hat017". But not "pin1234", or "4o12x8888"."""
    if any(part.isdigit() and is_valid_card(part) for part in token.split("_")):
        return False
    words = [word for word in WORD.findall(token) if word.strip("oli") not in ("", "x")]
    return not all((word in GLUE and len(word) > 1) or secret_words([word]) for word in words)


def _is_pronoun(folded: str, group: Group) -> bool:
    if folded[group.start : group.end] != "one":
        return False
    following = WORD.match(folded, group.end + 1)
    goes_on = following and number_words([following[0]])
    return not goes_on and bool(PRONOUN.search(folded, max(0, group.start - 10), group.start))


def _may_be_secret(folded: str, number: Number) -> bool:
    digits, before = number.digits, folded[max(0, number.start - 10) : number.start]
    if UNIT.match(folded, number.end):
        return len(digits) > MAX_QUANTITY_DIGITS
    if digits == "1" and number.groups[0].spoken:
        return stands_free(folded, number)
    return not (len(digits) == 4 and SHOWN_END.search(before))
