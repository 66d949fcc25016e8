"""All the facts that the agent could see. Its own earlier words are not among them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, tzinfo
from functools import cached_property, lru_cache
from typing import Any

from grounding.detector import Context
from grounding.facts import zones
from grounding.facts.fact import AMOUNTS, FactKind
from grounding.facts.known import Known, read_prose
from grounding.facts.numerals import Numerals
from grounding.facts.records import Place, read_record
from grounding.schema import Role

NOT_A_SIGN = re.compile(r"[\W_]+")
SPOKEN_MARK = re.compile(r" (?:at|dot|dash|hyphen|underscore|slash)(?= )", re.IGNORECASE)
PADDING = re.compile(r"(?<=[A-Z])0+(?=\d)")
"""Gate B06 is said as "B six"."""
STATED_TODAY = re.compile(r"\b(?:today|current|now)", re.IGNORECASE)
MAX_CACHED_LENGTH = 50_000


class Source:
    """One text, read."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.by_kind: dict[FactKind, list[Known]] = defaultdict(list)
        for known in _read(text):
            self.by_kind[known.fact.kind].append(known)

    @cached_property
    def amounts_by_unit(self) -> list[list[tuple[float, Known]]]:
        """Grouped so that a value need be converted only once for each group."""
        groups: dict[tuple, list[tuple[float, Known]]] = defaultdict(list)
        for kind in sorted(AMOUNTS):
            for known in self.by_kind.get(kind, ()):
                fact = known.fact
                unit = "" if kind == FactKind.NUMBER else fact.unit
                key = kind, unit, fact.scale, known.currency, known.field, known.may_be_cents
                groups[key] += [(number, known) for number in fact.numbers]
        return list(groups.values())

    @cached_property
    def signs(self) -> str:
        """Its letters and digits alone, in which a code is found however it was said."""
        spelt = (
            known
            for kind in (FactKind.CODE, FactKind.PHONE)
            for known in self.by_kind.get(kind, ())
        )
        codes = " ".join(str(known.fact.value) for known in spelt)
        forms = {self.text, SPOKEN_MARK.sub("", Numerals(self.text).text)}
        written = " ".join(NOT_A_SIGN.sub("", form).upper() for form in forms)
        return f"{written} {codes} {PADDING.sub('', codes)}"

    @cached_property
    def stamps(self) -> list[datetime]:
        return list(zones.stamps(self.text))

    @cached_property
    def regions(self) -> list[tzinfo]:
        return list(zones.regions(self.text))


def _read(text: str) -> list[Known]:
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return list(read_record(json.loads(text), Place()))
    return list(read_prose(text))


# Every sentence of a call has the same prompt and earlier turns, so each text is read once.
_recent_source = lru_cache(maxsize=512)(Source)


def source(text: str) -> Source:
    return _recent_source(text) if len(text) <= MAX_CACHED_LENGTH else Source(text)


class Evidence:
    """Nothing is read until a sentence has a fact to trace."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @cached_property
    def sources(self) -> list[Source]:
        """The latest first."""
        return [source(text) for text in dict.fromkeys(reversed(list(self._texts()))) if text]

    def _texts(self) -> Iterator[str]:
        yield self.context.prompt
        yield from self.context.passages
        yield _as_json(self.context.variables)
        for turn in self.context.turns:
            if turn.role != Role.AGENT:
                yield _as_json(turn.arguments)
                yield turn.text

    def of(self, *kinds: FactKind) -> list[Known]:
        found = (each.by_kind.get(kind, ()) for each in self.sources for kind in kinds)
        return [known for group in found for known in group]

    @cached_property
    def amounts(self) -> list[Known]:
        return self.of(*sorted(AMOUNTS))

    @cached_property
    def todays(self) -> list[date]:
        """The day of the call, and any that the prompt or a tool says it is."""
        stated = (known for known in self.of(FactKind.DATE) if STATED_TODAY.search(known.label))
        return [*_full_dates(stated), self.context.started_at.date()]

    @cached_property
    def gap(self) -> str:
        """Why the agent may have seen more than we do, so that a true answer reads as invented."""
        context = self.context
        results = [turn.text for turn in context.turns if turn.role == Role.TOOL]
        if not all(results):
            return "A tool's result is missing, and may be the source."
        if not (results or context.prompt or context.passages or context.variables):
            return "The call came with no prompt, tool result or document to check against."
        return ""

    @cached_property
    def stamps(self) -> list[datetime]:
        return [stamp for each in self.sources for stamp in each.stamps]

    @cached_property
    def regions(self) -> list[tzinfo]:
        return [region for each in self.sources for region in each.regions]

    def mentions(self, signs: str) -> bool:
        return any(signs in each.signs for each in self.sources)


def _full_dates(knowns: Iterable[Known]) -> Iterator[date]:
    for known in knowns:
        with suppress(ValueError):
            yield date.fromisoformat(str(known.fact.value))


def _as_json(value: Any) -> str:
    if not value or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
