"""The words of a text that carry its content, as stems that can be compared."""

import math
import re
import threading
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

WORD = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*")
CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
PHRASAL = re.compile(r"\b(check|pick|drop|take)(?:s|ed|ing)?[ _-](in|out|up|off)(?![a-z])")
MAX_WORD_LENGTH = 40

_FUNCTION_WORDS = """
a about above actually after again all already also although am an and another any are aren around
as at be because been before being below between both but by can cannot could couldn currently d
did didn do does doesn doing don down during each either else even ever every few for from further
get gets got had hadn has hasn have haven having he hello her here hers herself hey hi him himself
his how however i if in indeed into is isn it its itself just let like ll m many may me might more
most much must my myself neither no nor not now of off oh ok okay on once only onto or other our
ours out over own per please quite rather re really s same shall she should shouldn since so some
still such sure t than that the their theirs them themselves then there therefore these they this
those though through thus to too under until up upon us ve very via was wasn we well were weren
what when where whether which while who whom whose why will with within without won would wouldn
yeah yes yet you your yours yourself
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

# What callers say, against what records call it.
SYNONYMS = {
    "departur": "depart",
    "leav": "depart",
    "takeoff": "depart",
    "land": "arriv",
    "kid": "child",
    "children": "child",
    "baggag": "bag",
    "luggag": "bag",
    "deliveri": "deliv",
    "expir": "expiri",
}

_STEMMER = Stemmer.Stemmer("english")
_STEMMER_LOCK = threading.Lock()  # A Snowball stemmer keeps state between its steps.


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _STEMMER_LOCK:
        root = _STEMMER.stemWord(word.lower())
    return SYNONYMS.get(root, root)


def words(text: str) -> list[str]:
    """In lower case, with `snake_case` and `camelCase` taken apart and "check-in" made one."""
    lowered = PHRASAL.sub(r"\1\2", CAMEL_HUMP.sub(" ", text).lower())
    return [word[:MAX_WORD_LENGTH] for word in WORD.findall(lowered)]


def with_either_apostrophe(text: str) -> list[str]:
    """Transcripts differ in which they write."""
    return list(dict.fromkeys(re.sub("['’]", mark, text) for mark in "'’"))


def content_stems(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS]


@lru_cache(maxsize=8_192)
def stem_set(text: str) -> frozenset[str]:
    return frozenset(content_stems(text))


def relevance(query: str, texts: Sequence[str]) -> list[float]:
    """How much each text shares with the query. A word that few of the texts have counts most."""
    wanted = stem_set(query)
    shared = [wanted & stem_set(text) for text in texts]
    holders = Counter(word for found in shared for word in found)
    weights = {word: math.log(1 + len(texts) / count) for word, count in holders.items()}
    return [math.fsum(weights[word] for word in found) for found in shared]
