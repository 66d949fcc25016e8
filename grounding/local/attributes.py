"""What a sentence says that something has, and the sources and reviews that it cites."""

import re

from grounding.local.passages import Sources, content_words
from grounding.text.words import stem_set
from grounding.yes_no.stance import SUPPOSED

HAVING = re.compile(
    r"(?<!\bI )(?<!\byou )(?<!\bnot )(?<!n't )\b(?:ha(?:s|ve)(?! been| to\b| \w+ed\b)|offers?"
    r"|includes?|features|comes? with|boasts|covers|there(?:'s| is| are)|equipped with|serves"
    r"|you(?:'ll| will)? (?:also )?(?:get|receive)|enjoy)(?: also)? (?!no\b|not\b)([^.;:!?]+)",
    re.IGNORECASE,
)
LIST_SEPARATOR = re.compile(r",? (?:and|or|plus|with|as well as) |, ")
PHRASE_END = re.compile(r" (?:for|in|on|at|to|from|that|which|if|so|when|by|is|are|you|it)\b.*")
MAX_PHRASE_WORDS = 4
CITING = re.compile(
    r"\b(?:according to|as (?:reported|featured|seen|recommended) (?:by|in|on)|per our"
    r"|(?:recommended|endorsed|certified|approved) by) (?:the |our |an? )?(?:[\w'’-]+ ?){1,2}"
    r"|\b(?:guests?|customers?|reviewers?|reviews?|visitors?|travell?ers|users|critics|experts?"
    r"|doctors|studies|study|research|surveys?) (?:\w+ly |often |have |has |all )?(?:say|said|love"
    r"|rave|rate|prais|recommend|report|mention|agree|show|found|suggest|describe|call)\w*"
    r"|\b(?:award.winning|(?:top|highly|best).(?:rated|reviewed)|voted (?:the )?\w+|best.selling"
    r"|(?:great|excellent|rave|glowing) reviews)",
    re.IGNORECASE,
)
# Saying "according to our records" cites only what the agent was given.
OWN_SOURCES = stem_set(
    "according per reported seen record system file account booking reservation document passage "
    "information data result search policy detail provided latest current source"
)


def attributes(sentence: str) -> list[str]:
    """Such as "a gym" and "a rooftop pool" in "It has a gym and a rooftop pool"."""
    having = HAVING.finditer(SUPPOSED.sub("", sentence))
    listed = (item for said in having for item in LIST_SEPARATOR.split(said[1]))
    phrases = (PHRASE_END.sub("", item).strip() for item in listed)
    return [phrase for phrase in phrases if 0 < len(content_words(phrase)) <= MAX_PHRASE_WORDS]


def invented_citation(sentence: str, sources: Sources) -> str:
    """The words that cite a source or reviews, if nothing that the agent saw speaks of them."""
    for said in CITING.finditer(sentence):
        cited = stem_set(said[0]) - OWN_SOURCES
        about_reviews = bool(cited & stem_set("guest customer visitor traveler traveller user"))
        backing = cited - stem_set("guest customer user") if about_reviews else cited
        if about_reviews:
            backing |= stem_set("review feedback testimonial")
        if cited and not backing & sources.stems:
            return said[0].strip()
    return ""
