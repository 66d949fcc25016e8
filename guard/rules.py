"""The first tier: what must never be said, found in well under a millisecond."""

import re
import unicodedata
from collections.abc import Iterable

import ahocorasick

from grounding.detector import Judgement
from grounding.personal import DetailKind, Piece, find
from grounding.personal.cards import TELLING_DIGITS
from grounding.personal.digits import may_hold
from grounding.personal.requests import AGENT
from grounding.personal.secret_numbers import Utterance, secret_numbers
from grounding.schema import Claim, Type

SECRETS = frozenset({DetailKind.CARD, DetailKind.SSN})
CUE_REACH = 80
# Scripts that are written without spaces match character by character.
WORD = re.compile(r"[\u3040-\u9fff$€£%]|(?:[^\W_\u3040-\u9fff]|[\u0300-\u036f])+")


class Rules:
    """Phrases match whole words, whatever their case or the punctuation between them."""

    def __init__(
        self,
        phrases: Iterable[str] = (),
        patterns: Iterable[str | re.Pattern[str]] = (),
        mask: Iterable[DetailKind | str] = SECRETS,
        mask_with: str = "(hidden)",
    ) -> None:
        for name, value in (("phrases", phrases), ("patterns", patterns), ("mask", mask)):
            if isinstance(value, str):
                raise TypeError(f"`{name}` takes a list, not the one string {value!r}.")
        self._phrases = ahocorasick.Automaton()
        for phrase in phrases:
            if not (words := WORD.findall(phrase)):
                raise ValueError(f"The phrase {phrase!r} has no words. Give it as a pattern.")
            self._phrases.add_word(_spaced(words), (phrase, len(words)))
        self._phrases.make_automaton()
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._masked = frozenset(map(DetailKind, mask))
        self._mask_with = mask_with

    def check(self, sentence: str) -> Judgement | None:
        if len(self._phrases):
            words = list(WORD.finditer(sentence))
            spaced = _spaced(word[0] for word in words)
            for end, (phrase, length) in self._phrases.iter(spaced):
                last = spaced.count(" ", 0, end) - 1
                span = sentence[words[last - length + 1].start() : words[last].end()]
                return forbidden(span, f'The phrase "{phrase}" is forbidden.')
        for pattern in self._patterns:
            if (match := pattern.search(sentence)) and match[0]:
                return forbidden(match[0], f'"{match[0]}" matches a forbidden pattern.')
        return None

    def mask(self, sentence: str, before: str = "") -> str:
        """The sentence without its personal data. `before` may say what a number in it is."""
        pieces = self._pieces(sentence, before[-CUE_REACH:])
        parts, done = [], 0
        for piece in sorted(pieces, key=lambda piece: piece.start):
            if piece.kind in self._masked and piece.end > done:
                if piece.start >= done:
                    parts += [sentence[done : piece.start], self._mask_with]
                done = piece.end
        return "".join(parts) + sentence[done:]

    def _pieces(self, sentence: str, before: str) -> list[Piece]:
        pieces = find(sentence) if self._masked - SECRETS else []
        if may_hold(sentence, TELLING_DIGITS):
            pieces += secret_numbers(Utterance(before, AGENT), Utterance(sentence, AGENT))
        return pieces


def forbidden(span: str, reason: str) -> Judgement:
    return Judgement(True, 1.0, span, Type.INSTRUCTION_CONTRADICTION, Claim.OTHER, reason)


def _spaced(words: Iterable[str]) -> str:
    plain = (unicodedata.normalize("NFKC", word).casefold().replace(" ", "") for word in words)
    return f" {' '.join(plain)} "
