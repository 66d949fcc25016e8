"""A fact that the agent could see, and what it was said of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from grounding.facts.extraction import extract
from grounding.facts.fact import Fact
from grounding.facts.week import Days, days_of_times

CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|\n|,\s|\s(?:and|but|while|whereas|or|plus|with)\s|[()|]")
SENTENCE_END = re.compile(r"[.;!?]\s|\n")
MONEY_WORDS = re.compile(
    r"price|fare|fee|cost|amount|total|balance|rate|pa[iy]|charge|tax|credit|refund|deposit"
    r"|premium|deductible|discount|shipping|tip|due|budget|rent|spent|limit|used|value|saving",
    re.IGNORECASE,
)
REACH = 120
"""How many characters from a fact its subject is looked for."""


@dataclass(slots=True)
class Known:
    fact: Fact
    label: str
    """A field's name, or in prose the words around the fact."""
    field: bool = False
    owners: tuple[str, ...] = ()
    """The names of the records that hold the field, such as a hotel's name or a flight's number."""
    currency: str = ""
    """The currency that its record states."""
    days: Days = frozenset()
    """The days of the week for which it is given."""

    @property
    def may_be_money(self) -> bool:
        return _names_money(self.label)

    @property
    def may_be_cents(self) -> bool:
        """Payment services give an `amount` in the smallest coin."""
        return self.field and "amount" in self.label.lower()

    @property
    def is_length_of_list(self) -> bool:
        return self.label.endswith(" count")


@lru_cache(maxsize=2_048)
def _names_money(label: str) -> bool:
    return bool(MONEY_WORDS.search(label))


def read_prose(text: str) -> Iterator[Known]:
    facts = extract(text)
    days = days_of_times(text, facts)
    for place, fact in enumerate(facts):
        yield Known(fact, subject(text, facts, place), days=days.get(fact.start, Days()))


def subject(text: str, facts: Sequence[Fact], place: int) -> str:
    """The words that belong to one fact: back to the last one's clause, and on to its own end."""
    fact = facts[place]
    start = max(0, fact.start - REACH)
    if place and facts[place - 1].end > start:
        start = facts[place - 1].end
        if boundary := CLAUSE_END.search(text, start, fact.start):
            start = boundary.end()
    before = SENTENCE_END.split(text[start : fact.start])[-1]
    end = fact.end + REACH
    if place + 1 < len(facts):
        end = min(end, facts[place + 1].start)
    after = CLAUSE_END.split(text[fact.end : end], maxsplit=1)[0]
    return f"{before} {after}"
