"""Finds a call's words in a rewrite or a prompt, and puts `*` over them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from detection_logs.models import Call, Prompt, Turn
from grounding import personal
from grounding.personal.json_text import scalars
from grounding.personal.plain_text import fold
from grounding.schema import Role

# So many words in a row are a quotation. The agent's are often the prompt's own, or common.
QUOTATION = {Role.CALLER: 4, Role.AGENT: 6}
MAX_PHRASE = 12
SHORTEST_VALUE = 3
PROMPTS_COMPARED = 20
WORD = re.compile(r"\w+")
NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}")

Phrase = tuple[str, ...]


@dataclass
class CallersWords:
    quotations: set[Phrase] = field(default_factory=set)
    details: set[Phrase] = field(default_factory=set)
    """Names, numbers and the like, however short."""

    @classmethod
    def of(cls, call_ids: Collection[int]) -> "CallersWords":
        words, details = cls(), list[str]()
        for role, text in Turn.objects.filter(call__in=call_ids).values_list("role", "text"):
            details += _details(text) + (NAME.findall(text) if role == Role.CALLER else [])
            if size := QUOTATION.get(Role(role)):
                said = _phrase(text)
                words.quotations |= {said[at : at + size] for at in range(len(said) - size + 1)}
        for call in Call.objects.filter(pk__in=call_ids).select_related("prompt"):
            values = scalars(json.dumps(call.variables, ensure_ascii=False))
            details += [value.text for value in values if value.keys and value.quoted]
            details += _details(call.prompt_text)
        words.details = {
            _phrase(each)[:MAX_PHRASE] for each in details if len(each) >= SHORTEST_VALUE
        }
        return words

    def cover(self, text: str, *, common: Iterable[str] = (), template: str = "") -> str:
        """What the `common` texts say too is not this caller's, nor is `template`'s wording."""
        found = list(self._spans(text))
        if not found:
            return text
        others = f" {' '.join(word for each in common for word in _phrase(each))} "
        wording = f" {' '.join(_phrase(template))} "
        characters = list(text)
        for phrase, start, end in found:
            spaced = f" {' '.join(phrase)} "
            if spaced not in others and (phrase in self.details or spaced not in wording):
                characters[start:end] = re.sub(r"\w", personal.MASK, text[start:end])
        return "".join(characters)

    def _spans(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        matches = list(WORD.finditer(fold(text)))
        words = tuple(match[0] for match in matches)
        for at in range(len(words)):
            for size in range(1, min(MAX_PHRASE, len(words) - at) + 1):
                if (phrase := words[at : at + size]) in self.details or phrase in self.quotations:
                    yield phrase, matches[at].start(), matches[at + size - 1].end()


def other_fillings(prompt: Prompt) -> list[str]:
    """What other calls sent under this version, if it is filled in for each caller."""
    calls = Call.objects.filter(prompt=prompt, erased_at=None).exclude(own_prompt="")
    return list(calls.values_list("own_prompt", flat=True)[:PROMPTS_COMPARED])


def without_filling(text: str, base: Prompt) -> str:
    """`text` is an edit of `base`, which holds whatever was filled in for its first caller."""
    if base.registered or not (others := other_fillings(base)):
        return text
    filling = set(_phrase(base.text)).difference(*map(_phrase, others))
    return CallersWords(details={(word,) for word in filling}).cover(text)


def _details(text: str) -> list[str]:
    pieces = personal.find(text)
    names = (piece.text.split() for piece in pieces if piece.kind == personal.DetailKind.NAME)
    return [piece.text for piece in pieces] + [word for name in names for word in name]


def _phrase(text: str) -> Phrase:
    return tuple(WORD.findall(fold(text)))
