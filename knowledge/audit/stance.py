"""Whether a sentence allows or forbids something, or requires it or doesn't."""

import re

from knowledge.audit.values import Value

PERMISSION, REQUIREMENT = "permission", "requirement"

_GRANTS = (
    r"allow(?:s|ed)?|permit(?:s|ted)?|accept(?:s|ed)?|available|offer(?:s|ed)?|cover(?:s|ed)?"
    r"|support(?:s|ed)(?! by)|includ(?:es|ed)|eligible|possible|welcome|provide[sd]?"
    r"|refundable|transferable|(?:free|fine|okay)(?= to )"
)
_BANS = r"prohibit(?:s|ed)?|forbid(?:s|den)?|banned|unavailable|ineligible|excluded|unsupported"
_NEEDS = r"requir(?:es?|ed)|needs?|needed|necessary|mandatory|compulsory|must(?! not| never)"
NEGATION = re.compile(
    r"\b(?:not|no(?! (?:more|less|later|fewer|extra|additional))|never|nobody"
    r"|cannot|unable|\w+n't)\b"
    r"|\bnon-?(?=refundable|transferable)",
    re.IGNORECASE,
)
GRANT = re.compile(
    rf"\b(?:can|may|cannot|can't|(?:un)?able|must(?= not| never)|support|include|{_GRANTS})\b"
    r"|(?<=non)(?:refundable|transferable)|(?<=: )(?:yes|no)\b",
    re.IGNORECASE,
)
BAN = re.compile(rf"\b(?:{_BANS})\b", re.IGNORECASE)
NEED = re.compile(rf"\b(?:{_NEEDS}|optional)\b", re.IGNORECASE)
SIDE_CLAUSE = re.compile(
    r"\b(?:if|when|unless|once|until|after|because|so|that|which|whether|where)\b[^,;:]*"
    r"|\([^)]*\)|\[[^]]*\]",
    re.IGNORECASE,
)


def read_stance(text: str) -> Value | None:
    """Only the main clause counts: "if you can't log in, call us" forbids nothing."""
    main = SIDE_CLAUSE.sub(" ", text)
    if re.search(r";| but | and (?:can|must|do|is|are)|\bonly\b", main):
        return None
    negated = bool(NEGATION.search(main))
    if BAN.search(main):
        return _stance(PERMISSION, "allowed" if negated else "not allowed")
    if need := NEED.search(main):
        waived = negated or need[0].lower() == "optional"
        return _stance(REQUIREMENT, "not required" if waived else "required")
    if GRANT.search(main):
        return _stance(PERMISSION, "not allowed" if negated else "allowed")
    return None


def _stance(family: str, word: str) -> Value:
    return Value(family, word=word, text=word)


def without_stance(text: str) -> str:
    """The text at the same length, without the words that say yes or no."""
    for pattern in (GRANT, BAN, NEED, NEGATION):
        text = pattern.sub(lambda said: " " * len(said[0]), text)
    return text
