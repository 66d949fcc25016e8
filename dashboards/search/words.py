"""What a person types into the search box, as a query that both databases read alike."""

import re

from django.db.models import Q

from dashboards.search.spoken_amounts import (
    IN_WORDS,
    NOT_ITS_END,
    NOT_ITS_START,
    NUMBER_WORD,
    spoken_forms,
)
from detection_logs import sql
from grounding.text.words import with_either_apostrophe

TERM = re.compile(rf'["“]([^"“”]+)["”]|({IN_WORDS}|\S+)', re.IGNORECASE)
EDGE_PUNCTUATION = "\"“”'’.,;:!?()"
HYPHEN = re.compile(r"(?<=[A-Za-z])[-‑](?=[A-Za-z])")
AMOUNT = re.compile(r"(?<![\w.,])(\d{1,3}(?:,\d{3})+|\d{1,15})(\.00)?(?![\w]|[.,]\d)")

Term = list[str]
"""The spellings of one word or phrase."""


def alternatives(typed: str) -> list[list[Term]]:
    """A turn must hold every term of one of these. OR parts them, unless it is quoted."""
    found: list[list[Term]] = [[]]
    for phrase, word in TERM.findall(typed):
        if word.upper() == "OR":
            found.append([])
        elif re.search(r"\w", term := phrase.strip() or word.strip(EDGE_PUNCTUATION)):
            found[-1].append(_spellings(term))
    return [terms for terms in found if terms]


def saying(typed: str) -> Q:
    either = Q(pk__in=[])
    for terms in alternatives(typed):
        either |= Q(*(_any_spelling(term) for term in terms))
    return either


def _spellings(term: str) -> Term:
    """Transcripts differ in their apostrophes and hyphens, and in whether "$1200" is "$1,200.00"
    or "twelve hundred dollars".
    """
    term = HYPHEN.sub(" ", term)
    amounts = [
        AMOUNT.sub(lambda found, form=form: _amount(found, form), term)  # type: ignore[misc]
        for form in ("{}", "{}.00", "{:,}", "{:,}.00")
    ]
    typed = (spelt for each in (term, *amounts) for spelt in with_either_apostrophe(each))
    return list(dict.fromkeys([*typed, *spoken_forms(term)]))


def _amount(found: re.Match[str], form: str) -> str:
    return found[0] if found[0].startswith("0") else form.format(int(found[1].replace(",", "")))


def _any_spelling(term: Term) -> Q:
    # The index of words knows no order and no signs, so a pattern checks what it finds.
    indexed = Q(*map(sql.says, term), _connector=Q.OR)
    return indexed & Q(text__iregex="|".join(map(_whole, term)))


def _whole(phrase: str) -> str:
    """The phrase, and no longer word or number."""
    pattern = r"(?:\s+|[-‑])".join(map(re.escape, phrase.split()))
    for edge, guarded in (
        (r"^\w", r"(?<!\w){}"),
        (r"^\d", r"(?<!\d[.,]){}"),
        (rf"(?i)^{NUMBER_WORD}\b", NOT_ITS_END + "{}"),
        (rf"(?i)\b{NUMBER_WORD}$", "{}" + NOT_ITS_START),
        (r"\w$", r"{}(?!\w)"),
        (r"\d$", r"{}(?![.,]\d)"),
    ):
        if re.search(edge, phrase):
            pattern = guarded.format(pattern)
    return pattern
