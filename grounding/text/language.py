"""Whether a text is in English, the one language that our word rules and small models read."""

import re
from functools import cache
from typing import Any

from grounding.detector import Case, OtherLanguage
from grounding.schema import Role

OTHER_LANGUAGE = OtherLanguage("This detector reads only English.")
# No other widely spoken language uses these often, as many do "a", "in", "is", "no" and "will".
_ENGLISH_WORDS = "and from it our please that the there they this with would you your"
ENGLISH_WORDS = frozenset(_ENGLISH_WORDS.split())
ENGLISH_SHARE = 0.1
MAX_SAMPLE = 600
FEW_WORDS = 3
NEIGHBOURS = 4
SURE, SURE_OF_ONE_WORD = 8, 25
"""By how much another language must beat English, in the identifier's log odds."""
NOT_WORDS = re.compile(r"(?:https?://|www\.)\S+|[\w.+-]+@\S+|<[^<>]*>|\b\w*[\d_]\w*", re.ASCII)
SEPARATOR = re.compile(r"[\s!-/:-@\[-`{-~’“”–—…¿¡]+")


@cache
def load_identifier() -> Any:
    """It takes most of a second, so a detector asks for it before its first sentence."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def in_english(case: Case) -> bool:
    """A few words, such as "Total: $95." or a dish's name, are in the language around them."""
    turn = f"{case.sentence} {case.lead_in[-MAX_SAMPLE:]}"
    few = len(_plain_words(case.sentence)) <= FEW_WORDS
    if (english := reads_as_english(turn if few else case.sentence)) is not None:
        return english
    spoken = [each.text for each in case.context.turns[-NEIGHBOURS:] if each.role != Role.TOOL]
    return reads_as_english(" ".join([turn, *reversed(spoken)])) is not False


def reads_as_english(text: str) -> bool | None:
    """`None` where it is too short to tell."""
    words = _plain_words(text)
    if not words:
        return None
    if sum(word in ENGLISH_WORDS for word in words) >= ENGLISH_SHARE * len(words):
        return True
    scores = dict(load_identifier().rank(" ".join(words)))
    lead = max(scores.values()) - scores["en"]
    if len(words) > 1 and not lead:
        return True
    return False if lead > (SURE if len(words) > 1 else SURE_OF_ONE_WORD) else None


def _plain_words(text: str) -> list[str]:
    """Without names, codes and addresses, which belong to no language or to another."""
    words = list(filter(None, SEPARATOR.split(NOT_WORDS.sub(" ", text[:MAX_SAMPLE]))))
    if not text.isupper():
        words[1:] = [word for word in words[1:] if not word[0].isupper()]
    return [word.lower() for word in words]
