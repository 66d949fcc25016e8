"""The measurements of a turn's sentences that the `local` detector weighs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from grounding.detector import Case, Judgement, NotJudged
from grounding.facts import extract
from grounding.facts.checker import FactChecker
from grounding.local.attributes import attributes, invented_citation
from grounding.local.passages import TALK, Sources, content_words
from grounding.text.assertions import asserted, is_tentative, put_forward
from grounding.text.words import stem, stem_set, words
from grounding.yes_no.stance import THOUGHT

PASSAGES = 3
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
NEGATION = re.compile(
    r"\b(?:not|no|never|without|cannot|nor|none|lack\w*|unavailable)\b|n['’]t", re.IGNORECASE
)
# Talk about what the agent or the caller will do seldom uses the words of any source.
PROCEDURE = re.compile(
    r"\b(?:(?:I|we)(?:'ll|'ve|'m|'d| will| can| have| need)|your?\b|let me\b)", re.IGNORECASE
)
FIRST_PERSON = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)


@dataclass
class Reading:
    """One sentence's signals, with what is needed to explain them. Stock courtesies have none."""

    claim: str
    signals: dict[str, float] = field(default_factory=dict)
    terms: list[set[str]] = field(default_factory=list)
    """Groups of its own words. Only a team's reviews can say what those are worth."""
    novel: list[str] = field(default_factory=list)
    passage: str = ""
    """The closest."""
    finding: Judgement | NotJudged | None = None
    """Of the fact checker, or from a yes-or-no field."""
    citation: str = ""
    attribute: str = ""


def read_turn(cases: Sequence[Case]) -> list[Reading]:
    """A reading for each sentence of a turn, or of as much of it as has been said."""
    sources = Sources(cases[0].context)
    checked = FactChecker().judge(cases)
    readings = [_read(case, sources, facts) for case, facts in zip(cases, checked, strict=True)]
    claims = [reading for reading in readings if reading.claim]
    text = " ".join([cases[0].lead_in, *(case.sentence for case in cases)])
    whole = {f"turn_{name}": value for name, value in _wording(_plain(text), sources).items()}
    said = words(text)
    unshared = sum(word not in sources.words for word in said) / (len(said) or 1)
    whole |= {"unshared": 4 * unshared, "log_unshared": math.log(unshared + 0.03)}
    whole["sentences"] = math.log(len(claims) or 1)
    whole["from_record"] = bool(sources.switches)
    for reading in claims:
        reading.signals |= whole
    return readings


def _read(case: Case, sources: Sources, facts: Judgement | NotJudged) -> Reading:
    if not (claim := asserted(case.sentence)):
        return Reading("")
    stated = put_forward(claim)
    rest = _plain(stated)
    novel = list(dict.fromkeys(sources.novel_words(rest)))
    passages = sources.closest(claim, PASSAGES) or [""]
    wrong_fact = isinstance(facts, Judgement) and facts.hallucination
    wrong_field = sources.yes_or_no.contradiction(case.sentence)
    listed = attributes(stated)
    unlisted = [phrase for phrase in listed if _is_new(phrase, sources)]
    citation = invented_citation(claim, sources)
    fields = set(_fields_named(stated, sources))
    said, closest = stem_set(rest), stem_set(passages[0])
    known = said & sources.stems - TALK
    apart = len(said - closest) / (len(said) + 1)
    turned = bool(NEGATION.search(claim)) != bool(NEGATION.search(passages[0]))
    signals = _wording(rest, sources) | {
        "wrong_fact": wrong_fact,
        "doubtful_fact": not wrong_fact and bool(facts.reason),
        "traced_fact": rest != stated and not facts.reason,
        "wrong_field": bool(wrong_field),
        "citation": bool(citation),
        "attribute": math.log1p(len(unlisted)),
        # Beside attributes that are copied from the source, a new one is no mere paraphrase.
        "added_attribute": len(unlisted) == 1 < len(listed) and _only(novel, unlisted[0]),
        "only_citation": bool(citation) and _only(novel, citation),
        "new_name": any(name.lower() in novel for name in NAME.findall(claim)),
        "apart_from_passage": apart,
        "scattered": math.log1p(len(known.difference(*map(stem_set, passages)))),
        "negation": bool(NEGATION.search(claim)),
        "turned_negation": turned * (1 - apart) ** 2,
        "procedure": bool(PROCEDURE.search(claim)),
        "first_person": bool(FIRST_PERSON.search(stated)),
        "tentative": is_tentative(claim),
        "only_talk": stem_set(claim) <= TALK,
        "heading": claim.endswith(":"),
        "opening": not case.lead_in,
    }
    signals |= {kind: 1 for kind, _ in fields}
    terms = [
        {f"new {stem(word)}" for word in novel},
        {f"unshared {word}" for word in words(rest) if word not in sources.words},
        {f"said {stem(word)}" for word in words(claim)},
        {f"{kind} {name}" for kind, name in fields},
    ]
    finding = facts if wrong_fact else wrong_field or facts
    attribute = unlisted[0] if unlisted else ""
    return Reading(claim, signals, terms, novel, passages[0], finding, citation, attribute)


def _wording(text: str, sources: Sources) -> dict[str, float]:
    """Each share is counted as if a few known words came too: a short text proves little."""
    said, content = words(text), content_words(text)
    new = [stem(word) not in sources.stems for word in content]
    pairs = [pair not in sources.pairs for pair in pairwise(map(stem, said))]
    unshared = sum(word not in sources.words for word in said)
    return {
        "new_words": 4 * unshared / (len(said) + 2),
        "new_word_count": math.log1p(unshared),
        "new_content": 4 * sum(new) / (len(new) + 2),
        "new_pairs": 2 * sum(pairs) / (len(pairs) + 2),
        "new_count": math.log1p(sum(new)),
        "new_run": math.log1p(max((sum(run) for _, run in groupby(new)), default=0)),
        "length": math.log1p(len(said)) / 2,
    }


def _only(novel: list[str], phrase: str) -> bool:
    return set(novel) <= set(words(phrase))


def _is_new(phrase: str, sources: Sources) -> bool:
    return len(sources.novel_words(_plain(phrase))) == len(content_words(phrase))


def _fields_named(claim: str, sources: Sources) -> Iterator[tuple[str, str]]:
    """How the claim stands to each yes-or-no field that it seems to name. Looser than a flag."""
    for thought in THOUGHT.split(claim) if sources.switches else ():
        said = _with_compounds(thought)
        affirms = not NEGATION.search(thought)
        for stems, own, values in sources.switches:
            if stems and (own or stems) & said and len((own or stems) - said) <= len(own) // 2:
                kind = "agrees" if affirms in values else "unknown" if None in values else "against"
                yield f"{kind}_field_{'affirmed' if affirms else 'denied'}", " ".join(sorted(stems))


def _with_compounds(text: str) -> frozenset[str]:
    """So that "Wi-Fi" meets `wifi`."""
    return stem_set(text) | {stem(one + other) for one, other in pairwise(words(text))}


def _plain(text: str) -> str:
    """Numbers, times and codes are the fact checker's, which knows "two forty-five" for 14:45."""
    kept, position = [], 0
    for fact in extract(text):
        kept.append(text[position : fact.start])
        position = fact.end
    return " ".join([*kept, text[position:]])
