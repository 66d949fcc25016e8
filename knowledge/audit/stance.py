"""Whether a sentence allows or forbids something, or requires it or doesn't."""

import re

from knowledge.audit.values import Value

STANCE = re.compile(
    r"\b(?<!\bthe )(?:(?P<ban>prohibit(?:s|ed)?|forbid(?:s|den)?|banned|unavailable"
    r"|ineligible|cannot|can't"
    r"|unable|non-?(?=[a-z]+able))|(?P<no>not|no(?! (?:more|less|later|fewer|extra))|never|\w+n't)"
    r"|(?P<need>requir(?:es?|ed)|need(?:s|ed)?|necessary|mandatory|optional|must(?! not| never))"
    r"|can|may|must|able|allow(?:s|ed)?|permit(?:s|ted)?|accept(?:s|ed)?|available|offer(?:s|ed)?"
    r"|cover(?:s|ed)?|support(?:s|ed)?|includ(?:es?|ed)|eligible|possible|welcome)\b",
    re.IGNORECASE,
)
SIDE_CLAUSE = re.compile(r"\b(?:once|after|because|so|which|whether)\b[^,]*|\(.*?\)", re.I)
QUALIFIED = re.compile(
    r"[;\[]|\b(?:exceed|than|if|when|where|while|during|unless|until|but|only|except|that"
    r"|and (?:can|cannot|must|do|is|are))\b",
    re.IGNORECASE,
)


def read_stance(text: str) -> Value | None:
    """Only what is said outright counts: "if you can't log in, call us" forbids nothing."""
    said = list(STANCE.finditer(SIDE_CLAUSE.sub(" ", text)))
    if QUALIFIED.search(text) or all(word["no"] for word in said):
        return None
    is_denied = any(word["ban"] or word["no"] or word[0].lower() == "optional" for word in said)
    family = "required" if any(word["need"] for word in said) else "allowed"
    word = f"not {family}" if is_denied else family
    return Value(family, word=word, text=word)
