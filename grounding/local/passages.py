"""What the agent could see, as words and short passages."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from grounding.detector import Context
from grounding.schema import Role
from grounding.text.language import reads_as_english
from grounding.text.sentences import split_sentences
from grounding.text.words import FUNCTION_WORDS, relevance, stem, stem_set, words
from grounding.yes_no.checker import YesNoFields, fields_of
from grounding.yes_no.stance import Thing

MAX_LENGTH = 240
"""A line up to this long is one passage. A longer one is cut into sentences."""
MAX_SENTENCE = 600
MAX_CACHED_LENGTH = 50_000
SAID_AS = {"yes": True, "true": True, "no": False, "false": False, "none": False}
TALK = stem_set(
    "hello goodbye welcome thank sorry apologize afraid happy glad pleasure hope wish enjoy feel "
    "appreciate understand frustrating trouble inconvenience patience certainly absolutely course "
    "great good wonderful problem worry help assist try look check find pull see verify confirm "
    "provide give tell say ask repeat spell share know think need want hear speak call choose "
    "wait hold moment bear quick right away go ahead start take care rest today day time anything "
    "question information detail name number code reference account booking reservation order"
)
"""Words of any service call. That no source has them is no sign of an invention."""


class Text:
    def __init__(self, text: str) -> None:
        self.passages = list(_passages(text))
        written = [words(passage) for passage in self.passages]
        stems = [list(map(stem, each)) for each in written]
        self.words = frozenset().union(*written)
        self.stems = frozenset().union(*stems)
        self.pairs = frozenset().union(*map(pairwise, stems))

    @cached_property
    def in_english(self) -> bool:
        return reads_as_english(" ".join(self.passages)) is not False


_recent_text = lru_cache(maxsize=512)(Text)


class Switch(NamedTuple):
    """A yes-or-no field."""

    stems: frozenset[str]
    own: frozenset[str]
    values: set[bool | None]
    """None is unknown."""


class Sources:
    """The prompt, variables, knowledge base, tool results and caller's words of one context."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @cached_property
    def _texts(self) -> list[Text]:
        return self._read(Role.TOOL, Role.CALLER)

    @cached_property
    def _records(self) -> list[Text]:
        """Without the caller, whose words may be repeated but prove little."""
        return self._read(Role.TOOL)

    def _read(self, *roles: Role) -> list[Text]:
        context = self.context
        variables = json.dumps(context.variables, sort_keys=True, default=str)
        turns = (turn.text for turn in reversed(context.turns) if turn.role in roles)
        return [
            _recent_text(text) if len(text) <= MAX_CACHED_LENGTH else Text(text)
            for text in dict.fromkeys([*turns, variables, *context.passages, context.prompt])
        ]

    @cached_property
    def yes_or_no(self) -> YesNoFields:
        return YesNoFields(self.context)

    @cached_property
    def switches(self) -> list[Switch]:
        found: dict[frozenset[str], set[bool | None]] = {}
        for key, value in fields_of(self.context):
            value = SAID_AS.get(value.lower(), value) if isinstance(value, str) else value
            if value is None or isinstance(value, bool):
                thing, denied = Thing.of(key)
                found.setdefault(thing.stems, set()).add(None if value is None else value != denied)
        # In "RestaurantsTakeOut" the words that other fields share name no one of them.
        uses = Counter(word for stems in found for word in stems)
        return [
            Switch(stems, frozenset(word for word in stems if uses[word] == 1), values)
            for stems, values in found.items()
        ]

    @property
    def in_english(self) -> bool:
        return all(text.in_english for text in self._records)

    @cached_property
    def stems(self) -> frozenset[str]:
        return TALK.union(*(text.stems for text in self._texts))

    @cached_property
    def words(self) -> frozenset[str]:
        """In their very forms, and not the caller's."""
        return frozenset().union(*(text.words for text in self._records))

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset().union(*(text.pairs for text in self._records))

    @cached_property
    def passages(self) -> list[str]:
        """The latest first. A question supports and contradicts nothing."""
        every = (passage for text in self._texts for passage in text.passages)
        return [passage for passage in dict.fromkeys(every) if not passage.endswith("?")]

    def closest(self, sentence: str, count: int) -> list[str]:
        """By the words that they share with the sentence."""
        scores = relevance(sentence, self.passages)
        places = sorted(range(len(scores)), key=lambda place: -scores[place])
        return [self.passages[place] for place in places[:count]]

    def novel_words(self, text: str) -> list[str]:
        """Its content words that no source has. Numbers are left to the fact checker."""
        return [word for word in content_words(text) if stem(word) not in self.stems]


def content_words(text: str) -> list[str]:
    return [
        word
        for word in words(text)
        if word.isalpha() and len(word) > 2 and word not in FUNCTION_WORDS
    ]


def _passages(text: str) -> Iterator[str]:
    lines = text.splitlines()
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            lines = list(_record_lines(json.loads(text), ""))
    for line in filter(None, map(str.strip, lines)):
        pieces = [line] if len(line) <= MAX_LENGTH else [s.text for s in split_sentences(line)]
        for piece in pieces:
            yield from (piece[at : at + MAX_SENTENCE] for at in range(0, len(piece), MAX_SENTENCE))


def _record_lines(value: Any, key: str) -> Iterator[str]:
    """One line for each record, its fields as sentences, so that it reads like prose."""
    if isinstance(value, dict):
        flat = {name: inner for name, inner in value.items() if _is_flat(inner)}
        fields = " ".join(_field(" ".join(words(name)), inner) for name, inner in flat.items())
        yield f"{key}: {fields}" if key else fields
        for name, inner in value.items():
            if name not in flat:
                yield from _record_lines(inner, " ".join(words(name)))
    elif isinstance(value, list):
        for inner in value:
            yield from _record_lines(inner, key)
    else:
        yield from str(value).splitlines()


def _is_flat(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _field(name: str, value: Any) -> str:
    if value is None:
        return f"The {name} is unknown."
    if isinstance(value, bool) or value in ([], ""):
        return f"There is {name}." if value else f"There is no {name}."
    return f"The {name} is {', '.join(map(str, value)) if isinstance(value, list) else value}."
