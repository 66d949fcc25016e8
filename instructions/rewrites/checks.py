"""What every rewrite must satisfy, whoever wrote it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from grounding import personal
from grounding.facts import Fact, extract
from grounding.text.sentences import split_sentences
from grounding.text.words import stem_set
from instructions.rewrites.edits import Edit

MAX_ADDED, MAX_REMOVED = 600, 400
"""Characters."""
SUPPORTED = 0.75
"""The share of a statement's content words that one trusted sentence must have."""

LOOKS_BACK = re.compile(
    r"\b(?:hallucinat\w*|mistak\w*|previously|in the past|last time|any ?more|from now on"
    r"|(?:past|previous|earlier|recent|prior) (?:calls?|errors?|answers?|replies|responses?)"
    r"|(?:incorrectly|wrongly|falsely)|stop \w+ing|reviewers?|(?:you were|been) (?:wrong|corrected)"
    r"|you(?:'ve| have| had)? (?:often|sometimes|repeatedly|tend|keep \w+ing|kept|used to"
    r"|been \w+ing|said|told|claimed|invented|made up|promised|got\b.{0,30}\bwrong))\b",
    re.I,
)
WAVERS = re.compile(
    r"\b(?:maybe|perhaps|possibly|probably|try (?:not )?to|if possible|you might|you may want"
    r"|(?:may|might|could) be (?:wrong|inaccurate|incorrect)|disclaimer|caveat)\b",
    re.I,
)
_VERBS = (
    "always answer ask avoid base be call check confirm count decline describe do don't explain "
    "follow give keep leave list look make mention name never offer only pass promise quote read "
    "refer refuse repeat reply respond say state stick take tell transfer treat use verify"
)
COMMAND = re.compile(
    rf"\W*(?:(?:if|when|whenever|unless|before|after|for|on|otherwise|instead)\b[^,:]*[,:] )*"
    rf"(?:then |you (?:must|should|may) )?(?:{'|'.join(_VERBS.split())})\b",
    re.I,
)
# What a command tells the agent to say is a statement too.
TO_SAY = re.compile(
    r"[“\"]([^”\"]+)|\b(?:because|since) ([^.;]+)"
    r"|\b(?:say|state|explain|mention|confirm|answer|reply|(?:tell|inform|remind) (?:the )?\w+)"
    r"(?: that |: | (?=(?:we|our|there|it|(?:the )?\w+(?: \w+)? (?:is|are|has|have|costs?))\b))"
    r"([^.;“\"]+)",
    re.I,
)
QUOTED_QUESTION = re.compile(r"(\basks\b[^“\".]{0,30})[“\"]([^”\"]+)\?[”\"]")
ABOUT_ITSELF = re.compile(
    r"(?:you|I) (?:do not|don't|cannot|can't) (?:know|confirm|say|have (?:it|that|the \w+))\b", re.I
)
NEGATION = re.compile(r"\b(?:no|not|never|none|cannot|without)\b|n['’]t\b", re.I)
NAME = re.compile(r"(?<=[\w,] )(?!I\b)[A-Z][a-zA-Z]+")


@dataclass(frozen=True)
class Sources:
    """What a rewrite may draw on, and what it must keep out."""

    prompt: str
    passages: Sequence[str] = ()
    corrections: Sequence[str] = ()
    private: frozenset[str] = frozenset()
    """The personal data found in the pattern's calls."""

    @cached_property
    def public(self) -> str:
        return "\n".join([self.prompt, *self.passages])

    @cached_property
    def trusted(self) -> str:
        return "\n".join([self.public, *self.corrections])

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence.text for sentence in split_sentences(self.trusted)]

    @cached_property
    def facts(self) -> set[Fact]:
        return {fact for sentence in self.sentences for fact in extract(sentence)}


def problems(edit: Edit, sources: Sources) -> list[str]:
    """Why the edit may not be proposed. No message quotes it, so messages can be stored."""
    repeats = edit.start == edit.end and edit.words.strip() in sources.prompt
    if repeats or not edit.changes(sources.prompt):
        return ["It changes nothing."]
    found = []
    if len(edit.words) > MAX_ADDED or edit.end - edit.start > MAX_REMOVED:
        found.append(f"It adds over {MAX_ADDED} characters or removes over {MAX_REMOVED}.")
    words = QUOTED_QUESTION.sub(_unquoted, edit.words.replace("’", "'"))
    for sentence in split_sentences(words):
        if sentence.text not in sources.prompt.replace("’", "'"):
            found += _faults(sentence.text, sources)
    return list(dict.fromkeys(found))


def _unquoted(question: re.Match[str]) -> str:
    """A caller's question states nothing, and stays inside its sentence."""
    return f"{question[1]}{question[2][0].lower()}{question[2][1:].replace(',', '')}"


def _faults(sentence: str, sources: Sources) -> Iterator[str]:
    if LOOKS_BACK.search(sentence):
        yield "It tells the agent of its past mistakes."
    if WAVERS.search(sentence):
        yield "It does not state the rule with confidence."
    private = {piece.text for piece in personal.find(sentence)} | sources.private
    if any(_has(sentence, value) and not _has(sources.public, value) for value in private):
        yield "It holds a caller's personal data."
    if (
        any(fact not in sources.facts for fact in extract(sentence))
        or not all(_has(sources.trusted, name) for name in NAME.findall(sentence))
        or not all(_supported(statement, sources) for statement in _statements(sentence))
    ):
        yield "It adds a fact that is in no prompt, document or reviewer's correction."


def _has(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.I))


def _statements(sentence: str) -> list[str]:
    if not COMMAND.match(sentence):
        return [sentence]
    return [
        said
        for match in TO_SAY.finditer(sentence)
        if not ABOUT_ITSELF.match(said := next(filter(None, match.groups())))
        and not NEGATION.search(sentence[: match.start()].rpartition(",")[2])
    ]


def _supported(statement: str, sources: Sources) -> bool:
    """One trusted sentence has its figures, however they are spelt, and most of its words."""
    facts, words = set(extract(statement)), statement
    for fact in facts:
        words = words.replace(fact.text, " ")
    wanted, denies = stem_set(words), bool(NEGATION.search(statement))
    return statement.strip(' .”"') in sources.trusted.replace("’", "'") or any(
        len(wanted & stem_set(known)) >= SUPPORTED * len(wanted)
        and bool(NEGATION.search(known)) == denies
        and facts <= set(extract(known))
        for known in sources.sentences
    )
